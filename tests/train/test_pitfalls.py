"""Warnings of settings that waste a run, and the preset that avoids them."""

import json

import pytest
from program import refusal
from runs import evaluations_of, launch, results_of, sample_task, train, write_config


def long_document(folder):
    """A task with one question, whose answer only the first of its windows holds."""
    question = {"id": "q", "question": "Bo <ref> did </ref>", "anaphor": [12, 15]}
    question["answers"] = [{"text": "left", "answer_start": 3}]
    paragraph = {"context": "Al left, Bo did." + " so" * 1000, "qas": [question]}
    path = folder / "long.json"
    path.write_text(json.dumps({"data": [{"paragraphs": [paragraph]}]}))
    return {"vpe": {"kind": "vpe", "train": str(path), "dev": str(path)}}


def warnings_of(folder, model, tasks, **settings):
    done = train(write_config(folder, model, tasks, **settings), folder / "run")
    return "\n".join(line for line in done.stderr.splitlines() if line.startswith("warning: "))


@pytest.mark.parametrize("remedy", [None, {"answerless_windows": "drop"}, {"marks": "context"}])
def test_mostly_answerless_windows(tmp_path, small_bert, remedy):
    warnings = warnings_of(tmp_path, small_bert, long_document(tmp_path), steps=1, **(remedy or {}))
    assert ("of the windows of task 'vpe' lack the answer" in warnings) == (remedy is None)
    assert ('set "answerless_windows" to "drop"' in warnings) == (remedy is None)


@pytest.mark.parametrize(("steps", "can_stop"), [(6, False), (7, True)])
def test_patience_warns_exactly_when_it_cannot_stop_a_run(tmp_path, small_bert, steps, can_stop):
    """With a rate of 0 no score ever improves, so patience ends as early as it can."""
    settings = {"learning_rate": 0, "eval_every": 2, "keep_best": {"task": "vpe", "patience": 2}}
    done = train(
        write_config(tmp_path, small_bert, ["vpe"], steps=steps, **settings), tmp_path / "r"
    )
    assert ("stopping the stage early" in done.stderr) == can_stop
    assert ("can never stop training" in done.stderr) != can_stop


def test_a_dry_run_warns_too(tmp_path, small_bert):
    best = {"task": "vpe", "patience": 1}
    config = write_config(tmp_path, small_bert, long_document(tmp_path), keep_best=best)
    log = launch("train", config, "--dry-run").stderr
    assert "lack the answer" in log and "can never stop" in log


@pytest.mark.parametrize("keep_best", [None, {"task": "vpe"}])
@pytest.mark.parametrize("rate", [3e-3, 0])
def test_a_score_that_is_still_rising(tmp_path, small_bert, rate, keep_best):
    task = sample_task("vpe", ["train"])
    tasks = {"vpe": {**task, "dev": task["train"]}}
    settings = {"steps": 20, "eval_every": 10, "rate_decay": "none", "keep_best": keep_best}
    warnings = warnings_of(tmp_path, small_bert, tasks, learning_rate=rate, **settings)
    first = evaluations_of(tmp_path / "run")[0]["scores"]["vpe"]["dev"]["f1"]
    last = results_of(tmp_path / "run")["vpe"]["dev"]["f1"]
    assert (f'rising at the end, from {first:.1f} to {last:.1f}; raise "steps"' in warnings) == (
        rate > 0
    )
    assert ("still rising" in warnings) == (rate > 0)


@pytest.mark.parametrize("keep_best", [None, {"task": "vpe"}])
def test_an_evaluation_just_before_the_end_hides_no_rise(tmp_path, small_bert, keep_best):
    task = sample_task("vpe", ["train"])
    tasks = {"vpe": {**task, "dev": task["train"]}}
    settings = {"steps": 21, "eval_every": 10, "learning_rate": 5e-3, "keep_best": keep_best}
    warnings = warnings_of(tmp_path, small_bert, tasks, **settings)
    first, second, *_ = (e["scores"]["vpe"]["dev"]["f1"] for e in evaluations_of(tmp_path / "run"))
    last = results_of(tmp_path / "run")["vpe"]["dev"]["f1"]
    assert last < second + 1  # the rate has decayed, so the one further step adds nothing
    assert f"rising at the end, from {first:.1f} to {max(second, last):.1f};" in warnings


def resolved(folder, model, **settings):
    config = write_config(folder, model, ["vpe"], preset="small", **settings)
    train(config, folder / "run", "--stop-after=1", status=75)
    return json.loads((folder / "run" / "config.json").read_text())


def test_the_preset_stands_between_the_defaults_and_the_config(tmp_path, small_bert):
    keys = ("marks", "steps", "warmup", "learning_rate", "batch_size")
    config = resolved(tmp_path, small_bert)  # the tests' configs have their own rate
    assert [config[key] for key in keys] == ["context", 200, 0.1, 1e-3, 12]


def test_epochs_replace_the_presets_steps(tmp_path, small_bert):
    assert resolved(tmp_path, small_bert, epochs=3)["steps"] is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"preset": "tiny"}, "small"), ({"preset": "small", "encoder": "drqa"}, "not for drqa")],
)
def test_a_preset_that_does_not_apply(tmp_path, small_bert, settings, message):
    assert message in refusal("train", write_config(tmp_path, small_bert, **settings), "--dry-run")
