"""Runs the README's commands, with a tiny model in place of MiniLM and without building."""

import shutil

import pytest
from manual import blocks_of, follow
from program import ROOT

(FIRST_COMMANDS, _), ENGLISH_MODEL = blocks_of("README.md")


@pytest.fixture
def built_checkout(checkout):
    for folder in ("scripts", "configs"):
        shutil.copytree(ROOT / folder, checkout / folder)
    with (checkout / "scripts/setup.sh").open("a") as setup:
        setup.write("build() { :; }\n")
    return checkout


def test_the_quickstart_trains_and_resolves(built_checkout, tiny_model_cached):
    quickstart, this_suite = FIRST_COMMANDS.splitlines(keepends=True)
    assert this_suite.startswith("scripts/test ")
    (output,) = follow([(quickstart, "")], built_checkout, tiny_model_cached)
    assert "After training" in output and "== text ==" in output
    assert len(list(built_checkout.glob("runs/quickstart-*/**/results.json"))) == 2
    (pasted,) = follow([(output.splitlines()[-1], "")], built_checkout, tiny_model_cached)
    assert "Bo left" in pasted


def test_the_quickstart_only_explains_itself_when_asked(built_checkout):
    (output,) = follow([("scripts/quickstart --help", "")], built_checkout, {})
    assert output.startswith("usage:") and not (built_checkout / "runs").exists()


def test_the_english_model_is_trained_and_used(built_checkout, resolver):
    """The script takes a config that is there for the sign that the corpora are converted."""
    (built_checkout / "runs/english").mkdir(parents=True)
    shutil.copy(resolver.parents[1] / "config.json", built_checkout / "runs/english")
    follow([ENGLISH_MODEL], built_checkout, {})
    assert "Ann" in (built_checkout / "example.html").read_text(encoding="utf-8")
