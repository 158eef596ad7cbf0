"""What the training settings do, and what a run leaves behind."""

import json
import math
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from program import ROOT, refusal, spanmix
from runs import (
    MPI_ENV,
    SAMPLE,
    TASKS,
    command,
    evaluations_of,
    launch,
    read_tensors,
    results_of,
    sample_task,
    steps_of,
    train,
    weights_of,
    write_config,
    write_tensors,
)


def test_a_model_learns_all_five_tasks_and_score_agrees(tmp_path, small_bert):
    tasks = {kind: {**sample_task(kind), "dev": sample_task(kind)["train"]} for kind in TASKS}
    settings = {"steps": 500, "learning_rate": 3e-3, "dropout": 0, "eval_at_start": True}
    run = tmp_path / "run"
    done = train(write_config(tmp_path, small_bert, tasks, **settings), run, ranks=2)
    assert re.fullmatch(
        r"Before training:\n\n(\|.*\n){7}\nAfter training:\n\n(\|.*\n){7}", done.stdout
    )
    assert "vpe train shares text with vpe dev" in done.stderr

    before = evaluations_of(run)[0]["scores"]
    for kind, splits in results_of(run).items():
        assert splits["dev"]["f1"] > before[kind]["dev"]["f1"] + 30
        predictions = run / "predictions" / f"{kind}.dev.jsonl"
        scored = json.loads(spanmix("score", tasks[kind]["dev"], predictions, "--json").stdout)
        assert {key: scored[key] for key in splits["dev"]} == pytest.approx(splits["dev"])
    assert re.search(r"\| bridging .*Singletons", (run / "results.md").read_text(), re.DOTALL)


def test_shards_train_as_their_pairs_do(tmp_path, small_bert):
    spanmix("shard", SAMPLE / "vpe-train.json", "--model", small_bert, "-o", tmp_path / "shards")
    config = write_config(tmp_path, small_bert, ["vpe"], steps=3)
    train(config, tmp_path / "pairs")
    train(config, tmp_path / "sharded", "--set=tasks.vpe.train=shards")
    assert weights_of(tmp_path / "sharded") == weights_of(tmp_path / "pairs")


def test_stages_have_their_own_tasks_and_rates(tmp_path, small_bert):
    stages = [
        {"train_on": ["squad"], "warmup": 2},
        {"train_on": ["vpe"], "epochs": 0.5, "batch_size": 20, "learning_rate": 4e-4},
    ]
    train(write_config(tmp_path, small_bert, steps=4, stages=stages), tmp_path / "run")
    steps = steps_of(tmp_path / "run")
    assert [line["mixture"] for line in steps] == [{"squad": 12}] * 4 + [{"vpe": 20}, {"vpe": 15}]
    rates = [line["learning_rate"] for line in steps]
    assert rates == pytest.approx([0, 5e-4, 1e-3, 5e-4, 4e-4, 2e-4])


def test_a_stage_starts_its_optimiser_afresh(tmp_path, small_bert):
    """Adam's first update moves every weight that has a gradient by the rate."""
    first = {"train_on": ["squad"], "steps": 5}
    config = write_config(tmp_path, small_bert, stages=[first, {"train_on": ["vpe"], "steps": 1}])
    train(config, tmp_path / "both", ranks=2)
    train(config, tmp_path / "first", f"--set=stages={json.dumps([first])}", ranks=2)
    before, after = (
        read_tensors(tmp_path / run / "model/model.safetensors") for run in ("first", "both")
    )
    for name in ("embeddings.word_embeddings", "encoder.layer.1.output.dense"):
        moves = np.abs(after[f"bert.{name}.weight"] - before[f"bert.{name}.weight"])
        assert np.quantile(moves[moves > 0], 0.05) == pytest.approx(1e-3, rel=0.02)


def test_the_best_model_is_kept_and_test_sets_steer_nothing(tmp_path, small_bert):
    keep_best = {"task": "vpe", "metric": "f1", "patience": 3}
    settings = {"steps": 400, "eval_every": 5, "learning_rate": 0.02, "keep_best": keep_best}
    config = write_config(tmp_path, small_bert, **settings)
    train(config, tmp_path / "run", ranks=2)
    *periodic, final = (
        line["scores"]["vpe"]["dev"]["f1"] for line in evaluations_of(tmp_path / "run")
    )
    assert periodic.index(max(periodic)) == len(periodic) - 4
    assert final == max(periodic) > periodic[-1]
    assert len(steps_of(tmp_path / "run")) == 5 * len(periodic) < 400

    train(config, tmp_path / "tested", f"--set=tasks.vpe.test={SAMPLE}/vpe-train.json", ranks=2)
    assert weights_of(tmp_path / "tested") == weights_of(tmp_path / "run")
    splits = [set(line["scores"]["vpe"]) for line in evaluations_of(tmp_path / "tested")]
    assert splits == [{"dev"}] * len(periodic) + [{"dev", "test"}]


def test_eval_limit_applies_to_periodic_evaluation_alone(tmp_path, small_bert):
    config = write_config(tmp_path, small_bert, ["vpe"], steps=2, eval_every=1, learning_rate=0)
    train(config, tmp_path / "all")
    train(config, tmp_path / "few", "--set=tasks.vpe.eval_limit=5")
    periodic, final = (line["scores"] for line in evaluations_of(tmp_path / "few"))
    assert periodic != final == results_of(tmp_path / "all")


