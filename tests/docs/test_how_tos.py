"""Runs the commands of the manual's how-tos, with tiny models."""

import json
import os
import shutil

import pytest
from manual import blocks_of, follow, without_figures
from program import PROGRAM, ROOT
from resolving import LINKS, TEXT, links_of, records
from runs import write_config


@pytest.fixture
def env(tiny_model_cached):
    return {**tiny_model_cached, "PATH": f"{PROGRAM.parent.resolve()}:{os.environ['PATH']}"}


def test_resolving_a_folder(tmp_path, env, resolver):
    shutil.copytree(resolver, tmp_path / "runs/english/model")
    (tmp_path / "my-texts/more").mkdir(parents=True)
    for name in ("a.txt", "more/b.txt"):
        (tmp_path / "my-texts" / name).write_text(TEXT)
    follow(blocks_of("docs/predicting.md", "How to resolve a folder of texts"), tmp_path, env)
    found = records((tmp_path / "my-texts.jsonl").read_text())
    assert [(record["id"], links_of(record)) for record in found] == [
        ("a", LINKS),
        ("more/b", LINKS),
    ]
    assert "more/b" in (tmp_path / "my-texts.html").read_text(encoding="utf-8")


def test_training_on_your_own_annotations(tmp_path, env):
    (tmp_path / "annotations").mkdir()
    for name in ("coref-train.txt", "bridging-dev.txt", "vpe-dev.txt"):
        shutil.copy(ROOT / "examples/sample/source" / name, tmp_path / "annotations")
    blocks = blocks_of("docs/data.md", "How to train on your own annotations")
    _, output, with_ellipses = follow(blocks, tmp_path, env)
    results = json.loads((tmp_path / "mine/run/results.json").read_text())
    assert {"conll", "bridging_f1"} <= set(results["mine"]["test"])
    assert json.loads(output.splitlines()[-1])["text"].startswith("Maria bought")
    assert json.loads(with_ellipses.splitlines()[-1])["text"].startswith("Ann left")


def test_a_small_corpus_is_cross_validated(checkout, env):
    set_up, _, *steps = blocks_of("docs/tutorial.md")
    heading = "How to get a trustworthy result from a small corpus"
    ((commands, _),) = blocks_of("docs/experiments.md", heading)
    shorter = commands.replace("sweep small.json", "sweep small.json --set steps=2 --set seeds=[1]")
    follow([set_up, *steps[:2], (shorter, "")], checkout, env)
    folder = checkout / "runs/tutorial"
    report = json.loads((folder / "small/report.json").read_text())
    assert (report["folds"], report["missing"], report["sections"][0]["questions"]) == (5, [], 90)
    assert (folder / "changes.csv").read_text().startswith("target,training,change,")


def test_sizing_a_job(tmp_path, env, small_bert):
    """tests/cluster submits such jobs."""
    write_config(tmp_path, small_bert)
    dry_run, (submission, _) = blocks_of("docs/clusters.md", "How to size a Slurm job")
    (tmp_path / "jobs").symlink_to(ROOT / "jobs")  # the page's commands run in a checkout
    (output,) = follow([dry_run], tmp_path, env | {"SPANMIX_JOBS": str(tmp_path / "jobs")})
    lines = [without_figures(line) for line in output.splitlines()]
    assert without_figures(dry_run[1].splitlines()[0]) in lines
    shown = [word for word in without_figures(submission) if word != "\\" and "time" not in word]
    assert shown in lines
