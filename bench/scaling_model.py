"""A cost model of a training step on many ranks, each with its own link. It measures nothing.

A rank computes for as long as its heaviest share of the batch takes. Weights arrive layer by layer
during the forward pass and gradients leave during the backward pass, so each pass takes the longer
of its arithmetic and its traffic, plus one layer's worth of the shorter. Sending and receiving
take processor time too, which counts as arithmetic.
"""

import argparse
import heapq
import math
import random
import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    width: int
    layers: int

    def forward_flops(self, length: int) -> int:
        return self.layers * self.width * length * (24 * self.width + 4 * length)

    @property
    def layer_bytes(self) -> int:
        return 4 * self.layers * 12 * self.width**2


MODELS = {"base": Model(768, 12), "minilm": Model(384, 6)}
VOCABULARY = 30522
PAYLOAD_SHARE = 0.95  # of Ethernet's rate, under TCP
MESSAGE_S = 10e-6  # assumed; a rank sends each other rank two messages a layer
HALF_RATE_TOKENS = 20  # products with about this many rows run at half the rate
TCP_BYTES_PER_S = 1e9  # assumed: what a core sends, or receives, when it does nothing else


def squad_lengths(count: int, rng: random.Random) -> list[int]:
    """A log-normal stand-in, with about SQuAD's mean and spread."""
    return [min(384, round(rng.lognormvariate(math.log(150), 0.36))) for _ in range(count)]


def heaviest_share(model: Model, lengths: list[int], ranks: int) -> tuple[int, int]:
    """The forward operations and tokens of the busiest rank."""
    loads = [(0, 0)] * ranks
    for length in sorted(lengths, reverse=True):
        flops, tokens = loads[0]
        heapq.heapreplace(loads, (flops + model.forward_flops(length), tokens + length))
    return max(loads)


def step_seconds(model: Model, lengths: list[int], ranks: int, gflops: float, gbit: float) -> float:
    flops, tokens = heaviest_share(model, lengths, ranks)
    forward = flops * (1 + HALF_RATE_TOKENS / tokens) / (gflops * 1e9)
    seconds_per_byte = (ranks - 1) / ranks * 8 / (gbit * 1e9 * PAYLOAD_SHARE)
    traffic = model.layer_bytes * seconds_per_byte + model.layers * (ranks - 1) * MESSAGE_S
    words = min(VOCABULARY, 4 * sum(lengths) ** 0.7)  # Heaps' law
    copying = 2 * model.layer_bytes * (ranks - 1) / ranks / TCP_BYTES_PER_S
    busy = (forward + copying, 2 * forward + copying)
    passes = sum(max(t, traffic) + min(t, traffic) / model.layers for t in busy)
    return float(passes + 2 * words * 4 * model.width * seconds_per_byte)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="base")
    parser.add_argument("--gflops", type=float, required=True, help="of one rank, from --profile")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4, 8, 16, 64, 256])
    parser.add_argument("--batches", type=int, nargs="+", default=[12, 96, 768])
    parser.add_argument("--gbit", type=float, nargs="+", default=[1, 10, 100])
    args = parser.parse_args()
    model = MODELS[args.model]

    print(f"| Batch | Gbit/s | {' | '.join(map(str, args.ranks))} |")
    print("|--:" * (2 + len(args.ranks)) + "|")
    for batch in args.batches:
        rng = random.Random(0)
        steps = [squad_lengths(batch, rng) for _ in range(50)]
        for gbit in args.gbit:
            seconds = [
                statistics.mean(step_seconds(model, step, n, args.gflops, gbit) for step in steps)
                for n in (1, *args.ranks)
            ]
            speed_ups = " | ".join(f"{seconds[0] / each:.2f}" for each in seconds[1:])
            print(f"| {batch} | {gbit:g} | {speed_ups} |")


if __name__ == "__main__":
    main()
