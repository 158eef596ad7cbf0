"""DrQA and QANet through train and predict. -rP shows the agreement with PyTorch."""

import gzip
import json
import math
import os
import re
import subprocess

import h5py
import numpy as np
import pytest
from program import PROGRAM, ROOT, refusal, spanmix
from runs import (
    SAMPLE,
    checkpoints_of,
    evaluations_of,
    launch,
    log_of,
    losses_of,
    read_tensors,
    results_of,
    steps_of,
    train,
    weights_of,
    write_config,
)
from tiny_pairs import article, question, write_pairs

FIXTURES = ROOT / "tests" / "fixtures"
SIZES = {
    "drqa": {"hidden_size": 12, "layers": 2},
    "qanet": {"hidden_size": 16, "attention_heads": 2, "model_blocks": 1, "character_filters": 8},
}
both = pytest.mark.parametrize("encoder", SIZES)


def configure(folder, model, encoder, **settings):
    usual = {"steps": 6, "batch_size": 8, "warmup": 2, "learning_rate": 0.01, **SIZES}
    return write_config(folder, model, encoder=encoder, **{**usual, **settings})


def tensors_of(run):
    return read_tensors(run / "model" / "model.safetensors")


@both
def test_it_learns_and_its_saved_model_predicts_and_trains_on(tmp_path, small_bert, encoder):
    config = configure(tmp_path, small_bert, encoder, steps=80, dropout=0)
    run = tmp_path / "run"
    train(config, run)
    assert np.mean(losses_of(run)[-10:]) < 0.75 * np.mean(losses_of(run)[:5])

    answers = tmp_path / "answers.jsonl"
    launch("predict", SAMPLE / "vpe-dev.json", "--model", run / "model", "-o", answers)
    assert answers.read_text() == (run / "predictions" / "vpe.dev.jsonl").read_text()

    # The sizes come from the saved model, and the resolved config states them.
    again = write_config(tmp_path, run / "model", encoder=encoder, steps=0)
    train(again, tmp_path / "again")
    assert weights_of(tmp_path / "again") == weights_of(run)
    resolved = json.loads((tmp_path / "again" / "config.json").read_text())
    assert resolved[encoder].items() >= SIZES[encoder].items()
    assert f'set "encoder" to "{encoder}"' in refusal(
        "train", again, "--dry-run", "--set", "encoder=bert"
    )
    assert '"hidden_size" is 32, but the model in' in refusal(
        "train", again, "--dry-run", "--set", f"{encoder}.hidden_size=32"
    )


@both
def test_ranks_give_the_same_losses(tmp_path, small_bert, encoder):
    config = configure(tmp_path, small_bert, encoder, heads="per_task", learning_rate=None)
    train(config, tmp_path / "1")
    train(config, tmp_path / "2", ranks=2)
    assert losses_of(tmp_path / "2") == pytest.approx(losses_of(tmp_path / "1"), abs=1e-4)


@pytest.mark.parametrize("encoder", [pytest.param("drqa", marks=pytest.mark.long), "qanet"])
def test_reproducible_runs_give_the_same_bytes(tmp_path, small_bert, encoder):
    config = configure(tmp_path, small_bert, encoder, eval_every=4)
    exact = ("--set", "reproducible=true")
    train(config, tmp_path / "alone", *exact, "--set", "threads=3")
    train(config, tmp_path / "shared", *exact, "--stop-after=3", ranks=2, status=75)
    train(config, tmp_path / "shared", *exact, ranks=3)
    assert log_of(tmp_path / "shared") == log_of(tmp_path / "alone")
    assert weights_of(tmp_path / "shared") == weights_of(tmp_path / "alone")


@both
@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.long)])
def test_stopping_changes_nothing(tmp_path, small_bert, encoder, ranks):
    stages = [{"steps": 3}, {"steps": 4, "keep_best": {"task": "vpe"}}]
    config = configure(tmp_path, small_bert, encoder, stages=stages, eval_every=2)
    whole, pieces = tmp_path / "whole", tmp_path / "pieces"
    train(config, whole, ranks=ranks)
    for step in (2, 3, 6):
        train(config, pieces, f"--stop-after={step}", ranks=ranks, status=75)
    train(config, pieces, ranks=ranks)
    assert log_of(pieces) == log_of(whole)
    assert weights_of(pieces) == weights_of(whole)


def test_the_average_is_evaluated_checkpointed_and_saved(tmp_path, small_bert):
    config = configure(tmp_path, small_bert, "qanet", eval_every=6, checkpoint_every=6)
    run, longer = tmp_path / "run", tmp_path / "longer"
    train(config, longer, "--set", "steps=7")
    with h5py.File(checkpoints_of(longer)[0]) as checkpoint:
        last, average = checkpoint["weights"][:], checkpoint["average_weights"][:]
    spanmix("inspect", checkpoints_of(longer)[0])
    train(config, run)
    first = tensors_of(run)["characters.embedding"].ravel()
    assert np.array_equal(first, average[: first.size])
    assert not np.array_equal(first, last[: first.size])
    assert evaluations_of(longer)[0]["scores"] == results_of(run)


