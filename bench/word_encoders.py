#!/usr/bin/env python3
"""Training tokens/s of DrQA and QANet, in spanmix and in PyTorch, at the papers' sizes.

Both sides start from the same weights and make two passes over the same SQuAD windows, of which
the second is timed. PyTorch gets batches grouped by length and prepared beforehand, and the faster
of padded and packed LSTMs. spanmix draws its batches at random, and its time includes reading them.
Run it with nothing else on the machine.

Example:
  SPANMIX_PEER_PYTHON=venv/bin/python bench/word_encoders.py data/open-five-task/squad/train.json
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("SPANMIX_BUILD", ROOT / "build")) / "spanmix"
PEER = ROOT / "tests" / "support" / "word_peer.py"


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def time_spanmix(encoder: str, folder: Path, n_steps: int, n_threads: int) -> tuple[int, float]:
    """The tokens and seconds of the second pass."""
    config = {
        "model": "./model",
        "encoder": encoder,
        "tasks": {"squad": {"kind": "squad", "train": "pairs.json"}},
        "epochs": 2,
        "threads": n_threads,
    }
    (folder / "config.json").write_text(json.dumps(config))
    run(PROGRAM, "train", folder / "config.json", "-o", folder / "run")
    lines = map(json.loads, (folder / "run" / "log.jsonl").read_text().splitlines())
    steps = [line for line in lines if line.get("step", 0) > n_steps]
    return sum(step["tokens"] for step in steps), sum(step["seconds"] for step in steps)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pairs", type=Path, help="SQuAD's training set, or a part of it")
    parser.add_argument(
        "--model",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="an uncased model, for its vocabulary (%(default)s)",
    )
    parser.add_argument("--steps", type=int, default=3, choices=range(1, 21), metavar="1..20")
    parser.add_argument("--threads", type=int, default=1, help="on each side (%(default)s)")
    args = parser.parse_args()
    python = os.environ.get("SPANMIX_PEER_PYTHON", sys.executable)
    vocabulary = Path(run(PROGRAM, "fetch", args.model).strip()) / "vocab.txt"

    print("| encoder | tokens | spanmix, tokens/s | PyTorch, tokens/s | ratio |")
    print("|---|---:|---:|---|---:|")
    for encoder in ("drqa", "qanet"):
        with tempfile.TemporaryDirectory() as folder:
            options = (encoder, vocabulary, args.pairs, folder, args.steps, args.threads)
            peer = json.loads(run(python, PEER, "speed", *options))
            n_tokens, seconds = time_spanmix(encoder, Path(folder), args.steps, args.threads)
        if n_tokens != peer["tokens"]:
            sys.exit(f"spanmix trained on {n_tokens} tokens, but PyTorch on {peer['tokens']}")
        theirs = ", ".join(f"{n_tokens / s:.0f} {name}" for name, s in peer["seconds"].items())
        ratio = min(peer["seconds"].values()) / seconds
        print(f"| {encoder} | {n_tokens} | {n_tokens / seconds:.0f} | {theirs} | {ratio:.2f} |")
    print(f"\n{args.threads} thread(s), PyTorch {peer['torch']}")


if __name__ == "__main__":
    main()
