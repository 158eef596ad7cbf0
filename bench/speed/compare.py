"""Run spanmix and PyTorch in turn on the same SQuAD windows and cores, and print Markdown tables.

The first round tries every setup. Later rounds repeat each side's fastest, alternating, so that
drift in the machine's speed falls on both.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import contenders
from contenders import CORES, NETNS_CLUSTER, Timing
from workload import Workload, write_workload

MODELS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "base": "google-bert/bert-base-uncased",
}
TIMED_STEPS = {
    "minilm": {"squad": 6, "full": 2, "predict": 16},
    "base": {"squad": 3, "full": 1, "predict": 5},
}
CASES = ("squad", "full", "defaults", "predict", "reproducible", "network")
TUNED = "--padding=grouped --attention=eager"
LINK_RATE = "1gbit"


@dataclass
class Setup:
    side: str  # setups on one side compete in the first round
    name: str
    run: Callable[[], Timing]
    timings: list[Timing] = field(default_factory=list)

    def median(self) -> float:
        return statistics.median(timing.tokens_per_s for timing in self.timings)


def layout(ranks: int) -> str:
    return f"{ranks} x {CORES // ranks}"


def setups_for(case: str, model: Path, work: Workload, scratch: Path, cluster: str) -> list[Setup]:
    ours, peer = partial(contenders.train, model, work), partial(contenders.peer, model, work)
    layouts = sorted({1, CORES})
    if case == "defaults":
        return [
            Setup("defaults", "PyTorch, padded to 384", partial(peer, 1, "--padding=max", False))
        ]
    if case == "predict":
        headed = contenders.add_span_head(model, work, scratch / "headed")
        return [
            Setup("spanmix", f"spanmix {layout(n)}", partial(contenders.predict, headed, work, n))
            for n in layouts
        ] + [
            Setup("peer", f"PyTorch {layout(n)}, batch {size}", partial(peer, n, options))
            for n, size in ((1, 12), (CORES, 12), (CORES, CORES))
            for options in [f"--predict --padding=grouped --batch={size}"]
        ]
    if case == "network":
        return [
            Setup("local spanmix", f"spanmix {layout(2)}, shared memory", partial(ours, 2)),
            Setup("spanmix", f"spanmix {layout(2)}", partial(ours, 2, cluster=cluster)),
            Setup("peer", f"PyTorch {layout(2)}", partial(peer, 2, TUNED, cluster=cluster)),
        ]
    setups = []
    for n in layouts:
        name = f"spanmix {layout(n)}"
        setups.append(Setup(name, name, partial(ours, n)))
        if case == "reproducible":
            setups.append(Setup(f"exact {name}", f"{name}, reproducible", partial(ours, n, True)))
        else:
            setups.append(Setup("peer", f"PyTorch {layout(n)}, tuned", partial(peer, n, TUNED)))
    return setups


def race(setups: list[Setup], rounds: int) -> None:
    for round_number in range(rounds):
        for setup in setups:
            rivals = [other for other in setups if other.side == setup.side]
            if round_number == 0 or setup is max(rivals, key=Setup.median):
                setup.timings.append(setup.run())
                last = setup.timings[-1]
                print(
                    f"{setup.name}: {last.tokens_per_s:.0f} tokens/s", last.report, file=sys.stderr
                )


def flops_per_token(model: Path, lengths: list[int]) -> float:
    """The encoder's matrix products in a forward pass, without any recomputation."""
    config = json.loads((model / "config.json").read_text())
    width, inner = config["hidden_size"], config["intermediate_size"]
    attended = sum(length * length for length in lengths) / sum(lengths)
    return float(config["num_hidden_layers"] * width * (8 * width + 4 * inner + 4 * attended))


def print_rows(label: str, setups: list[Setup], flops: float, peaks: list[float]) -> None:
    for setup in setups:
        rates = [timing.tokens_per_s for timing in setup.timings]
        share = f"{100 * setup.median() * flops / statistics.median(peaks):.0f}" if peaks else ""
        memory = max(timing.peak_bytes for timing in setup.timings) / 2**30
        print(
            f"| {label} | {setup.name} | {setup.median():.0f} | {min(rates):.0f}-{max(rates):.0f} "
            f"| {len(rates)} | {share} | {memory:.2f} |",
            flush=True,
        )


def compare(name: str, args: argparse.Namespace, scratch: Path) -> None:
    model = contenders.fetch(MODELS[name])
    workloads = {
        rows: write_workload(scratch / rows, args.squad, model, rows == "full", steps)
        for rows, steps in TIMED_STEPS[name].items()
    }
    peaks: list[float] = []
    for case in args.cases:
        work = workloads.get(case, workloads["squad"])
        setups = setups_for(case, model, work, scratch, args.cluster)
        setups = [setup for setup in setups if not args.alone or "spanmix" in setup.side]
        race(setups, args.rounds)
        peaks += [t.peak_flops for setup in setups for t in setup.timings if t.peak_flops]
        flops = flops_per_token(model, work.lengths) * (1 if case == "predict" else 3)
        print_rows(f"{name} | {case}", setups, flops, peaks)
    if peaks:
        print(f"{name}: peak {statistics.median(peaks) / 1e9:.1f} GFLOP/s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path, help="SQuAD v1.1 training data")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument(
        "--cases", nargs="+", choices=CASES, default=CASES[:4], help="network needs root"
    )
    parser.add_argument("--alone", action="store_true", help="leave PyTorch out")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--link-rate", default=LINK_RATE, help="of the network case, as tc takes it"
    )
    parser.add_argument("--cluster", default="spanmixbench", help="a name for its namespaces")
    args = parser.parse_args()

    print("| Model | Case | Ranks x threads | Tokens/s | Range | Runs | % of peak | Peak GiB |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    if "network" in args.cases:
        subprocess.run([NETNS_CLUSTER, "up", args.cluster, "2"], check=True)
    try:
        if "network" in args.cases:
            subprocess.run([NETNS_CLUSTER, "rate", args.cluster, args.link_rate], check=True)
        for name in args.models:
            with tempfile.TemporaryDirectory() as scratch:
                compare(name, args, Path(scratch))
    finally:
        if "network" in args.cases:
            subprocess.run([NETNS_CLUSTER, "down", args.cluster], check=True)


if __name__ == "__main__":
    main()
