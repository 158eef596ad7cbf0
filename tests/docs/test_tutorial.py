"""Runs the commands of docs/tutorial.md, and holds their output beside what the page shows."""

import os
import re
import shutil
import subprocess

import pytest
from program import PROGRAM, ROOT
from runs import MPI_ENV

PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"

# Each block of commands, with the block of output that follows it directly, if any.
BLOCKS = re.findall(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", PAGE)
FROM_CHECKOUT, FROM_INSTALLATION, *STEPS = BLOCKS
N_BEFORE_TRAINING = next(i for i, (commands, _) in enumerate(STEPS) if "spanmix train" in commands)


def follow(blocks, folder, env):
    """Run the blocks in one shell, and return what each printed."""
    script = "printf '\\0'\n".join(commands for commands, _ in blocks)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, **MPI_ENV, "OMPI_MCA_rmaps_base_oversubscribe": "1", **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=1800,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\0")


def without_figures(line):
    return re.sub(r"[-+<]?\d[\d.]*|-{2,}", "#", line).split()


def check_output(steps, outputs):
    """Until training the output is exact. From then on only its tables' headings are certain."""
    for i, ((commands, shown), output) in enumerate(zip(steps, outputs, strict=True)):
        if shown and i < N_BEFORE_TRAINING:
            assert output == shown, commands
        elif shown:
            lines = [without_figures(line) for line in output.splitlines()]
            headings = [part.splitlines()[0] for part in shown.split("\n\n") if "  " in part]
            assert headings and all(without_figures(line) in lines for line in headings), output


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "build").symlink_to(PROGRAM.parent.resolve())
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


@pytest.fixture
def tiny_model_cached(tmp_path, small_bert):
    """Settings under which a tiny random model answers to the name that the page uses."""
    folder, commit = tmp_path / "cache" / f"models--{MODEL.replace('/', '--')}", "0" * 40
    shutil.copytree(small_bert, folder / "snapshots" / commit)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(commit)
    return {"HF_HUB_CACHE": str(folder.parent), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


def test_it_runs_from_a_checkout_with_a_tiny_model(checkout, tiny_model_cached):
    _, *outputs = follow([FROM_CHECKOUT, *STEPS], checkout, tiny_model_cached)
    check_output(STEPS, outputs)
    assert len(list(checkout.glob("runs/tutorial/sweep/runs/*/results.json"))) == 6


@pytest.mark.unsanitized
def test_it_finds_the_corpus_of_an_installed_copy(tmp_path, tiny_model_cached):
    prefix, steps = tmp_path / "the prefix", STEPS[:N_BEFORE_TRAINING]
    install = ["cmake", "--install", PROGRAM.parent, "--prefix", prefix]
    subprocess.run(install, check=True, capture_output=True)
    env = {**tiny_model_cached, "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    check_output(steps, follow([FROM_INSTALLATION, *steps], tmp_path, env)[1:])


@pytest.mark.long
@pytest.mark.unsanitized
def test_it_runs_as_written(checkout):
    _, *outputs = follow([FROM_CHECKOUT, *STEPS], checkout, {})
    print(*outputs, sep="\n-----\n")  # for `pytest -rP`, to renew the page from
    check_output(STEPS, outputs)
    (f1,) = re.findall(r"(?m)^f1 +([\d.]+)$", "".join(outputs))
    assert f1 in outputs[N_BEFORE_TRAINING] and float(f1) > 50
