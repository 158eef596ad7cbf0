"""Pairs of format 1, written by an earlier build from model-written text. Never rewrite them."""

import json

import pytest
from conversion import convert, texts
from program import ROOT, refusal, spanmix
from runs import write_config

SAMPLES = ROOT / "tests/formats/samples/pairs-v1"
FIRST_ASKED = {
    "squad.json": ("What did Zoë buy?", ["a red bike"]),
    "sluice.json": ("Nobody knows <ref> why </ref>.", ["Ann left"]),
    "vpe.json": ("Bo <ref> did </ref> too.", ["made tea"]),
    "coref.json": ("<ref> Zoë </ref> bought a red bike last week.", ["Zoë"]),
    "bridging.json": ("The chain of what?", ["a red bike"]),
    "tagged.jsonl": ("<ref> She </ref> sings", ["Zoë"]),
}


def stored_articles(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return json.loads(text)["data"]
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("name", FIRST_ASKED)
def test_every_stored_field_is_read(tmp_path, name):
    done = convert(tmp_path, "squad", SAMPLES / name)
    assert done.articles == stored_articles(SAMPLES / name)
    assert (done.questions[0]["question"], texts(done.questions[0])) == FIRST_ASKED[name]


def test_the_samples_are_of_every_kind():
    kinds = spanmix("inspect", *(SAMPLES / name for name in FIRST_ASKED), "--json").stdout
    assert [entry["kind"] for entry in json.loads(kinds)] == [
        *(name.removesuffix(".json") for name in list(FIRST_ASKED)[:5]),
        "coref",
    ]


@pytest.mark.parametrize("name", ["vpe.json", "tagged.jsonl"])
def test_every_command_refuses_a_newer_version(small_bert, tmp_path, name):
    text = (SAMPLES / name).read_bytes().replace(b'"spanmix_format":1', b'"spanmix_format":2', 1)
    (tmp_path / name).write_bytes(text)
    (tmp_path / "answers.json").write_text("{}")
    config = write_config(tmp_path, small_bert, {"t": {"kind": "vpe", "train": name}})
    for command in (
        ["convert", "squad", name, "-o", "out.json"],
        ["shard", name, "--model", small_bert, "-o", "out"],
        ["inspect", name],
        ["predict", name, "--baseline", "trivial", "-o", "out.json"],
        ["score", name, "answers.json"],
        ["report", name, "answers.json", "answers.json"],
        ["train", config, "-o", "run"],
    ):
        message = refusal(*command, cwd=tmp_path)
        assert f"{name}:" in message and "version 2 is newer than this spanmix" in message
    assert not list(tmp_path.glob("out*"))
