"""Shards of format 1, written by an earlier build from tagged.jsonl. Never rewrite them."""

import json
import shutil

import h5py
import pytest
from program import ROOT, refusal, spanmix
from runs import write_config

SHARDS = ROOT / "tests/formats/samples/shards-v1"
PAIRS = ROOT / "tests/formats/samples/pairs-v1/tagged.jsonl"


def inspect(*args):
    return json.loads(spanmix("inspect", SHARDS, "--json", *args).stdout)


def test_the_sample_opens_whole():
    summary = inspect("--train", PAIRS)
    assert (summary["kind"], summary["questions"], summary["windows"]["tokens"]) == ("coref", 2, 39)
    assert summary["decoder_ceiling"]["conll"] == 100
    assert summary["overlap"][str(PAIRS)]["text_percent"] == 100
    (window,) = inspect("--example", "cat:10-20")["windows"]
    assert " ".join(window["tokens"]) == (
        "[CLS] cat ##s lick < ref > them ##selves < / ref > [SEP] cat ##s lick them ##selves [SEP]"
    )
    assert (window["gold"], window["start"], window["end"]) == ([[14, 15]], 0, 20)


def contents(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        arrays = {n: file[n][:].tolist() for n in names if isinstance(file[n], h5py.Dataset)}
        return {**file.attrs, **arrays}


def test_new_shards_of_this_version_hold_the_same_values(tmp_path):
    """Otherwise hashes or tag numbers have changed their meaning, which needs a new version."""
    (tmp_path / "vocab.txt").write_bytes(bytes(contents(SHARDS / "manifest.h5")["vocabulary"]))
    spanmix("shard", PAIRS, "--model", tmp_path, "-o", tmp_path / "new")
    for name in ("manifest.h5", "shard-00000.h5"):
        assert contents(tmp_path / "new" / name) == contents(SHARDS / name)


def make_newer(folder, name):
    with h5py.File(folder / name, "r+") as file:
        file.attrs.modify("format_version", 2)
    return f"{name}: format version 2 is newer than this spanmix"


def test_one_newer_shard_is_refused(tmp_path):
    folder = shutil.copytree(SHARDS, tmp_path / "shards")
    assert make_newer(folder, "shard-00000.h5") in refusal("inspect", folder)


@pytest.mark.parametrize(
    "command",
    ["inspect shards", "predict shards --model model -o out.json", "train config.json -o run"],
)
def test_every_command_refuses_a_newer_version(small_bert, tmp_path, command):
    cause = make_newer(shutil.copytree(SHARDS, tmp_path / "shards"), "manifest.h5")
    (tmp_path / "model").symlink_to(ROOT / "tests/fixtures/tiny-bert")  # it has a span head
    write_config(tmp_path, small_bert, {"t": {"kind": "coref", "train": "shards"}})
    assert cause in refusal(*command.split(), cwd=tmp_path)


@pytest.mark.parametrize("name", ["manifest.h5", "shard-00000.h5"])
def test_newer_shards_are_not_replaced(small_bert, tmp_path, name):
    folder = shutil.copytree(SHARDS, tmp_path / "shards")
    cause, before = make_newer(folder, name), (folder / name).read_bytes()
    assert cause in refusal("shard", PAIRS, "--model", small_bert, "-o", folder)
    assert (folder / name).read_bytes() == before
