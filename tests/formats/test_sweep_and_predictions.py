"""Experiments, sweeps' folders and predictions of version 1 still open.

The stored sweep has three finished runs, and a fourth that waits to score the third's model. Its
shards, messages and other models were deleted, which a sweep allows.
"""

import json
import shutil

import pytest
from program import ROOT, refusal, spanmix
from runs import results_of
from scoring import score, write_json
from sweeps import manifest_of, runs_of, states_of, sweep, trained_in

SAMPLES = ROOT / "tests" / "formats" / "samples"
EXPERIMENT = SAMPLES / "experiment-v1" / "experiment.json"
PREDICTIONS = SAMPLES / "predictions-v1"
NEWER = "format version 2 is newer than this spanmix"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(SAMPLES / "sweep-v1", tmp_path / "sweep")


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: v for key, member in members for p, v in leaves(member, (*path, key)).items()}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_report_has_every_figure_that_it_had(stored):
    then = leaves(json.loads((stored / "report.json").read_bytes()))
    then = {path: value for path, value in then.items() if not {"notes", "verdicts"} & set(path)}
    now = leaves(json.loads(spanmix("report", stored, "--json").stdout))
    assert len(then) > 100 and {path: now[path] for path in then} == pytest.approx(then)


def test_the_sweep_resumes_and_reuses_its_runs(stored):
    assert states_of(stored) == ["finished"] * 3 + ["waiting"]
    before, last = manifest_of(stored), runs_of(stored)[-1]
    assert trained_in(sweep(EXPERIMENT, stored)) == [last.name]
    assert manifest_of(stored) == before and "f1" in results_of(last)["vpe"]["dev"]


def test_a_newer_sweep_is_refused_and_left_alone(stored):
    write_json(stored / "sweep.json", manifest_of(stored) | {"format_version": 2, "arms": {}})
    before = contents(stored)
    for command in ["report", "--save"], ["sweep", "--status", "-o"], ["sweep", EXPERIMENT, "-o"]:
        assert f"sweep.json: {NEWER}" in refusal(*command, stored)
    assert contents(stored) == before


def test_a_newer_run_is_not_reported_on(stored):
    write_json(runs_of(stored)[0] / "config.json", {"format_version": 2})
    assert f"config.json: {NEWER}" in refusal("report", stored)


def test_a_newer_experiment_is_refused_for_its_version_and_not_its_keys(tmp_path):
    newer = json.loads(EXPERIMENT.read_bytes()) | {"new_key": 1, "format_version": 2}
    path = write_json(tmp_path / "newer.json", newer)
    assert f"newer.json: {NEWER}" in refusal("sweep", path, "--dry-run")


@pytest.mark.parametrize("name", ["spans.jsonl", "answers.json"])
def test_predictions_score_as_they_did(name):
    then = json.loads((PREDICTIONS / "scores.json").read_bytes())[name]
    now = score(PREDICTIONS / "pairs.json", PREDICTIONS / name)
    assert {metric: now[metric] for metric in then} == pytest.approx(then)


def test_a_line_of_predictions_may_gain_members(tmp_path):
    pairs, spans = PREDICTIONS / "pairs.json", PREDICTIONS / "spans.jsonl"
    later = tmp_path / "later.jsonl"
    later.write_bytes(spans.read_bytes().replace(b'{"', b'{"new":[1],"'))
    assert score(pairs, later) == score(pairs, spans)
