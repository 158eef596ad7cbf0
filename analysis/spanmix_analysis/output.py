"""The output folder. A list of the files that were written tells them from the user's own."""

import os
import tempfile
from pathlib import Path

from .report import InputError

LIST_NAME = ".spanmix-analysis"


def files_written_to(folder: Path) -> set[str]:
    listing = folder / LIST_NAME
    names = set(listing.read_text(encoding="utf-8").split()) if listing.exists() else set()
    return names & set(os.listdir(folder)) if names else set()


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Replaces an earlier analysis. Each file appears whole, and no other is touched."""
    ours = files_written_to(folder)
    for name in files.keys() - ours:
        if os.path.lexists(folder / name):
            raise InputError(f"{folder / name}: not from an analysis; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    listing = {LIST_NAME: "".join(f"{name}\n" for name in sorted(files)).encode()}
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
        for name, data in (listing | files).items():
            Path(draft, name).write_bytes(data)
        for name in ours - files.keys():
            (folder / name).unlink()
        for name in listing | files:
            Path(draft, name).replace(folder / name)
