"""A good file in the wrong place gets a message that says what it is."""

import pytest
from program import ROOT, refusal, spanmix

SAMPLES = ROOT / "tests" / "formats" / "samples"


def test_a_run_folder_as_the_model(tmp_path):
    pairs, run = SAMPLES / "run-v1/who-dev.json", SAMPLES / "run-v1/finished"
    for command in ("predict", "shard"):
        assert "a run folder" in refusal(command, pairs, "--model", run, "-o", tmp_path / "a.json")


def test_an_experiment_as_a_config():
    experiment = SAMPLES / "experiment-v1/experiment.json"
    assert "run it with `spanmix sweep`" in refusal("train", experiment, "--dry-run")


@pytest.mark.parametrize("name", ["spans.jsonl", "answers.json"])
def test_predictions_before_their_pairs(name):
    folder = SAMPLES / "predictions-v1"
    assert "the pairs go before" in refusal("score", folder / name, folder / "pairs.json")
    assert "the pairs go before" not in refusal("score", folder / name, folder / name)


def test_the_status_takes_its_folder_with_or_without_the_option():
    folder = SAMPLES / "sweep-v1"
    plain = spanmix("sweep", "--status", folder).stdout
    assert "3 finished" in plain and plain == spanmix("sweep", "--status", "-o", folder).stdout
