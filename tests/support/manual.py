"""Runs the commands that the manual shows."""

import os
import re
import subprocess

from program import ROOT
from runs import MPI_ENV


def section_of(page, heading=None):
    text = (ROOT / page).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def blocks_of(page, heading=None):
    """Each block of commands, with the block of output that follows it directly, if any."""
    pattern = r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"
    return re.findall(pattern, section_of(page, heading))


def follow(blocks, folder, env):
    """Run the blocks in one shell, and return what each printed."""
    script = "printf '\\0'\n".join(commands for commands, _ in blocks)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, **MPI_ENV, "OMPI_MCA_rmaps_base_oversubscribe": "1", **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=1800,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\0")


def without_figures(line):
    return re.sub(r"[-+<]?\d[\d.]*|-{2,}", "#", line).split()
