"""Time to a dev F1 on long documents, keeping all answerless windows or a share of them.

Trains MiniLM-L6 on VP ellipsis with whole documents as contexts, for the same number of steps
under each share, and prints dev F1 against the time spent on steps.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("SPANMIX_BUILD", ROOT / "build")) / "spanmix"

CONFIG = {
    "model": "sentence-transformers/all-MiniLM-L6-v2",
    "tasks": {"vpe": {"kind": "vpe", "train": "train.json", "dev": "dev.json"}},
    "steps": 200,
    "eval_every": 40,
    "learning_rate": 2e-4,
    "warmup": 0.1,
    "max_length": 192,
    "window_step": 128,
    "max_question": 48,
}


def learning_curve(folder: Path, share: str) -> list[str]:
    run = folder / share
    setting = f"--set=answerless_windows={share}"
    subprocess.run(
        [PROGRAM, "train", folder / "config.json", "-o", run, setting],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    seconds, points = 0.0, []
    for line in map(json.loads, (run / "log.jsonl").read_text().splitlines()):
        seconds += line.get("seconds", 0)
        if "evaluation" in line:
            points.append(f"{line['scores']['vpe']['dev']['f1']:.1f} at {seconds:.0f} s")
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds gum and litbank")
    parser.add_argument("--shares", nargs="+", default=["keep", "0.2"])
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
            print(f"| {share} | {' | '.join(learning_curve(folder, share))} |", flush=True)


if __name__ == "__main__":
    main()
