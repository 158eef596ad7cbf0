"""Signals and the time budget stop all ranks at one step, and change no result."""

import os
import random
import re
import time
from signal import SIGCONT, SIGINT, SIGSTOP, SIGTERM, SIGUSR1

import pytest
from cluster import Moment, checkpoint, is_in_mask, kill, log_line, ranks_of, status_field, wait_for
from runs import checkpoints_of, command, evaluations_of, steps_of, train

# Each moment, and the steps at which the run may then stop. A worker's request travels with the
# next step or round of evaluation.
MOMENTS = {
    "training": (log_line(5), {5, 6}),
    "saving": (Moment("pwrite", "/checkpoints/*", 2), {4, 5}),
    "evaluating": (Moment("pread", "/shards/squad.dev/*", after=checkpoint(4)), {8}),
    "final evaluation": (Moment("fsync", "/predictions/*"), {24}),
}
QUICK = {
    ("training", SIGUSR1, 1),
    ("training", SIGINT, 0),
    ("saving", SIGTERM, 0),
    ("evaluating", SIGTERM, 2),
    ("final evaluation", SIGUSR1, 1),
}
CASES = [
    pytest.param(*case, marks=[] if case in QUICK else pytest.mark.long)
    for name in MOMENTS
    for number in (SIGUSR1, SIGTERM, SIGINT)
    for case in [(name, number, rank) for rank in range(3)]
]


def send_twice(pid, number):
    """A signal that is still pending would swallow the second, unless the process is stopped."""
    for _ in range(2):
        os.kill(pid, number)
        wait_for(
            lambda: status_field(pid, "State")[0] == "T" or not is_in_mask(pid, "ShdPnd", number),
            "the signal's delivery",
        )


def noting_each_status(path, ranks):
    """A launcher under which no rank's exit cuts another's short."""
    return [*command(ranks=ranks)[:-1], "sh", "-c", '"$@"; echo $? >>"$0"', path]


@pytest.mark.parametrize(("moment", "number", "rank"), CASES)
def test_a_signal_to_one_rank_stops_all(start, reference, run, tmp_path, moment, number, rank):
    moment, possible_steps = MOMENTS[moment]
    statuses = tmp_path / "statuses"
    job = start(run, moment=moment, ranks=1, prefix=noting_each_status(statuses, 3))
    send_twice(job.hold()[rank], number)
    job.release()
    step = int(re.search(r"stopped after step (\d+)", job.finish())[1])

    assert statuses.read_text().split() == ["75"] * 3
    assert step in possible_steps
    assert checkpoints_of(run)[-1] == run / checkpoint(step)
    assert steps_of(run)[-1]["step"] == step
    assert step not in [line["after_step"] for line in evaluations_of(run)]
    assert not (run / "results.json").exists()
    assert f"resuming after step {step}," in reference.resume(run)


def test_a_second_signal_does_not_cut_the_last_save_short(start, reference, run):
    job = start(run, "--stop-after", 2, moment=Moment("pwrite", "/checkpoints/*", 2))
    for pid in job.hold().values():
        for number in (SIGUSR1, SIGTERM, SIGINT):
            os.kill(pid, number)
    job.release()
    job.finish(75)
    assert "resuming after step 2," in reference.resume(run)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_signal_during_sharding_stops_before_the_next_file(start, reference, run, rank):
    job = start(run, moment=Moment("pwrite", "/shards/*"))
    send_twice(job.hold()[rank], SIGUSR1)
    time.sleep(0.1)  # not a race: rank 0 asks the others only once it has been silent this long
    job.release()
    job.finish(75)
    assert [path.name for path in (run / "shards").iterdir()] == ["vpe.train"]
    reference.resume(run)


@pytest.mark.parametrize(
    ("after", "message"),
    [("", "stopped on request;"), (".spanmix-owner", "stopped after step 6;")],
    ids=["first look", "loading"],
)
def test_a_signal_while_a_checkpoint_is_read_keeps_it(start, reference, run, after, message):
    train(reference.config, run, "--stop-after", 6, status=75)
    before = {path: path.read_bytes() for path in checkpoints_of(run)}
    (run / ".spanmix-owner").unlink()  # the job writes it again just before it loads
    job = start(run, moment=Moment("pread", "/checkpoints/*", after=after))
    os.kill(job.hold()[0], SIGTERM)
    job.release()
    assert message in job.finish(75)
    assert {path: path.read_bytes() for path in checkpoints_of(run)} == before
    reference.resume(run)


@pytest.mark.long
def test_a_storm_of_signals_from_the_start_changes_nothing(start, reference, run):
    """Signals interrupt MPI's start-up and system calls too."""
    rng = random.Random(0)
    for _ in range(10):
        job = start(run, "--stop-after", 20, ranks=3)
        while not job.has_ended():
            for pid in ranks_of(run).values():
                if is_in_mask(pid, "SigCgt", SIGUSR1):
                    kill(pid, SIGUSR1)
            time.sleep(rng.uniform(0, 0.005))
        job.finish(75)
    reference.resume(run)


def test_the_time_budget_stops_a_run_without_any_signal(start, reference, run):
    budget = 3
    job = start(run, "--set", f"time_budget={budget}", moment=log_line(2))
    if job.reaches_its_moment():  # on a very slow machine, the budget ends first
        time.sleep(budget)
        job.release()
    assert "the time budget is nearly spent" in job.finish(75)
    assert not (run / checkpoint(4)).exists()
    reference.resume(run, "--set", "time_budget=1000")


def test_a_budget_too_short_to_start_in_loses_nothing(reference, run):
    train(reference.config, run, "--stop-after", 6, status=75)
    train(reference.config, run, "--set", "time_budget=0.001", status=75)
    assert "resuming after step 6," in reference.resume(run)


def test_hashing_a_huge_file_does_not_delay_a_stop(reference, run, tmp_path):
    huge = tmp_path / "huge.jsonl"
    with huge.open("wb") as file:
        file.truncate(1 << 40)  # a hole, which takes no space but an hour to hash
    train(reference.config, run, f"--set=tasks.vpe.train={huge}", "--set=time_budget=1", status=75)
    huge.unlink()


@pytest.mark.long
def test_time_spent_suspended_does_not_count_as_a_hang(start, reference, run):
    """Slurm may pre-empt a job by stopping all its processes."""
    timeout = 4
    job = start(run, "--set", f"timeout={timeout}", moment=log_line(5))
    worker = job.hold()[1]
    wait_for(lambda: status_field(worker, "State")[0] == "S", "the worker to wait")
    os.kill(worker, SIGSTOP)
    time.sleep(timeout + 0.1)
    switches = int(status_field(worker, "voluntary_ctxt_switches"))
    os.kill(worker, SIGCONT)
    wait_for(
        lambda: int(status_field(worker, "voluntary_ctxt_switches") or 1e9) > switches + 3,
        "the worker to look at its clock",
    )
    job.release()
    job.finish(0)
    reference.check(run)