@pytest.fixture
def three_rivers(tmp_path):
    """One question of 1 piece on 40 pieces, with its answers at pieces 0, 2 and 39."""
    context = "river the river " + "the " * 36 + "river"
    answers = [{"text": "river", "answer_start": at} for at in (0, 10, len(context) - 5)]
    paragraph = {"context": context, "qas": [{"id": "q", "question": "?", "answers": answers}]}
    (tmp_path / "pairs.json").write_text(
        json.dumps({"data": [{"title": "", "paragraphs": [paragraph]}]})
    )
    return {"one": {"kind": "squad", "train": "pairs.json"}}


@pytest.mark.parametrize(
    ("answerless", "gold_spans", "n_windows"),
    [("keep", "first", 4), ("drop", "first", 1), (0.67, "first", 3), ("drop", "all", 2)],
)
def test_answerless_windows_are_kept_dropped_or_sampled(
    tmp_path, small_bert, three_rivers, answerless, gold_spans, n_windows
):
    windows = {"max_length": 14, "window_step": 10, "max_question": 1}
    settings = {"epochs": 1, "answerless_windows": answerless, "gold_spans": gold_spans}
    train(write_config(tmp_path, small_bert, three_rivers, **windows, **settings), tmp_path / "run")
    assert [line["tokens"] for line in steps_of(tmp_path / "run")] == [14 * n_windows]


@pytest.mark.parametrize(("gold_spans", "n_spans"), [("first", 1), ("all", 3)])
def test_the_loss_covers_the_first_span_or_all(
    tmp_path, small_bert, three_rivers, gold_spans, n_spans
):
    train(write_config(tmp_path, small_bert, three_rivers, steps=0), tmp_path / "start")
    model = tmp_path / "start" / "model"
    tensors = read_tensors(model / "model.safetensors")
    tensors["qa_outputs.weight"][:] = 0  # so each of the 44 positions is as likely as any other
    write_tensors(model / "model.safetensors", tensors)
    train(
        write_config(tmp_path, model, three_rivers, epochs=1, gold_spans=gold_spans),
        tmp_path / "run",
    )
    assert steps_of(tmp_path / "run")[0]["loss"] == pytest.approx(math.log(44**2 / n_spans) / 2)


def test_each_task_trains_and_predicts_with_its_own_head(tmp_path, small_bert):
    config = write_config(tmp_path, small_bert, steps=5, heads="per_task", train_on=["squad"])
    assert "no stage trains the head of task 'vpe'" in train(config, tmp_path / "run").stderr
    train(config, tmp_path / "start", "--set=epochs=0")
    start, end = (
        read_tensors(tmp_path / run / "model/model.safetensors") for run in ("start", "run")
    )
    assert np.array_equal(start["task_heads.vpe.weight"], end["task_heads.vpe.weight"])
    assert not np.array_equal(start["task_heads.squad.weight"], end["task_heads.squad.weight"])

    output = tmp_path / "out.jsonl"
    predict = (
        "predict",
        SAMPLE / "squad-dev.json",
        "--model",
        tmp_path / "run/model",
        "-o",
        output,
    )
    assert "--head" in refusal(*predict)
    assert "known: vpe, squad" in refusal(*predict, "--head=other")
    for head in ("squad", "vpe"):
        spanmix(*predict, "--head", head, "--threads=1")
        same = output.read_text() == (tmp_path / "run/predictions/squad.dev.jsonl").read_text()
        assert same == (head == "squad")


def test_a_dry_run_foretells_the_mixture_and_writes_nothing(tmp_path, small_bert):
    schedule = {"type": "fixed", "weights": {"vpe": 3, "squad": 1}}
    config = write_config(tmp_path, small_bert, steps=35, batch_size=8, schedule=schedule)
    text = train(config, tmp_path / "run", "--dry-run", ranks=2).stdout
    assert not (tmp_path / "run").exists()
    assert re.search(r"^vpe +70( +75\.0){5} +210 +3\.00$", text, re.MULTILINE)
    assert re.search(
        r"Expected memory: up to [\d.]+.MiB on rank 0 .*\nExpected time on 2 rank", text
    )

    train(config, tmp_path / "run")
    assert sum(line["mixture"]["vpe"] for line in steps_of(tmp_path / "run")) == 210


def test_the_profile_accounts_for_the_step(tmp_path, small_bert):
    done = train(write_config(tmp_path, small_bert, steps=4), tmp_path / "run", "--profile")
    shares = dict(re.findall(r"^(\S.*?) +[\d.]+ +([\d.]+)$", done.stderr, re.MULTILINE))
    assert sum(map(float, shares.values())) == pytest.approx(100, abs=1)
    assert float(shares["GEMM, forward"]) > 0


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_terminal_gets_a_bar_and_a_file_plain_lines(tmp_path, small_bert, ranks):
    config = write_config(tmp_path, small_bert, steps=300)
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        command("train", config, "-o", tmp_path / "shown", ranks=ranks),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env={**os.environ, **MPI_ENV},
    ):
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as stream, pytest.raises(OSError):
            while True:  # until the last writer closes the terminal
                shown += stream.read(4096)
    assert re.search(rb"\r\[[#-]+\] step \d+/300  loss [\d.]+  \d+ tokens/s  \d+ s left", shown)
    assert "\033" not in train(config, tmp_path / "logged", ranks=ranks).stderr


def test_a_missing_main_metric_is_pointed_out(tmp_path, small_bert):
    tasks = {"plain": {**sample_task("squad"), "kind": "coref"}}
    done = train(write_config(tmp_path, small_bert, tasks, steps=1), tmp_path / "run")
    assert "squad-dev.json gives no conll score" in done.stderr


def test_the_shipped_sample_config_is_valid(small_bert):
    config = ROOT / "configs" / "quickstart.json"
    done = launch("train", config, "--dry-run", f"--set=model={small_bert}")
    assert all(f"\n{task} " in done.stdout for task in TASKS)
    assert "shares text" not in done.stderr
