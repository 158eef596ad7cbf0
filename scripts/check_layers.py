"""Checks that each folder of src includes only those before it, and only src/mpi sees mpi.h.

python3 scripts/check_layers.py SRC
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["base", "kernels", "data", "model", "eval", "train", "experiment", "mpi", "cli"]
INCLUDE = re.compile(r'\s*#\s*include\s*(?:["<]([^">]+)[">])?')


def includes_of(file: Path) -> Iterator[tuple[int, str | None]]:
    """Each include's line and name. One that goes through a macro has no name."""
    for number, line in enumerate(file.read_text(errors="replace").split("\n"), 1):
        if found := INCLUDE.match(line):
            yield number, found[1]


def find(name: str, includer: Path, src: Path) -> Path | None:
    """None for a library's header."""
    places = (includer.parent / name, src / name)
    return next((place.resolve() for place in places if place.is_file()), None)


def leads_to_mpi(name: str, includer: Path, src: Path, seen: set[Path]) -> bool:
    header = find(name, includer, src)
    if not header:
        return Path(name).name == "mpi.h"
    if header in seen:
        return False
    seen.add(header)
    return any(inner and leads_to_mpi(inner, header, src, seen) for _, inner in includes_of(header))


def folder_of(file: Path, src: Path) -> str | None:
    return file.relative_to(src).parts[0] if file.is_relative_to(src) else None


def fault_of(name: str | None, file: Path, layer: str, src: Path) -> str | None:
    if not name:
        return "an include must name its file"
    header = find(name, file, src)
    if header and folder_of(header, src) not in LAYERS[: LAYERS.index(layer) + 1]:
        return f"{name} is neither in src/{layer} nor in a folder before it"
    if layer != "mpi" and leads_to_mpi(name, file, src, set()):
        return f"{name} brings MPI into src/{layer}"
    return None


def faults_in(src: Path) -> Iterator[str]:
    files = sorted(src.rglob("*.[ch]"))
    if not files:
        yield f"{src}: no C files"
    for file in files:
        place, layer = file.relative_to(src.parent), folder_of(file, src)
        if layer not in LAYERS:
            yield f"{place}: its folder has no place in the order {', '.join(LAYERS)}"
            continue
        for number, name in includes_of(file):
            if fault := fault_of(name, file, layer, src):
                yield f"{place}:{number}: {fault}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(faults_in(Path(sys.argv[1]).resolve())) or None)
