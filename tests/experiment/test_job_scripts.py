"""How the program and its job scripts find each other. Slurm is not needed."""

import shutil
import subprocess

import pytest
from program import PROGRAM, ROOT
from sweeps import write_experiment


@pytest.mark.parametrize(
    ("jobs", "variables", "expected"),
    [
        ("src/spanmix/jobs", {}, "src/spanmix/build/spanmix"),
        ("share/spanmix/jobs", {}, "bin/spanmix"),
        ("share/spanmix/jobs", {"SPANMIX_BUILD": "unbuilt"}, "unbuilt/spanmix"),
        ("share/spanmix/jobs", {"SPANMIX_PROGRAM": "own", "SPANMIX_BUILD": "unbuilt"}, "own"),
    ],
)
def test_no_other_program_stands_in_for_a_missing_one(tmp_path, jobs, variables, expected):
    jobs = shutil.copytree(ROOT / "jobs", tmp_path / jobs)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "spanmix").touch(0o755)
    words = [shutil.which("bash"), "-c", 'source "$SPANMIX_JOBS/common.sh"; echo -n "$spanmix"']
    chosen = subprocess.check_output(words, env={"SPANMIX_JOBS": jobs, **variables}, text=True)
    assert (tmp_path / chosen).resolve() == (tmp_path / expected).resolve()


def test_a_users_own_submit_script_is_not_run(tmp_path, small_bert, monkeypatch):
    monkeypatch.delenv("SPANMIX_JOBS", raising=False)
    for name in ("bin", "jobs"):
        (tmp_path / name).mkdir()
    (tmp_path / "jobs" / "submit").touch(0o755)
    (tmp_path / "jobs" / "submit").write_text("#!/bin/sh\necho 1\n")
    program = shutil.copy(PROGRAM, tmp_path / "bin")
    words = [program, "sweep", write_experiment(tmp_path, small_bert), "-o", "sweep", "--slurm"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "set SPANMIX_JOBS" in done.stderr
