"""How the program and its job scripts find each other. Slurm is not needed."""

import shutil
import subprocess

import pytest
from jobs import in_a_job, stand_ins
from program import PROGRAM, ROOT
from runs import MPI_ENV, sample_task, write_config
from sweeps import runs_of, states_of, sweep, write_experiment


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


def test_a_users_own_settings_need_no_edit_of_the_scripts(tmp_path):
    (tmp_path / ".config" / "spanmix").mkdir(parents=True)
    (tmp_path / ".config" / "spanmix" / "site.sh").write_text("margin_seconds=5")
    (tmp_path / "other.sh").write_text("launcher=mpirun")
    show = "echo -n $launcher $margin_seconds"
    assert in_a_job(show, tmp_path).stdout == "srun 5"
    assert in_a_job(show, tmp_path, SPANMIX_SITE="other.sh").stdout == "mpirun 60"
    missing = in_a_job(show, tmp_path, SPANMIX_SITE="gone.sh")
    assert missing.returncode == 2 and "gone.sh, which does not exist" in missing.stderr


def test_a_run_folders_count_of_starts_is_not_run_as_a_command(tmp_path):
    (tmp_path / ".spanmix-idle-starts").write_text("idle[$(touch x)]")
    script = 'max_idle_starts=1; count_idle_start . "$(saved_work .)"'
    assert "1 starts in a row" in in_a_job(script, tmp_path, SLURM_RESTART_COUNT="1").stderr
    assert not (tmp_path / "x").exists()


def test_a_folder_that_slurm_cannot_log_to_is_refused(tmp_path):
    (tmp_path / "a\\b").mkdir()
    done = in_a_job('"$SPANMIX_JOBS/submit" train config.json run', tmp_path / "a\\b")
    assert done.returncode == 2 and "backslash" in done.stderr


@pytest.mark.parametrize(
    ("sbatch", "printed", "status"),
    [("echo 12", "12\n", 0), ("echo '12;north'", "12\n", 0), ("exit 3", "", 3)],
)
def test_submit_prints_the_id_alone(tmp_path, sbatch, printed, status):
    variables = stand_ins(tmp_path, sbatch=sbatch)
    done = in_a_job('"$SPANMIX_JOBS/submit" train config.json run', tmp_path, **variables)
    assert (done.stdout, done.returncode) == (printed, status)


def test_a_job_that_may_not_be_requeued_ends_as_stopped(tmp_path):
    variables = stand_ins(tmp_path, srun="exit 75", scontrol="exit 1")
    done = in_a_job("train config.json run", tmp_path, **variables)
    assert done.returncode == 75 and "submit it again" in done.stderr


def test_a_job_requeues_itself_on_its_own_cluster(tmp_path):
    variables = stand_ins(tmp_path, srun="exit 75", scontrol='echo "$@" on ${SLURM_CLUSTERS-own}')
    done = in_a_job("train config.json run", tmp_path, SLURM_CLUSTERS="north", **variables)
    assert done.stdout == "requeue 7 on own\n"


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
@pytest.mark.parametrize(
    ("given", "passed"), [(": run", "./: -o run"), ("-c.json :", "./-c.json -o ./:")]
)
def test_no_path_is_taken_for_a_separator_or_an_option(tmp_path, launcher, given, passed):
    variables = stand_ins(tmp_path, **{launcher: 'echo "$@"; exit 2'})
    done = in_a_job(f"launcher={launcher}; train {given}", tmp_path, **variables)
    assert done.stdout.endswith(f"spanmix train {passed}\n")


@pytest.mark.parametrize(
    ("options", "divides"),
    [
        ("--nodes=4 -c8", True),
        ("--ntasks-per-node=1", False),
        ("--ntasks=2", False),
        ("-n2", False),
    ],
)
def test_only_a_job_without_a_number_of_tasks_is_divided(tmp_path, options, divides):
    variables = stand_ins(tmp_path, sbatch="echo ${SPANMIX_RANK_PER_NUMA_NODE-no}")
    line = f'"$SPANMIX_JOBS/submit" {options} train config.json run'
    done = in_a_job(line, tmp_path, SPANMIX_RANK_PER_NUMA_NODE="inherited", **variables)
    assert done.stdout == ("1\n" if divides else "no\n")


@pytest.mark.parametrize(
    ("n_cpus", "hosts", "most_ranks", "layout"),
    [
        (64, [(64, 32, 4)], 99, "4 16"),
        (32, [(64, 32, 4)], 99, "4 8"),  # one thread of each core
        (64, [(64, 64, 4), (64, 64, 2)], 99, "2 32"),
        (8, [(64, 64, 4)], 99, "1 8"),  # not confined
        (6, [(6, 6, 4)], 99, "2 3"),
        (64, [(64, 64, 4)], 3, "2 32"),
        (64, [(64, 64, 4)], 1, "1 64"),
        (64, [], 99, "1 64"),
    ],
)
def test_a_node_gets_a_rank_for_each_numa_node(tmp_path, n_cpus, hosts, most_ranks, layout):
    line = "echo 'CPUs:     {}, in {} core(s) and {} NUMA node(s)';"
    srun = f"""case "$*" in
        *--version) {"".join(line.format(*host) for host in hosts)} ;;
        *--dry-run*) [ $SLURM_NTASKS -le {most_ranks} ] || echo warning: memory may run out >&2 ;;
        *) echo $SLURM_NTASKS_PER_NODE $SLURM_CPUS_PER_TASK; exit 2 ;;
    esac"""
    job = {"JOB_NUM_NODES": 1, "NTASKS_PER_NODE": 1, "CPUS_PER_TASK": n_cpus}
    variables = stand_ins(tmp_path, srun=srun) | {f"SLURM_{k}": str(v) for k, v in job.items()}
    done = in_a_job("train config.json run", tmp_path, SPANMIX_RANK_PER_NUMA_NODE="1", **variables)
    assert done.stdout == f"{layout}\n"
    assert f"go to {layout.split()[0]} rank(s)" in done.stderr


