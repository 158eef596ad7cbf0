"""Threads follow the CPUs that a rank was given, and a poor placement gets a warning."""

import os
import re

import pytest

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@pytest.fixture
def placed(start, run, monkeypatch):
    """Starts ranks on so many CPUs, and returns rank 0's threads and the warnings."""
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "SLURM_NTASKS", "SLURM_JOB_ID"):
        monkeypatch.delenv(name, raising=False)

    def place(n_cpus, threads="null", ranks=1, **env):
        cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:n_cpus]))
        settings = ["--dry-run", f"--set=threads={threads}"]
        job = start(run, *settings, ranks=ranks, env=env, prefix=["taskset", "-c", cpus])
        output = job.finish(0)
        n_threads = int(re.search(r"rank 0 has (\d+) thread", output)[1])
        return n_threads, "\n".join(re.findall(r"warning: .*", output))

    return place


def test_ranks_divide_the_cpus_that_they_share(placed):
    assert placed(2) == (2, "")
    assert placed(2, ranks=2) == (1, "")


def test_slurms_cpus_per_task_bound_the_threads(placed):
    assert placed(2, SLURM_CPUS_PER_TASK="1") == (1, "")
    assert placed(2, threads=2, SLURM_CPUS_PER_TASK="1") == (2, "")


def test_more_threads_than_cpus_get_a_warning(placed):
    assert "2 threads compete for 1 CPU(s)" in placed(1, threads=2)[1]


def test_a_binding_narrower_than_slurms_gets_a_warning(placed):
    assert "bound to 1 of the 2 CPUs that Slurm gave it" in placed(1, SLURM_CPUS_PER_TASK="2")[1]


def test_another_librarys_launcher_gets_a_warning(placed):
    assert "the launcher started 4 processes" in placed(1, PMI_SIZE="4")[1]
