"""Times `spanmix shard` on copies of a SQuAD file, and prints a Markdown table.

Example: python3 bench/sharding.py train-v1.1.json google-bert/bert-base-uncased 88000 880000
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PROGRAM = Path(os.environ.get("SPANMIX_BUILD", Path(__file__).parents[1] / "build")) / "spanmix"


def copies(squad: Path, n_questions: int) -> Iterator[str]:
    """The file's articles over and over, with new ids, until they hold that many questions."""
    ids = itertools.count(1)
    for article in itertools.cycle(json.loads(squad.read_text())["data"]):
        number = 0
        for paragraph in article["paragraphs"]:
            for question in paragraph["qas"]:
                number = next(ids)
                question["id"] = f"{number:024x}"
        yield json.dumps(article)
        if number >= n_questions:
            return


def write_pairs(path: Path, articles: Iterator[str]) -> None:
    with path.open("w") as file:
        if path.suffix == ".jsonl":
            file.writelines(article + "\n" for article in articles)
        else:
            file.write('{"data": [' + next(articles))
            file.writelines("," + article for article in articles)
            file.write("]}")


def measure(pairs: Path, model: str, folder: Path) -> str:
    started = time.monotonic()
    process = subprocess.Popen([PROGRAM, "shard", pairs, "--model", model, "-o", folder])
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if status != 0:
        raise SystemExit("sharding failed")
    stored = sum(path.stat().st_size for path in folder.iterdir())
    return (
        f"{pairs.stat().st_size >> 20} | {stored >> 20} | {seconds:.1f} | "
        f"{usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss >> 10}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path)
    parser.add_argument("model")
    parser.add_argument("sizes", nargs="+", type=int, help="numbers of questions")
    parser.add_argument("--format", choices=["json", "jsonl"], default="jsonl")
    arguments = parser.parse_args()
    print("| Questions | Format | Pairs, MiB | Shards, MiB | Seconds | CPU seconds | Peak MiB |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            pairs = Path(scratch, f"pairs.{arguments.format}")
            write_pairs(pairs, copies(arguments.squad, size))
            figures = measure(pairs, arguments.model, Path(scratch, "shards"))
        print(f"| {size:,} | `.{arguments.format}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
