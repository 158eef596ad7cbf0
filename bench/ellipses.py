"""How many labelled ellipses `spanmix resolve` finds in their contexts, given as raw text.

An ellipsis is found if a link of its kind starts in its trigger. The antecedents of those are
scored by `spanmix score`. The labels are incomplete, so this says nothing of precision.

Example: python3 bench/ellipses.py data/english/vpe.test.jsonl --model runs/english/model
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from sharding import PROGRAM


def spanmix(*words: str | Path) -> str:
    return subprocess.check_output([PROGRAM, *words], text=True)


def write_lines(path: Path, records: list[Any]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def antecedent(resolved: Any, kind: str, question: Any) -> str | None:
    start, end = question["anaphor"]
    for link in resolved["links"]:
        if link["kind"] == kind and start <= link["anaphor"]["start"] < end:
            return str(link["antecedent"]["text"])
    return None


def measure(pairs: Path, options: list[str], folder: Path) -> dict[str, float]:
    articles = [json.loads(line) for line in pairs.read_bytes().splitlines()]
    cases = [
        (a["kind"], p["context"], q) for a in articles for p in a["paragraphs"] for q in p["qas"]
    ]
    texts = write_lines(folder / "texts.jsonl", [{"id": q["id"], "text": t} for _, t, q in cases])
    resolved = spanmix("resolve", texts, "--kinds=vpe,sluice", "--to=jsonl", *options).split("\n")
    answers, found = [], []
    for (kind, context, question), line in zip(cases, resolved[:-1], strict=True):
        answer = antecedent(json.loads(line), kind, question)
        if answer is not None:
            answers.append({"id": question["id"], "answer": answer})
            paragraph = {"context": context, "qas": [question]}
            found.append({"title": question["id"], "paragraphs": [paragraph]})
    counts = {"ellipses": len(cases), "found": len(found)}
    if not found:
        return {**counts}
    gold = write_lines(folder / "found.jsonl", found)
    scores = spanmix("score", gold, write_lines(folder / "answers.jsonl", answers), "--json")
    return {**counts, "f1_on_those": json.loads(scores)["f1"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="Further options, such as --model, go to `spanmix resolve`.",
    )
    parser.add_argument("pairs", type=Path, help="of kind vpe or sluice, as JSON Lines")
    args, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(args.pairs, options, Path(folder))))


if __name__ == "__main__":
    main()