@pytest.mark.parametrize(
    ("n_ranks", "setting", "objection"),
    [
        (2, "batch_size=2", ""),
        (2, "batch_size=1", "a batch of 1 windows leaves some of the 2 ranks idle"),
        (2, "reproducible_chunks=3", "3 chunks do not divide evenly among 2 ranks"),
        pytest.param(1, "threads=4", "memory may run out", marks=pytest.mark.unsanitized),
    ],
)
def test_a_real_dry_run_objects_in_words_that_the_script_knows(
    tmp_path, small_bert, n_ranks, setting, objection
):
    tasks = {"vpe": sample_task("vpe", ["train"])}
    write_config(tmp_path, small_bert, tasks, steps=1, reproducible=n_ranks > 1)
    launcher = "mpirun --oversubscribe -n 2" if n_ranks > 1 else f"prlimit --as={2**30}"
    script = f"""source "$SPANMIX_JOBS/numa.sh"
        launch() {{ {launcher} "$@"; }}
        objection_to {n_ranks} config.json --set={setting}"""
    job = {"SLURM_JOB_NUM_NODES": "1", "SLURM_CPUS_PER_TASK": "2", "SPANMIX_PROGRAM": PROGRAM}
    done = in_a_job(script, tmp_path, **job, **MPI_ENV)
    assert done.returncode == 0 and done.stdout.strip().partition(":")[0] == objection


@pytest.fixture
def submitted(tmp_path, small_bert):
    """Runs a sweep's command after a first submission, with this line of shell as squeue."""
    sbatch = f"echo >>{tmp_path}/calls; echo '12;north'"
    variables = stand_ins(tmp_path, sbatch=sbatch, scontrol="exit 1")
    env = {"PATH": variables["PATH"], "SPANMIX_JOBS": str(ROOT / "jobs"), "HOME": str(tmp_path)}
    experiment = write_experiment(tmp_path, small_bert, auxiliary=[[]])

    def command(squeue, option="--slurm", status=0):
        (tmp_path / "bin/squeue").write_text(f"#!/bin/sh\n{squeue}\n")
        (tmp_path / "calls").write_text("")
        done = sweep(experiment, tmp_path / "sweep", option, env=env, status=status)
        return done, len((tmp_path / "calls").read_text())

    command("exit 1")
    return command


@pytest.mark.parametrize("squeue", ["echo Socket timed out >&2; exit 1", "kill -9 $$"])
def test_a_failing_squeue_leads_to_no_second_submission(submitted, squeue):
    done, n_submissions = submitted(squeue, status=1)
    assert "cannot tell whether its jobs are still in Slurm's queue" in done.stderr
    assert n_submissions == 0


def test_jobs_that_slurm_has_forgotten_have_ended(submitted):
    squeue = "echo slurm_load_jobs error: Invalid job id specified >&2; exit 1"
    assert submitted(squeue)[1] == 2


def test_jobs_are_sought_on_the_cluster_that_took_them(submitted, tmp_path):
    squeue = f'case "$*" in *--clusters=north) echo CLUSTER: north; echo {tmp_path}/sweep; esac'
    done, n_submissions = submitted(squeue, status=2)
    assert "scancel --clusters=north 12" in done.stderr and n_submissions == 0


def test_status_asks_slurm_about_a_run_whose_lock_does_not_show(submitted, tmp_path):
    (run,) = runs_of(tmp_path / "sweep")
    (run / "slurm-job.txt").write_text("12_1\n")
    for job, state in [("RUNNING 12_1", "running"), ("RUNNING 12_11", "waiting")]:
        done, _ = submitted(f"echo {job} {tmp_path}/sweep", "--status")
        assert f"1 run(s): 1 {state}." in done.stdout
    assert "may show as stopped" in submitted("exit 1", "--status")[0].stderr


def test_a_launcher_gets_only_the_options_that_all_know(tmp_path, small_bert):
    mpirun = '[ "$1 $2 $3 $4" = "-n 2 --bind-to none" ] || exit 255; shift 4; exec "$@"'
    env = {"PATH": stand_ins(tmp_path, mpirun=mpirun)["PATH"]}
    experiment = write_experiment(tmp_path, small_bert, auxiliary=[[]])
    sweep(experiment, tmp_path / "sweep", "--ranks=2", env=env)
    assert states_of(tmp_path / "sweep") == ["finished"]
