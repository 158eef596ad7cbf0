"""Times `spanmix train` from launch to its first step, on two ranks and shards that already exist.

The corpus is copies of a SQuAD file. Prints a Markdown table, with each rank's peak memory.

Example: python3 bench/startup.py train-v1.1.json dev-v1.1.json MODEL 3000 3000000
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from sharding import PROGRAM, copies, write_pairs

RANKS = 2
STOPPED = 75


def peak_mib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


def whole_lines(log: Path) -> list[str]:
    return log.read_text().split("\n")[:-1] if log.exists() else []


def measure(config: Path, run: Path) -> str:
    """Starts or resumes the run, and stops it with a checkpoint once it has logged a step."""
    log = run / "log.jsonl"
    n_lines = len(whole_lines(log))
    note_pid = ["sh", "-c", 'echo $$ > "$0.$OMPI_COMM_WORLD_RANK" && exec "$@"', str(run)]
    train = [str(word) for word in (PROGRAM, "train", config, "-o", run)]
    started = time.monotonic()
    with subprocess.Popen(
        ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(RANKS), *note_pid, *train]
    ) as launcher:
        while len(lines := whole_lines(log)) <= n_lines:
            if launcher.poll() is not None:
                raise SystemExit("training ended before its first step")
            time.sleep(0.01)
        seconds = time.monotonic() - started - json.loads(lines[n_lines])["seconds"]
        pids = [int(Path(f"{run}.{rank}").read_text()) for rank in range(RANKS)]
        peaks = " | ".join(str(peak_mib(pid)) for pid in pids)
        os.kill(pids[0], signal.SIGUSR1)
    if launcher.returncode != STOPPED:
        raise SystemExit("training failed")
    return f"{seconds:.1f} | {peaks}"


def shard(pairs: Path, model: str, folder: Path) -> str:
    subprocess.run([PROGRAM, "shard", pairs, "--model", model, "-o", folder], check=True)
    return str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("dev", type=Path)
    parser.add_argument("model", help="a folder or a hub id")
    parser.add_argument("sizes", nargs="+", type=int, help="numbers of training questions")
    arguments = parser.parse_args()
    model = os.path.abspath(arguments.model) if os.path.isdir(arguments.model) else arguments.model
    print("| Questions | Shards, MiB | Start | Seconds | Rank 0, peak MiB | Rank 1, peak MiB |")
    print("|--:|--:|---|--:|--:|--:|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            pairs, config = Path(scratch, "pairs.jsonl"), Path(scratch, "config.json")
            write_pairs(pairs, copies(arguments.train, size))
            task = {
                "kind": "squad",
                "train": shard(pairs, model, Path(scratch, "train")),
                "dev": shard(arguments.dev, model, Path(scratch, "dev")),
            }
            pairs.unlink()
            config.write_text(json.dumps({"model": model, "tasks": {"squad": task}}))
            stored = sum(path.stat().st_size for path in Path(task["train"]).iterdir()) >> 20
            for start in ("fresh", "resumed"):
                figures = measure(config, Path(scratch, "run"))
                print(f"| {size:,} | {stored} | {start} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
