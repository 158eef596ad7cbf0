"""bench/against_transformers.py, on a run of a sweep."""

import json
import os
import subprocess

import pytest
from letter_pairs import FIXTURES, write_pairs
from program import ROOT, spanmix
from scoring import write_json

PYTHON = os.environ.get("SPANMIX_PEER_PYTHON")


@pytest.mark.long
@pytest.mark.skipif(not PYTHON, reason="SPANMIX_PEER_PYTHON names no Python with transformers")
def test_a_sweeps_run_is_repeated_from_its_pairs(tmp_path):
    pairs = write_pairs(tmp_path)
    task = {"kind": "squad", "train": pairs.name, "test": pairs.name}
    base = {"model": str(FIXTURES / "tiny-bert"), "tasks": {"letters": task}, "steps": 3}
    base |= {"batch_size": 4, "max_length": 53, "max_question": 16, "window_step": 16}
    experiment = {"base": base, "targets": ["letters"], "seeds": [1]}
    spanmix("sweep", write_json(tmp_path / "e.json", experiment), "-o", tmp_path / "sweep")
    (run,) = (tmp_path / "sweep/runs").iterdir()

    def repeat(*args, status):
        command = [PYTHON, ROOT / "bench/against_transformers.py", run, "-o", tmp_path / "peer"]
        done = subprocess.run([*command, *args], capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stderr
        return done.stderr

    assert "give --pairs the file" in repeat("--pairs", tmp_path / "e.json", status=2)
    assert "step 3/3" in repeat("--pairs", tmp_path / "e.json", pairs, status=0)
    files = (folder / "letters.test.jsonl" for folder in (run / "predictions", tmp_path / "peer"))
    done = spanmix("report", pairs, *files, "--json")
    arms = json.loads(done.stdout)["sections"][0]["arms"]
    assert [arm["scores"]["test"]["unanswered"] for arm in arms] == [0, 0]
