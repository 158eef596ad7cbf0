"""train --dry-run --nodes says what a job would take, and how to ask for it."""

import re
import shlex
import shutil

import pytest
from program import ROOT, spanmix
from runs import launch, small_model, write_config


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's sized")
    return write_config(folder, small_model(folder / "bert", 384, 2), steps=100000)


def size(config, *options):
    """The text, and each row's nodes, ranks a node, threads and efficiency."""
    text = launch("train", config, "--dry-run", *options).stdout
    rows = re.findall(r"^ *(\d+) +(\d+) +(\d+) .* (\d+)% +[\d.]+.[MG]iB$", text, re.MULTILINE)
    return text, [tuple(map(int, row)) for row in rows]


def test_each_row_has_a_layout_and_a_command(config, tmp_path):
    run = tmp_path / "$(a run)"
    text, rows = size(config, "--nodes=1,2,4", "--cpus=64", "--set=batch_size=4096", "-o", run)
    assert "An estimate" in text and "will not help" not in text
    assert [row[0] for row in rows] == [1, 2, 4]
    commands = [shlex.split(line) for line in text.splitlines() if "--cpus-per-task" in line]
    for (nodes, ranks, threads, efficiency), words in zip(rows, commands, strict=True):
        assert ranks * threads == 64 and threads <= 32 and 50 < efficiency <= 100
        layout = [f"--nodes={nodes}", f"--ntasks-per-node={ranks}", f"--cpus-per-task={threads}"]
        assert words[1:4] == layout
        assert words[-5:] == ["train", str(config), str(run), "--set", "batch_size=4096"]
    assert not run.exists()


@pytest.mark.parametrize("in_the_checkout", [True, False])
def test_the_command_runs_from_the_current_folder(config, tmp_path, in_the_checkout):
    folder, env = ROOT if in_the_checkout else tmp_path, {"SPANMIX_JOBS": str(ROOT / "jobs")}
    text = spanmix("train", config, "--dry-run", "--nodes=1", cwd=folder, env=env).stdout
    (line,) = (line for line in text.splitlines() if "--cpus-per-task" in line)
    script = shlex.split(line)[0]
    assert (folder / script).is_file() if "/" in script else shutil.which(script)


def test_it_says_when_more_nodes_will_not_help(config):
    text, rows = size(config, "--nodes=1,2,16", "--cpus=64", "--set=batch_size=2")
    assert re.search(r'More than [12] node\(s\) will not help: .*"batch_size"', text)
    assert rows[2][1:3] == (1, 64)
    assert rows[2][3] < rows[0][3] / 4


@pytest.mark.parametrize(
    "options",
    [
        ["--dry-run", "--nodes=2,1"],
        ["--dry-run", "--nodes=1,,2"],
        ["--dry-run", "--cpus=0"],
        ["--nodes=2"],
    ],
)
def test_bad_sizes_are_refused(config, options):
    assert options[-1].split("=")[0] in launch("train", config, *options, status=2).stderr
