"""Counts what a training step asks of many threads, or of many ranks, on a host with few cores.

work     a bound on the speed-up, from the work that each thread gets in each parallel region
threads  the same from each thread's CPU time, which includes this host's cache misses and noise
ranks    the messages and bytes that a rank sends in a step, as Open MPI counts them

Example: python3 bench/scaling.py work dev-v1.1.json google-bert/bert-base-uncased 16 64 192
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from sharding import PROGRAM

ON_VIRTUAL_THREADS = {
    "work": ["env", "SPANMIX_PRODUCTS=strassen", str(PROGRAM.with_name("counted_work"))],
    "threads": ["env", f"LD_PRELOAD={PROGRAM.with_name('libvirtual_threads.so')}", str(PROGRAM)],
}


def train(command: list[str], config: Path, *options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        words = [*command, "train", str(config), "-o", f"{folder}/run", *options]
        done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stderr


def milliseconds_by_phase(command: list[str], config: Path, threads: int) -> dict[str, float]:
    log = train(command, config, f"--set=threads={threads}", "--set=steps=2", "--profile")
    rows = re.findall(r"^(\w.*?) +([\d.]+) +[\d.]+$", log, re.MULTILINE)
    return {phase: float(time) for phase, time in rows}


def print_thread_bounds(command: list[str], config: Path, counts: list[int]) -> None:
    columns = [milliseconds_by_phase(command, config, threads) for threads in (1, *counts)]
    print("| ms in a step | 1 thread |", " | ".join(map(str, counts)), "|")
    print("|---|" + "--:|" * len(columns))
    for phase in columns[0]:
        print(f"| {phase} |", " | ".join(f"{column[phase]:.1f}" for column in columns), "|")
    totals = [sum(column.values()) for column in columns]
    print("| speed-up, at most |", " | ".join(f"{totals[0] / each:.1f}" for each in totals), "|")


def sent_by_rank(config: Path, ranks: int, steps: int) -> list[tuple[int, int]]:
    """Bytes and messages over a whole run, without those inside MPI's collectives."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"enable": 2, "enable_output": 3, "filename": f"{folder}/sent"}
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
        for name, value in settings.items():
            launcher += ["--mca", f"pml_monitoring_{name}", str(value)]
        train([*launcher, str(PROGRAM)], config, "--set=threads=1", f"--set=steps={steps}")
        pattern = re.compile(r"^E\t\d+\t\d+\t(\d+) bytes\t(\d+) msgs", re.MULTILINE)
        found = [pattern.findall(Path(f"{folder}/sent.{r}.prof").read_text()) for r in range(ranks)]
    return [(sum(int(b) for b, _ in peers), sum(int(m) for _, m in peers)) for peers in found]


def print_traffic(config: Path, counts: list[int]) -> None:
    print("| Ranks | Messages, most | mean | MB, most | mean |\n|--:|--:|--:|--:|--:|")
    for ranks in counts:
        runs = zip(sent_by_rank(config, ranks, 1), sent_by_rank(config, ranks, 2), strict=True)
        step = [((two[0] - one[0]) / 1e6, two[1] - one[1]) for one, two in runs]
        megabytes, messages = zip(*step, strict=True)
        print(
            f"| {ranks} | {max(messages)} | {statistics.mean(messages):.0f} "
            f"| {max(megabytes):.1f} | {statistics.mean(megabytes):.1f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("of", choices=["work", "threads", "ranks"])
    parser.add_argument("pairs", type=Path, help="SQuAD's format")
    parser.add_argument("model")
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--batch", type=int, default=12)
    arguments = parser.parse_args()
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    model = Path(arguments.model)
    settings = {
        "model": str(model.resolve()) if model.is_dir() else arguments.model,
        "tasks": {"squad": {"kind": "squad", "train": str(arguments.pairs.resolve())}},
        "batch_size": arguments.batch,
    }
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "config.json"
        config.write_text(json.dumps(settings))
        if arguments.of == "ranks":
            print_traffic(config, arguments.counts)
        else:
            print_thread_bounds(ON_VIRTUAL_THREADS[arguments.of], config, arguments.counts)


if __name__ == "__main__":
    main()