def test_the_best_model_is_the_average_of_its_step(tmp_path, small_bert):
    """No answer is empty, so all evaluations tie and the first is the best."""
    best = {"task": "vpe", "metric": "empty"}
    config = configure(tmp_path, small_bert, "qanet", eval_every=2, reproducible=True)
    options = ("--set", f"keep_best={json.dumps(best)}")
    train(config, tmp_path / "run", *options, "--stop-after=5", ranks=2, status=75)
    assert "keeping the model of step 2" in train(config, tmp_path / "run", *options).stderr
    train(config, tmp_path / "short", "--set", "steps=2")
    assert weights_of(tmp_path / "run") == weights_of(tmp_path / "short")


@both
def test_every_candidate_is_made_of_whole_words(tmp_path, encoder):
    pairs = write_pairs(tmp_path / "pairs.json", article("Al runs", question("q", "Al runs", "Al")))
    answers = tmp_path / "answers.jsonl"
    launch("predict", pairs, "--model", FIXTURES / f"tiny-{encoder}", "-o", answers)
    spans = json.loads(answers.read_text())["spans"]
    assert sorted(span["text"] for span in spans) == ["Al", "Al runs", "runs"]


@pytest.mark.parametrize("encoder", [pytest.param("drqa", marks=pytest.mark.long), "qanet"])
def test_odd_windows_on_more_ranks_than_windows(tmp_path, encoder):
    def asked(name, text, context, answer=None):
        return article(context, question(name, context, answer, text, is_impossible=not answer))

    pairs = write_pairs(
        tmp_path / "pairs.json",
        asked("nothing", "", ""),
        asked("no context", "Who?", " "),
        asked("one word", "", "dog", "dog"),
        asked("long words", "x" * 100, f"{'y' * 100} {'z' * 5000} dog", "dog"),
        asked("most pairs", "a " * 1022, "b " * 1022 + "dog", "dog"),
        asked("cut words", "Who?", f"{'y' * 99} " * 22 + "dog", "dog"),
    )
    tasks = {"odd": {"kind": "squad", "train": str(pairs), "dev": str(pairs)}}
    lengths = {"max_length": 2048, "max_question": 1022, "chunk_tokens": 2048}
    model = FIXTURES / f"tiny-{encoder}"
    config = write_config(
        tmp_path,
        model,
        tasks,
        encoder=encoder,
        epochs=1,
        batch_size=2,
        reproducible=True,
        **lengths,
    )
    alone, shared = tmp_path / "alone", tmp_path / "shared"
    train(config, alone, "--set", "threads=2")
    train(config, shared, ranks=3)
    assert max(line["tokens"] for line in steps_of(alone)) > 2048
    assert log_of(shared) == log_of(alone) and weights_of(shared) == weights_of(alone)


@pytest.mark.long
def test_the_profile_has_the_encoders_own_phases(tmp_path, small_bert):
    report = train(configure(tmp_path, small_bert, "drqa"), tmp_path / "run", "--profile").stderr
    assert "LSTM steps" in report and "convolutions" not in report


def test_the_defaults_follow_the_encoder(tmp_path, small_bert):
    rates = {}
    for encoder in SIZES:
        config = write_config(tmp_path, small_bert, encoder=encoder, steps=3, **SIZES)
        train(config, tmp_path / encoder, "--set", "learning_rate=null")
        rates[encoder] = [line["learning_rate"] for line in steps_of(tmp_path / encoder)]
    assert rates["drqa"] == [2e-3] * 3
    assert rates["qanet"] == pytest.approx([1e-3 * math.log(n, 1001) for n in (2, 3, 4)], rel=1e-4)
    assert "steps of 25 windows" in spanmix("train", config, "--dry-run").stdout


def test_null_in_a_stage_is_the_encoders_default(tmp_path, small_bert):
    stages = [{"steps": 2, "rate_decay": None, "learning_rate": None}]
    config = configure(tmp_path, small_bert, "drqa", warmup=0, rate_decay="linear", stages=stages)
    train(config, tmp_path / "run")
    assert [line["learning_rate"] for line in steps_of(tmp_path / "run")] == [2e-3] * 2


def test_a_bert_run_records_none_of_the_keys_that_it_leaves_unset(tmp_path, small_bert):
    train(write_config(tmp_path, small_bert, steps=0, **SIZES), tmp_path / "run")
    resolved = json.loads((tmp_path / "run" / "config.json").read_text())
    later = {"drqa", "qanet", "word_vectors", "weight_averaging", "mark_tokens", "rate_decay"}
    assert not later & resolved.keys()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("encoder=bidaf", "'bidaf'; known: bert, drqa, qanet"),
        ("drqa.layer=2", "\"drqa\": unknown key 'layer'"),
        ("qanet.model_kernel=4", '"model_kernel" must be odd'),
        ("qanet.attention_heads=3", 'is no multiple of "attention_heads" 3'),
        ("encoder=bert", '"word_vectors" needs the "encoder" drqa or qanet'),
        ("word_vectors=absent.txt", "absent.txt"),
    ],
)
def test_bad_settings(tmp_path, small_bert, setting, cause):
    (tmp_path / "glove.txt").write_text("the 1 2\n")
    config = configure(tmp_path, small_bert, "qanet", word_vectors="glove.txt")
    assert cause in refusal("train", config, "-o", tmp_path / "run", "--set", setting)
    assert not (tmp_path / "run").exists()


