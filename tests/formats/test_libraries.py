"""Stored files, where the habits of HDF5 and cJSON could spoil them."""

import fcntl
import json
import os
import shutil

import h5py
import pytest
from program import ROOT, refusal, spanmix
from runs import checkpoints_of, train, write_config
from sweeps import write_experiment


@pytest.fixture
def shards(tmp_path):
    return shutil.copytree(ROOT / "tests/formats/samples/shards-v1", tmp_path / "shards")


@pytest.mark.parametrize("locking", ["TRUE", "BEST_EFFORT"])
def test_shards_are_read_without_locks_whatever_the_site_sets(shards, locking):
    with (shards / "manifest.h5").open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        done = spanmix("inspect", shards, "--json", env={"HDF5_USE_FILE_LOCKING": locking})
    assert json.loads(done.stdout)["questions"] == 2


def test_a_fraction_is_not_cut_to_an_integer(shards):
    with h5py.File(shards / "manifest.h5", "r+") as file:
        file.attrs["format_version"] = 1.5
    assert 'cannot read "format_version"' in refusal("inspect", shards)


def test_a_run_resumes_though_its_models_path_is_not_utf8(tmp_path, small_bert):
    folder, run = tmp_path / os.fsdecode(b"caf\xe9"), tmp_path / "run"
    shutil.copytree(small_bert, folder / "model")
    config = write_config(folder, "model", ["vpe"], steps=2, batch_size=2, checkpoint_every=1)
    train(config, run)
    model = json.loads((run / "config.json").read_text(encoding="utf-8"))["model"]
    assert model.endswith("caf\ufffd/model") and checkpoints_of(run)
    (run / "results.json").unlink()
    assert "resuming after step 2" in train(config, run).stderr


def test_a_sweep_refuses_a_path_that_its_requests_cannot_hold(tmp_path, small_bert):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    shutil.copytree(small_bert, folder / "model")
    experiment = write_experiment(folder, "model", ["vpe"])
    assert "must be UTF-8" in refusal("sweep", experiment, "-o", tmp_path / "sweep")
