"""Small experiments on the shipped sample."""

import json

from runs import launch, sample_task, write_config


def write_experiment(folder, model, tasks=("vpe", "sluice", "squad"), config=None, **keys):
    """`config` holds settings for the base, and `keys` are the experiment's own."""
    if not isinstance(tasks, dict):
        tasks = {kind: sample_task(kind) for kind in tasks}
    write_config(folder, model, tasks, **{"steps": 3, "batch_size": 4, **(config or {})})
    experiment = {"base": "config.json", "targets": ["vpe"], "seeds": [1], **keys}
    path = folder / "experiment.json"
    path.write_text(json.dumps(experiment))
    return path


def sweep(experiment, folder, *args, **options):
    return launch("sweep", experiment, "-o", folder, *args, **options)


def manifest_of(folder):
    return json.loads((folder / "sweep.json").read_text())


def runs_of(folder):
    return [folder / run["folder"] for run in manifest_of(folder)["runs"]]


def arms_of(folder):
    """{(target, variant, role, *auxiliary): the arm, with its runs' folders}"""
    manifest, runs, arms = manifest_of(folder), runs_of(folder), {}
    for arm in manifest["arms"]:
        target = manifest["targets"][arm["target"]]["name"]
        variant = manifest["variants"][arm["variant"]]["label"]
        extra = [arm["updates"]] if arm["role"] == "control" else arm["auxiliary"]
        arms[target, variant, arm["role"], *extra] = {**arm, "runs": [runs[i] for i in arm["runs"]]}
    return arms


def states_of(folder):
    """What --status says of each run, in order."""
    lines = launch("sweep", "--status", "-o", folder).stdout.splitlines()
    return [line.split(None, 2)[2].strip() for line in lines if line.startswith("runs/")]


def trained_in(done):
    """The names of the runs that a sweep started."""
    lines = done.stderr.splitlines()
    return [line.partition("/")[2] for line in lines if line.startswith("training runs/")]
