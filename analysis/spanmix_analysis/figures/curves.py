"""What the logs tell: loss and dev scores over the updates, and the mixture that was drawn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..logs import Stretch, read_log
from ..report import Arm, Report, Section, plain
from .style import INK, PALETTE, add_legend, arm_colours, metric_name, new_figure, wrap

MAX_ARMS = 6


def label_updates(axes: Axes, label: str = "update") -> None:
    axes.set_xlabel(label)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def draw_seeds(axes: Axes, curves: Sequence[Mapping[Any, float]], colour: str, marker: str) -> None:
    """Each seed faintly, and the mean of those that have come furthest."""
    for curve in filter(None, curves):
        axes.plot(*zip(*curve.items(), strict=True), color=colour, lw=0.5, alpha=0.3)
    furthest = max(curves, key=lambda curve: max(curve, default=0))
    whole = [curve for curve in curves if curve.keys() == furthest.keys()]
    means = [fmean(curve[update] for curve in whole) for update in furthest]
    axes.plot(list(furthest), means, color=colour, marker=marker, ms=4, zorder=3)


def draw_curves(sweep: Path, section: Section) -> Figure | None:
    logs = {
        arm: [log for run in arm.runs if (log := read_log(sweep / run.folder, section)).stretches]
        for arm in section.leading_arms(MAX_ARMS)
    }
    arms = [arm for arm in logs if logs[arm]]
    if not arms:
        return None
    colours = arm_colours(list(logs))
    has_dev = any(log.dev_scores or log.final_dev_score for arm in arms for log in logs[arm])
    figure = new_figure(2.1 + 0.2 * -(-len(arms) // 3))
    panels = figure.subplots(1, 1 + has_dev, sharex=True, squeeze=False)[0]
    for arm in arms:
        draw_seeds(panels[0], [log.losses for log in logs[arm]], colours[arm], "")
        if has_dev:
            draw_seeds(panels[1], [log.dev_scores for log in logs[arm]], colours[arm], ".")
            draw_seeds(panels[1], [log.final_dev_score for log in logs[arm]], colours[arm], "D")
    is_staged = any(run.first_stage for arm in arms for run in arm.runs)
    names = ["training loss", f"dev {metric_name(section.metric)}"]
    for axes, name in zip(panels, names, strict=False):
        label_updates(axes, "update, after any first stage" if is_staged else "update")
        axes.set_ylabel(name)
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
        axes.grid(axis="y")
    add_legend(figure, [(Line2D([], [], color=colours[arm]), arm.label) for arm in arms])
    return figure


def stages_of(sweep: Path, arm: Arm, section: Section) -> list[list[Stretch]]:
    """The first seed's."""
    folders = filter(None, (arm.runs[0].first_stage, arm.runs[0].folder))
    return [log.stretches for f in folders if (log := read_log(sweep / f, section)).stretches]


def draw_shares(axes: Axes, stages: list[list[Stretch]], tasks: dict[str, str]) -> None:
    start = 0
    for stretches in stages:
        edges = [start, *(start + stretch.last for stretch in stretches)]
        below = [0.0] * len(stretches)
        for task, colour in tasks.items():
            shares = (100 * s.windows[task] / s.windows.total() for s in stretches)
            above = [base + share for base, share in zip(below, shares, strict=True)]
            axes.stairs(above, edges, baseline=below, fill=True, color=colour, alpha=0.8, lw=0)
            below = above
        if start:
            axes.axvline(start, color=INK, lw=0.6)
        start = edges[-1]
    label_updates(axes)
    axes.set(xlim=(0, start), ylim=(0, 100))


def draw_mixture(sweep: Path, section: Section, report: Report) -> Figure | None:
    mixed = sorted((arm for arm in section.arms if arm.auxiliary), key=lambda a: not a.is_chosen)
    stages = {arm: found for arm in mixed[:MAX_ARMS] if (found := stages_of(sweep, arm, section))}
    if not stages:
        return None
    drawn = {
        task for found in stages.values() for stage in found for s in stage for task in s.windows
    }
    # A task has one colour throughout the report.
    known = [plain(s.target) for s in report.sections]
    known += [task for s in report.sections for arm in s.arms for task in arm.auxiliary]
    order = enumerate(dict.fromkeys([*known, *sorted(drawn)]))
    tasks = {task: PALETTE[i % len(PALETTE)] for i, task in order if task in drawn}

    n_across = min(len(stages), 3)
    n_down = -(-len(stages) // n_across)
    figure = new_figure(1.55 * n_down + 0.3, 6.3 if n_across > 1 else 3.1)
    for place, arm in enumerate((arm for arm in section.arms if arm in stages), 1):
        axes = figure.add_subplot(n_down, n_across, place)
        draw_shares(axes, stages[arm], tasks)
        axes.set_title(wrap(arm.label, 28 if n_across == 3 else 42), weight="normal", size=7.5)
        if (place - 1) % n_across == 0:
            axes.set_ylabel("share of windows (%)")
    keys = [(Patch(color=colour, alpha=0.8, lw=0), task) for task, colour in tasks.items()]
    add_legend(figure, keys, 6 if n_across > 1 else 3)
    return figure
