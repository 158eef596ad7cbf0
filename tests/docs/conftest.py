import shutil

import pytest
from program import PROGRAM, ROOT

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "build").symlink_to(PROGRAM.parent.resolve())
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


@pytest.fixture
def tiny_model_cached(tmp_path, small_bert):
    """Settings under which a tiny random model answers to the name that the pages use."""
    folder, commit = tmp_path / "cache" / f"models--{MODEL.replace('/', '--')}", "0" * 40
    shutil.copytree(small_bert, folder / "snapshots" / commit)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(commit)
    return {"HF_HUB_CACHE": str(folder.parent), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
