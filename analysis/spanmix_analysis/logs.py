"""A run's log.jsonl, which may still be growing."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .report import InputError, Section, plain

MAX_STRETCHES = 25


@dataclass
class Stretch:
    """Consecutive updates, taken together to smooth a curve."""

    first: int
    last: int
    loss: float
    windows: Counter[str]  # drawn from each task


@dataclass
class Log:
    stretches: list[Stretch] = field(default_factory=list)
    dev_scores: dict[int, float] = field(default_factory=dict)  # periodic ones, by update
    final_dev_score: dict[int, float] = field(default_factory=dict)  # on the whole split

    @property
    def losses(self) -> dict[float, float]:
        return {(stretch.first + stretch.last) / 2: stretch.loss for stretch in self.stretches}


def gather(steps: list[Stretch]) -> list[Stretch]:
    size = -(-len(steps) // MAX_STRETCHES) or 1
    groups = (steps[start : start + size] for start in range(0, len(steps), size))
    return [
        Stretch(
            group[0].first,
            group[-1].last,
            sum(step.loss for step in group) / len(group),
            sum((step.windows for step in group), Counter()),
        )
        for group in groups
    ]


def read_log(run: Path, section: Section) -> Log:
    """Empty for a run that has not begun."""
    path, log, steps = run / "log.jsonl", Log(), []
    for number, text in enumerate(path.read_bytes().splitlines(True) if path.exists() else [], 1):
        try:
            line = json.loads(text) if text.strip() else {}
            if "step" in line:
                windows = Counter({plain(task): int(n) for task, n in line["mixture"].items()})
                steps.append(Stretch(line["step"], line["step"], float(line["loss"]), windows))
            elif section.metric in (
                dev := line.get("scores", {}).get(section.target, {}).get("dev", {})
            ):
                scores = log.final_dev_score if line["evaluation"] == "final" else log.dev_scores
                scores[line["after_step"]] = dev[section.metric]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if text.endswith(b"\n"):  # or else the run is still writing it
                raise InputError(f"{path}:{number}: not a line of a run's log") from error
    log.stretches = gather(steps)
    return log
