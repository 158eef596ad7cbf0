"""Sweeps that are stopped, killed, or started twice."""

import fcntl
import os
import signal
import subprocess

import pytest
from cluster import PATIENCE_S, is_alive, kill, ranks_of, read_if_there, wait_for
from program import refusal
from runs import MPI_ENV, checkpoints_of, command, steps_of, train, weights_of
from sweeps import runs_of, states_of, sweep, trained_in, write_experiment


@pytest.fixture
def start(tmp_path, small_bert):
    """Starts three endless runs, two at a time, and waits until each of two has taken a step."""
    folder, processes = tmp_path.resolve() / "sweep", []

    def start_sweep(*args):
        config = {"steps": 10**6, "batch_size": 2, "eval_every": 0}
        experiment = write_experiment(tmp_path, small_bert, config=config, seeds=[1, 2, 3])
        words = command("sweep", experiment, "-o", folder, "--jobs", 2, *args)
        with (tmp_path / "output").open("w") as output:
            process = subprocess.Popen(
                ["env", "--default-signal", *words],  # the tests may run under nohup
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, **MPI_ENV},
                start_new_session=True,
            )
        processes.append(process)
        wait_for((folder / "sweep.json").exists, "the plan")
        for run in runs_of(folder)[:2]:
            wait_for(lambda run=run: read_if_there(run / "log.jsonl"), "a step")
        return process, experiment, folder

    yield start_sweep
    for process in processes:
        process.kill()
        process.wait()
    for run in folder.glob("runs/*"):
        for pid in ranks_of(run).values():
            kill(pid)


def check_has_saved(folder):
    first, second, _ = runs_of(folder)
    expected = [f"stopped at step {len(steps_of(run))}" for run in (first, second)]
    assert states_of(folder) == [*expected, "waiting"]
    for run in (first, second):
        assert checkpoints_of(run)[-1].name == f"step-{len(steps_of(run)):010}.h5"


@pytest.mark.parametrize(
    ("number", "ranks", "send"),
    [
        (signal.SIGTERM, 1, os.kill),
        pytest.param(signal.SIGINT, 2, os.killpg, marks=pytest.mark.long),  # as a terminal does
        pytest.param(signal.SIGINT, 1, os.killpg, marks=pytest.mark.long),
        pytest.param(signal.SIGUSR1, 1, os.kill, marks=pytest.mark.long),
        pytest.param(signal.SIGTERM, 2, os.kill, marks=pytest.mark.long),
    ],
)
def test_a_signal_makes_each_run_save(start, number, ranks, send):
    process, experiment, folder = start("--ranks", ranks)
    assert [state.split()[0] for state in states_of(folder)] == ["running", "running", "waiting"]
    assert "another sweep is running" in refusal("sweep", experiment, "-o", folder)

    pids = [ranks_of(run).values() for run in runs_of(folder)[:2]]
    assert [len(own) for own in pids] == [ranks, ranks]
    first, second = (set().union(*map(os.sched_getaffinity, own)) for own in pids)
    assert first | second == os.sched_getaffinity(0)
    assert not first & second or len(first | second) == 1

    send(process.pid, number)
    assert process.wait(PATIENCE_S) == 75
    check_has_saved(folder)


@pytest.mark.parametrize(
    ("number", "send"),
    [
        (signal.SIGHUP, os.killpg),  # as a terminal does when it closes
        pytest.param(signal.SIGKILL, os.kill, marks=pytest.mark.long),
    ],
)
def test_the_runs_of_a_killed_sweep_save_and_end(start, number, send):
    process, _, folder = start()
    pids = [ranks_of(run)[0] for run in runs_of(folder)[:2]]
    send(process.pid, number)
    wait_for(lambda: not any(map(is_alive, pids)), "the runs to end")
    check_has_saved(folder)


@pytest.mark.long
def test_the_sweep_goes_on_after_a_run_is_killed(start):
    process, _, folder = start()
    killed, _, last = runs_of(folder)
    kill(ranks_of(killed)[0])
    wait_for(lambda: read_if_there(last / "log.jsonl"), "the next run")
    process.terminate()
    assert process.wait(PATIENCE_S) == 75
    assert states_of(folder)[0] == "failed: killed by signal 9 (Killed)"


def test_a_run_that_another_process_holds_is_waited_for(tmp_path, small_bert):
    experiment, folder = write_experiment(tmp_path, small_bert), tmp_path / "sweep"
    sweep(experiment, folder, "--set", "time_budget=0.001", status=75)
    (run,) = runs_of(folder)
    output = tmp_path / "output"
    with (run / "output.log").open("a") as held, output.open("w") as stream:
        fcntl.flock(held, fcntl.LOCK_EX)
        words = command("sweep", experiment, "-o", folder)
        process = subprocess.Popen(words, stdout=stream, stderr=stream)
        wait_for(lambda: "waiting for another process" in output.read_text(), "the message")
        assert "training runs/" not in output.read_text()
    assert process.wait(PATIENCE_S) == 0 and states_of(folder) == ["finished"]


def test_a_stopped_sweep_resumes_in_another_place(tmp_path, small_bert):
    experiment = write_experiment(
        tmp_path, small_bert, auxiliary=[["squad"]], training="staged", control=False
    )
    folder = tmp_path / "sweep"
    sweep(experiment, folder, "--set", "time_budget=0.001", status=75)
    first, _ = runs_of(folder)
    train(first / "request.json", first, "--set=time_budget=null", "--stop-after=2", status=75)
    assert states_of(folder) == ["stopped at step 2", "waiting"]

    moved = folder.rename(tmp_path / "moved")
    assert len(trained_in(sweep(experiment, moved))) == 2
    assert "resuming after step 2" in (runs_of(moved)[0] / "output.log").read_text()
    sweep(experiment, folder)
    assert list(map(weights_of, runs_of(moved))) == list(map(weights_of, runs_of(folder)))
