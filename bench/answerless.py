"""Time to a dev F1 on long documents, keeping all answerless windows or a share of them.

Trains MiniLM-L6 on VP ellipsis with whole documents as contexts, and prints the seeds' mean dev
F1 at evenly spaced steps, beside the time spent on them.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("SPANMIX_BUILD", ROOT / "build")) / "spanmix"

CONFIG = {
    "model": "sentence-transformers/all-MiniLM-L6-v2",
    "tasks": {"vpe": {"kind": "vpe", "train": "train.json", "dev": "dev.json"}},
    "batch_size": 8,
    "checkpoint_every": 0,
    "learning_rate": 2e-4,
    "warmup": 0.1,
    "max_length": 192,
    "window_step": 128,
    "max_question": 48,
}


def learning_curve(
    folder: Path, share: str, seed: int, args: argparse.Namespace
) -> list[tuple[float, float]]:
    """Dev F1 and the seconds of training so far, at each evaluation."""
    run = folder / f"{share}-{seed}"
    settings = [f"--set=answerless_windows={share}", f"--set=seed={seed}"]
    settings += [f"--set=steps={args.steps}", f"--set=eval_every={args.eval_every}"]
    subprocess.run(
        [PROGRAM, "train", folder / "config.json", "-o", run, *settings],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    seconds, points = 0.0, {}
    for line in map(json.loads, (run / "log.jsonl").read_text().splitlines()):
        if "evaluation" in line:
            points[line["after_step"]] = (line["scores"]["vpe"]["dev"]["f1"], seconds)
        else:
            seconds += line["seconds"]
    return list(points.values())


def cell(points: tuple[tuple[float, float], ...]) -> str:
    scores, seconds = zip(*points, strict=True)
    spread = f"{min(scores):.0f}-{max(scores):.0f}"
    return f"{statistics.mean(scores):.1f} ({spread}) at {statistics.mean(seconds):.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds gum and litbank")
    parser.add_argument("--shares", nargs="+", default=["keep", "0.1"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--eval-every", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "config.json").write_text(json.dumps(CONFIG))
        for split in ("train", "dev"):
            labels = [PROGRAM, "convert", "open-ellipsis", str(ROOT / "share/open-ellipsis.tsv")]
            texts = [f"--text={args.corpora / name}" for name in ("gum/dep", "litbank/conll")]
            options = ["--kind=vpe", "--context=document", f"--split={split}"]
            command = [*map(str, labels), *texts, *options, f"--output={folder / split}.json"]
            subprocess.run(command, check=True)
        for share in args.shares:
            curves = [learning_curve(folder, share, seed, args) for seed in args.seeds]
            cells = map(cell, zip(*curves, strict=True))
            print(f"| {share} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
