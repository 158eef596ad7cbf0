"""A run does not depend on how many ranks share it."""

import json

import numpy as np
import pytest
from runs import (
    SAMPLE,
    TASKS,
    launch,
    log_of,
    losses_of,
    read_tensors,
    results_of,
    sample_task,
    steps_of,
    train,
    weights_of,
    write_config,
)


def batches(run):
    return [(line["batch"], line["tokens"], line["mixture"]) for line in steps_of(run)]


def test_ranks_give_the_same_losses_with_dropout(tmp_path, small_bert):
    config = write_config(tmp_path, small_bert, TASKS, steps=30, weight_decay=0.1)
    for ranks in (1, 2, 3):
        train(config, tmp_path / str(ranks), ranks=ranks)
    train(config, tmp_path / "undropped", "--set", "dropout=0")

    alone = losses_of(tmp_path / "1")
    assert len(alone) == 30
    assert losses_of(tmp_path / "undropped") != pytest.approx(alone, abs=1e-2)
    for run in (tmp_path / "2", tmp_path / "3"):
        assert losses_of(run) == pytest.approx(alone, abs=1e-4)
        assert batches(run) == batches(tmp_path / "1")


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, ["chunk_tokens=64"]),
        (2, ["chunk_tokens=64", "threads=2"]),
        (5, []),  # more ranks than windows
        (5, ["reproducible=true"]),
    ],
)
def test_an_update_is_the_batch_mean_however_it_is_split(tmp_path, small_bert, ranks, settings):
    pairs = json.loads((SAMPLE / "squad-train.json").read_text())
    paragraphs = [paragraph for article in pairs["data"] for paragraph in article["paragraphs"]]
    nine = [{"context": each["context"], "qas": each["qas"][:1]} for each in paragraphs[:9]]
    (tmp_path / "nine.json").write_text(json.dumps({"data": [{"title": "", "paragraphs": nine}]}))
    tasks = {"nine": {"kind": "squad", "train": "nine.json"}}
    windows = {"max_length": 64, "max_question": 16, "answerless_windows": "drop"}
    config = write_config(tmp_path, small_bert, tasks, epochs=3, batch_size=4, **windows)

    train(config, tmp_path / "whole")
    train(config, tmp_path / "split", *(f"--set={each}" for each in settings), ranks=ranks)
    whole, split = steps_of(tmp_path / "whole"), steps_of(tmp_path / "split")
    assert [line["mixture"]["nine"] for line in split] == [4, 4, 4, 4, 4, 4, 3]
    assert max(line["gradient_norm"] for line in whole) > 1  # so clipping takes part
    for key in ("loss", "gradient_norm"):
        assert [line[key] for line in split] == pytest.approx([line[key] for line in whole], 1e-4)


def test_reproducible_weights_are_byte_identical(tmp_path, small_bert):
    config = write_config(
        tmp_path,
        small_bert,
        TASKS,
        steps=12,
        eval_every=4,
        weight_decay=0.1,
        reproducible=True,
        heads="per_task",
        schedule={"type": "dynamic"},
    )
    train(config, tmp_path / "alone")
    for ranks, threads in ((1, 3), (2, 1), (3, 1), (4, 1)):
        run = tmp_path / f"{ranks}x{threads}"
        passive = {"OMP_WAIT_POLICY": "passive"}
        train(config, run, f"--set=threads={threads}", ranks=ranks, env=passive)
        assert weights_of(run) == weights_of(tmp_path / "alone")
        assert log_of(run) == log_of(tmp_path / "alone")

    before = read_tensors(small_bert / "model.safetensors")
    after = read_tensors(tmp_path / "alone" / "model" / "model.safetensors")
    moved = [name for name in before if not np.array_equal(before[name], after[f"bert.{name}"])]
    assert len(moved) == len(before)


@pytest.mark.parametrize("reproducible", [False, True])
def test_a_run_goes_on_with_fewer_ranks(tmp_path, small_bert, reproducible):
    config = write_config(tmp_path, small_bert, steps=12, reproducible=reproducible)
    whole, moved = tmp_path / "whole", tmp_path / "moved"
    train(config, whole)
    train(config, moved, "--stop-after=4", ranks=4, status=75)
    train(config, moved, "--stop-after=8", ranks=3, status=75)
    assert "resuming after step 8" in train(config, moved).stderr

    assert batches(moved) == batches(whole)
    assert losses_of(moved) == pytest.approx(losses_of(whole), abs=1e-4)
    if reproducible:
        assert weights_of(moved) == weights_of(whole)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, small_bert):
    folder = tmp_path_factory.mktemp("trained")
    train(write_config(folder, small_bert, TASKS, steps=40), folder / "run")
    return folder / "run"


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_the_same_weights_get_the_same_scores(tmp_path, trained, ranks):
    config = write_config(tmp_path, trained / "model", TASKS, steps=0, chunk_tokens=384)
    train(config, tmp_path / "run", ranks=ranks)
    assert results_of(tmp_path / "run") == results_of(trained)


@pytest.mark.parametrize(("n_questions", "rank_counts"), [(78, (1, 5, 7)), (2, (1, 5))])
def test_each_question_is_evaluated_once(tmp_path, trained, n_questions, rank_counts):
    context = "The river rose in the night and the old bridge was gone by morning. " * 8
    answers = [{"text": "river", "answer_start": 4}]
    ids = [f"q{i}" for i in range(n_questions)]
    paragraphs = [
        {"context": context[: 99 + 5 * i], "qas": [{"id": id, "question": "?", "answers": answers}]}
        for i, id in enumerate(ids)
    ]
    pairs = tmp_path / "pairs.json"
    pairs.write_text(json.dumps({"data": [{"title": "", "paragraphs": paragraphs}]}))
    outputs = set()
    for ranks in rank_counts:
        output = tmp_path / f"{ranks}.jsonl"
        launch("predict", pairs, "--model", trained / "model", "-o", output, ranks=ranks)
        assert [json.loads(line)["id"] for line in output.read_text().splitlines()] == ids
        tasks = {"squad": {**sample_task("squad"), "dev": str(pairs)}}
        config = write_config(tmp_path, trained / "model", tasks, steps=0)
        train(config, tmp_path / f"run{ranks}", ranks=ranks)
        outputs.add((tmp_path / f"run{ranks}" / "predictions" / "squad.dev.jsonl").read_text())
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("ranks", "threads"),
    [
        (7, 1),  # two rounds of exchange, in parts of two sizes
        pytest.param(19, 1, marks=pytest.mark.long),
        pytest.param(64, 1, marks=pytest.mark.long),
        pytest.param(1, 192, marks=pytest.mark.long),
    ],
)
def test_many_ranks_or_threads_give_the_bytes_of_one(tmp_path, small_bert, ranks, threads):
    sizes = {"reproducible_chunks": 6, "reproducible_tiles": threads}
    config = write_config(tmp_path, small_bert, steps=4, reproducible=True, **sizes)
    alone, many = tmp_path / "alone", tmp_path / "many"
    env = {"OMP_WAIT_POLICY": "passive", "SPANMIX_PRODUCTS": "blas"}
    options = {"ranks": ranks, "env": env, "timeout": 900}
    train(config, alone, env=env)
    train(config, many, f"--set=threads={threads}", "--stop-after=2", status=75, **options)
    train(config, many, f"--set=threads={threads}", **options)
    assert weights_of(many) == weights_of(alone)
    assert log_of(many) == log_of(alone)
