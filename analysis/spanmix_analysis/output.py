"""The output folder. The digests of what was written tell it from the user's own work."""

import hashlib
import os
import tempfile
from pathlib import Path

from .report import InputError

LIST_NAME = ".spanmix-analysis"


def entry(name: str, data: bytes) -> bytes:
    return os.fsencode(f"{hashlib.sha256(data).hexdigest()}  {name}\n")


def files_written_to(folder: Path) -> set[str]:
    """Those that have not been edited since."""
    listing = folder / LIST_NAME
    entries = listing.read_bytes().splitlines(True) if listing.exists() else []
    paths = (folder / Path(os.fsdecode(line.partition(b"  ")[2][:-1])).name for line in entries)
    return {p.name for p in paths if p.is_file() and entry(p.name, p.read_bytes()) in entries}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Replaces an earlier analysis. Each file appears whole, and no other is touched."""
    ours = files_written_to(folder)
    for name in files.keys() - ours:
        if os.path.lexists(folder / name):
            raise InputError(f"{folder / name}: edited or not from an analysis; move it away")
    folder.mkdir(parents=True, exist_ok=True)
    listing = {LIST_NAME: b"".join(entry(name, files[name]) for name in sorted(files))}
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
        for name, data in (listing | files).items():
            Path(draft, name).write_bytes(data)
        for name in ours - files.keys():
            (folder / name).unlink()
        for name in listing | files:
            Path(draft, name).replace(folder / name)