GLOVE = [
    ", 0.5 -1e-2",
    "The 9 9",
    ". . . 7 7",
    "the 1 2",
    "the 8 8",
    "Did 3 4",
    "at name@domain.com 6 6",
    "well-known 5 5",
    "☃ 4 4",
]


def test_a_glove_file_as_published(tmp_path, small_bert):
    clean = "\n".join(GLOVE) + "\n"
    (tmp_path / "clean.txt").write_text(clean, encoding="utf-8")
    other = f"\ufeff{len(GLOVE)} 2\n\n{clean}".replace("\n", " \r\n").rstrip()
    (tmp_path / "other.gz").write_bytes(gzip.compress(other.encode()))
    for name in ("clean.txt", "other.gz"):
        train(configure(tmp_path, small_bert, "drqa", word_vectors=name), tmp_path / name[:5])
    run = tmp_path / "clean"
    assert weights_of(tmp_path / "other") == weights_of(run)
    assert (run / "model" / "words.txt").read_text().split() == [",", "the", "did"]
    assert tensors_of(run)["word_vectors"] == pytest.approx(
        np.array([[0.5, -0.01], [1, 2], [3, 4]])
    )

    answers = tmp_path / "answers.jsonl"
    launch("predict", SAMPLE / "vpe-dev.json", "--model", run / "model", "-o", answers)
    assert answers.read_text() == (run / "predictions" / "vpe.dev.jsonl").read_text()

    (tmp_path / "clean.txt").write_text(clean.replace("1 2", "1 3"), encoding="utf-8")
    config = configure(tmp_path, small_bert, "drqa", word_vectors="clean.txt")
    assert "have changed since this run began" in refusal("train", config, "-o", run)


def test_tabs_indents_and_doubled_spaces_lose_no_vector(tmp_path, small_bert):
    (tmp_path / "glove.txt").write_text("4  2\nthe\t1\t2\n  did 3 4\n 7 7\nwho  5   6\n")
    run = tmp_path / "run"
    train(configure(tmp_path, small_bert, "drqa", steps=0, word_vectors="glove.txt"), run)
    assert (run / "model" / "words.txt").read_text().split() == ["the", "did", "who"]
    assert tensors_of(run)["word_vectors"].tolist() == [[1, 2], [3, 4], [5, 6]]


def test_past_the_common_words_only_those_of_the_data_are_kept(tmp_path):
    lines = ["a 1", *["b 2"] * 50000, "zebra 3", "dog 4"]
    (tmp_path / "glove.txt").write_text("\n".join(lines))
    tasks = {"words": {"kind": "squad", "train": str(FIXTURES / "word-pairs.json")}}
    config = configure(
        tmp_path, FIXTURES / "tiny-drqa", "qanet", tasks=tasks, steps=1, word_vectors="glove.txt"
    )
    train(config, tmp_path / "run")
    assert (tmp_path / "run" / "model" / "words.txt").read_text().split() == ["a", "b", "dog"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("the 1 2\ndid 1", ":2: expected a word and 2 numbers, but there are 1"),
        ("the 1 2\ndid 1 2 3", ":2: expected a word and 2 numbers, but there are 3"),
        ("the 1 2\ndid 1 nan\n", ":2: value 2 of 'did' is not a finite number"),
        ("3 2\nthe 1 2\n", "announces 3 vectors, but 1 follow"),
        ("just some words\n", ":1: expected a word and 1 to"),
        ("", "a vector for none of the data's words"),
    ],
)
def test_bad_word_vectors(tmp_path, small_bert, text, cause):
    (tmp_path / "glove.txt").write_text(text)
    config = configure(tmp_path, small_bert, "drqa", word_vectors="glove.txt")
    message = refusal("train", config, "--dry-run")
    assert "glove.txt" in message and cause in message


@pytest.mark.long
@pytest.mark.skipif(
    "SPANMIX_PEER_PYTHON" not in os.environ,
    reason="SPANMIX_PEER_PYTHON names no Python with torch and transformers",
)
def test_pytorch_agrees_at_the_papers_sizes(tmp_path):
    peer = [os.environ["SPANMIX_PEER_PYTHON"], ROOT / "tests" / "support" / "word_peer.py"]
    subprocess.run([*peer, "fixtures", tmp_path, "paper"], check=True)
    checker = [PROGRAM.parent / "tests" / "test_model_word_peer", tmp_path, "paper"]
    done = subprocess.run(checker, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    figures = re.findall(".*worst relative error.*", done.stdout)
    assert len(figures) == 4
    print(*figures, sep="\n")
