import itertools
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from fcntl import LOCK_EX, flock

import h5py
import pytest
import tokenizer_reference as reference
from program import ROOT, refusal, spanmix
from tiny_pairs import article, letter_model, question, write_pairs

CONTEXT = "  😀 Zoë\r\nsaw it."


@pytest.fixture
def model(tmp_path):
    return letter_model(tmp_path / "model")


@pytest.fixture
def pairs(tmp_path):
    return write_pairs(tmp_path / "pairs.json", article(CONTEXT, question("q1", CONTEXT, "saw")))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def sharded(folder, column):
    """A list for each context."""
    with h5py.File(folder / "shard-00000.h5") as shard:
        values, ends = shard["pieces"][column][:].tolist(), shard["contexts/piece_end"][:].tolist()
    return [values[start:end] for start, end in itertools.pairwise([0, *ends])]


@pytest.mark.parametrize("case", ["uncased", "cased"])
@pytest.mark.parametrize("texts", ["real", "characters"])
def test_ids_and_offsets_equal_hugging_faces(request, tmp_path, texts, case):
    contexts, vocabulary = (
        reference.real_text(request.getfixturevalue("data"), case)
        if texts == "real"
        else reference.every_character()
    )
    (tmp_path / "vocab.txt").write_text(vocabulary)
    config = {"do_lower_case": case == "uncased"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    pairs = write_pairs(tmp_path / "contexts.json", *map(article, contexts))
    folder = tmp_path / "shards"
    spanmix("shard", pairs, "--model", tmp_path, "-o", folder)

    tokenizer = reference.hugging_face(tmp_path / "vocab.txt", case).compile()
    for context, ids in zip(contexts, sharded(folder, "id"), strict=True):
        assert ids == tokenizer.encode(context).ids, ascii(context)
    edges = zip(sharded(folder, "start_char"), sharded(folder, "end_char"), strict=True)
    offsets = [list(zip(starts, ends, strict=True)) for starts, ends in edges]
    digests = json.loads((ROOT / "tests/support/tokenizer_digests.json").read_text())
    assert reference.digest(offsets) == digests[f"{texts} {case}"]


def test_the_documented_h5py_example_runs(pairs, model, tmp_path):
    spanmix("shard", pairs, "--model", model, "-o", tmp_path / "train.shards")
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/formats.md").read_text(), re.DOTALL)[1]
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, encoding="utf-8")
    assert output.splitlines() == ["s ##a ##w"]


def test_the_docs_name_every_array_and_attribute(pairs, model, tmp_path):
    spanmix("shard", pairs, "--model", model, "-o", tmp_path / "shards")
    page = (ROOT / "docs/formats.md").read_text()
    for path in (tmp_path / "shards").iterdir():
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            arrays = [n for n in names if isinstance(file[n], h5py.Dataset) and "crc32/" not in n]
            assert [name for name in [*arrays, *file.attrs] if f"`{name}`" not in page] == []


def test_bytes_depend_on_neither_folder_nor_file_name(pairs, model, tmp_path):
    odd = tmp_path / "a b" / "-é%s*"
    spanmix("shard", pairs, "--model", model, "-o", tmp_path / "first")
    spanmix("shard", pairs.rename(tmp_path / "other.json"), "--model", model, "-o", f"{odd}/")
    assert contents(odd) == contents(tmp_path / "first")


def test_shards_are_replaced_even_when_damaged_or_behind_a_link(pairs, model, tmp_path):
    folder, link = tmp_path / "shards", tmp_path / "link"
    spanmix("shard", pairs, "--model", model, "-o", folder)
    whole = contents(folder)
    (folder / "manifest.h5").write_bytes(b"")
    link.symlink_to(folder)
    spanmix("shard", pairs, "--model", model, "-o", link)
    assert link.is_symlink()
    assert contents(folder) == whole


@pytest.mark.parametrize("name", ["notes.txt", "shard-00000.h5"])
def test_a_folder_that_is_not_ours_is_kept(pairs, model, tmp_path, name):
    folder = tmp_path / "theirs"
    folder.mkdir()
    h5py.File(folder / name, "w").close()
    before = contents(folder)
    assert "choose a new folder" in refusal("shard", pairs, "--model", model, "-o", folder)
    assert contents(folder) == before


def test_shards_beside_a_users_file_are_kept(pairs, model, tmp_path):
    folder = tmp_path / "shards"
    spanmix("shard", pairs, "--model", model, "-o", folder)
    inside = shutil.copy(pairs, folder)
    assert "holds 'pairs.json'" in refusal("shard", inside, "--model", model, "-o", folder)
    assert "not a folder" in refusal("shard", pairs, "--model", model, "-o", pairs)


def test_a_failure_keeps_the_old_shards_and_leaves_no_draft(pairs, model, tmp_path):
    folder = tmp_path / "out" / "shards"
    spanmix("shard", pairs, "--model", model, "-o", folder)
    before = contents(folder)

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    done = spanmix("shard", pairs, "--model", model, "-o", folder, status=1, preexec_fn=fill_disk)
    assert "cannot write" in done.stderr
    write_pairs(pairs, article(CONTEXT.strip(), question("shifted", CONTEXT, "saw")))
    assert "shifted" in refusal("shard", pairs, "--model", model, "-o", folder)
    assert contents(folder) == before
    assert os.listdir(folder.parent) == ["shards"]


def test_shards_are_read_without_locks_or_writes(pairs, model, tmp_path):
    folder = tmp_path / "shards"
    spanmix("shard", pairs, "--model", model, "-o", folder)
    times = [path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]]
    for path in folder.iterdir():
        path.chmod(0o444)
    folder.chmod(0o555)
    with open(folder / "shard-00000.h5") as shard:
        flock(shard, LOCK_EX)  # HDF5's own lock would now fail
        assert json.loads(spanmix("inspect", folder, "--json").stdout)["questions"] == 1
    assert [path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]] == times
    folder.chmod(0o755)


def test_bad_usage(pairs, model, tmp_path):
    out = ["-o", tmp_path / "shards"]
    assert "--model is required" in refusal("shard", pairs, *out)
    assert "absent.json: No such file" in refusal("shard", "absent.json", "--model", model, *out)
    assert "not a regular file" in refusal("shard", tmp_path, "--model", model, *out)
    assert "--shard-size" in refusal("shard", pairs, "--model", model, "--shard-size", "0", *out)
    assert not (tmp_path / "shards").exists()
