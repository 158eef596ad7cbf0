"""Runs the commands of docs/tutorial.md, and holds their output beside what the page shows."""

import os
import re
import subprocess

import pytest
from manual import blocks_of, follow, without_figures
from program import PROGRAM

FROM_CHECKOUT, FROM_INSTALLATION, *STEPS = blocks_of("docs/tutorial.md")
N_BEFORE_TRAINING = next(i for i, (commands, _) in enumerate(STEPS) if "spanmix train" in commands)


def check_output(steps, outputs):
    """Until training the output is exact. From then on only its tables' headings are certain."""
    for i, ((commands, shown), output) in enumerate(zip(steps, outputs, strict=True)):
        if shown and i < N_BEFORE_TRAINING:
            assert output == shown, commands
        elif shown:
            lines = [without_figures(line) for line in output.splitlines()]
            headings = [part.splitlines()[0] for part in shown.split("\n\n") if "  " in part]
            assert headings and all(without_figures(line) in lines for line in headings), output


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
