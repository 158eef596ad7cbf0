"""Ranks that are killed or hang cost at most the steps since the last checkpoint."""

import itertools
import json
import os
import random
import re
import shutil
import signal
import time

import pytest
from cluster import (
    Moment,
    Reference,
    checkpoint,
    is_alive,
    kill,
    log_line,
    outcome_of,
    ranks_of,
    wait_for,
)
from runs import checkpoints_of, train


def kill_at_random(start, run, rng, ranks, *settings):
    """Returns whether a rank of an unfinished run was killed."""
    moment = rng.choice(
        [
            None,
            log_line(rng.randint(1, 8)),
            Moment("pwrite", "/checkpoints/*", rng.randint(1, 40)),
            Moment("fsync", count=rng.randint(1, 12)),
        ]
    )
    job = start(run, *settings, moment=moment, ranks=ranks)
    wait_for(lambda: len(ranks_of(run)) == ranks or job.has_ended(), "the ranks to start")
    victim = ranks_of(run).get(rng.randrange(ranks))
    if not moment:
        time.sleep(rng.uniform(0, 0.5))
    elif job.reaches_its_moment() and rng.random() < 0.5:
        job.release()
        time.sleep(rng.uniform(0, 0.02))
    was_killed = not (run / "results.json").exists() and victim and kill(victim)
    wait_for(lambda: not ranks_of(run), "the other ranks to go")
    if was_killed:
        job.clean_up()  # mpirun itself may hang after a rank has died within MPI_Init
    assert "damaged" not in job.finish(None if was_killed else 0)
    return bool(was_killed)


@pytest.mark.parametrize("n_kills", [6, pytest.param(100, marks=pytest.mark.long)])
def test_kills_at_random_moments_change_nothing(start, reference, run, n_kills):
    rng = random.Random(n_kills)
    while n_kills:
        n_kills -= kill_at_random(start, run, rng, rng.choice([2, 3]))
        if (run / "results.json").exists() or not n_kills:
            reference.resume(run, ranks=2)
            shutil.rmtree(run)


@pytest.mark.long
def test_on_the_same_ranks_kills_change_nothing_without_reproducible(
    start, reference, run, tmp_path
):
    stages = [{"steps": 40, "keep_best": {"task": "vpe"}}, {"steps": 40, "train_on": ["vpe"]}]
    settings = ["--set=reproducible=false", f"--set=stages={json.dumps(stages)}"]
    train(reference.config, tmp_path / "whole", *settings, ranks=3)
    rng = random.Random(0)
    assert sum(kill_at_random(start, run, rng, 3, *settings) for _ in range(15)) > 0
    Reference(reference.config, outcome_of(tmp_path / "whole")).resume(run, *settings, ranks=3)


def test_a_kill_in_the_middle_of_a_save_falls_back_and_says_so(start, reference, run):
    job = start(run, moment=Moment("pwrite", "/checkpoints/*", 3, after=checkpoint(8)))
    os.kill(job.hold()[0], signal.SIGKILL)
    job.finish(137)
    assert list(run.glob("checkpoints/.spanmix-draft-*"))
    assert f"resuming after step 8, from {run / checkpoint(8)}" in reference.resume(run)


@pytest.mark.long
def test_a_kill_before_and_after_every_rename_changes_nothing(start, reference, run):
    """A file is synced before its rename, and its folder after."""
    for count in itertools.count(1):
        job = start(run, moment=Moment("fsync", count=count), ranks=1)
        if not job.reaches_its_moment():
            break
        job.clean_up()
        saved = checkpoints_of(run)
        messages = reference.resume(run)
        assert not saved or f"from {saved[-1]}" in messages or "already finished" in messages
        shutil.rmtree(run)
    job.finish(0)
    assert count > 40


@pytest.mark.parametrize("hung", [0, 1])
def test_the_others_give_up_on_a_hung_rank(start, reference, run, hung):
    job = start(run, "--set", "timeout=3", moment=log_line(6), ranks=3)
    ranks = job.hold()
    if hung:
        os.kill(ranks[hung], signal.SIGSTOP)
        job.release()
    assert re.search(rf"rank [^{hung}] on \S+ waited 3 s for", job.finish(1))
    wait_for(lambda: not any(map(is_alive, ranks.values())), "all ranks to go")
    assert "resuming after step 4," in reference.resume(run)


@pytest.mark.long
def test_the_timeout_holds_while_rank_0_reads_the_model(start, small_bert, run, tmp_path):
    model = shutil.copytree(small_bert, tmp_path / "model")
    (model / "tokenizer_config.json").unlink(missing_ok=True)
    os.mkfifo(model / "tokenizer_config.json")  # opening it blocks, like a dead file server
    job = start(run, "--set", "timeout=2", "--set", f"model={model}")
    assert "rank 1 on" in job.finish(1)


def test_ranks_do_not_outlive_a_killed_launcher(start, reference, run):
    train(reference.config, run, "--stop-after", 4, status=75)
    job = start(run, "--set", "timeout=3", moment=log_line(1))
    job.hold()
    job.process.kill()
    job.release()
    wait_for(lambda: not ranks_of(run), "the ranks to go")
    reference.resume(run)
