"""Runs the built program as a user would."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SPANMIX_BUILD", ROOT / "build")) / "spanmix"


def spanmix(*args, status=0, timeout=300, env=None, **options):
    """Run a command, check its exit status, and return the finished process."""
    done = subprocess.run(
        [PROGRAM, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def refusal(*args, **options):
    """Run a command that must refuse its input, and return its one message."""
    return the_message(spanmix(*args, status=2, **options).stderr)


def the_message(stderr):
    messages = [line for line in stderr.splitlines() if line.startswith("spanmix: ")]
    assert len(messages) == 1, stderr
    return messages[0]
