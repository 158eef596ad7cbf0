"""What the logs tell: loss and dev scores over the updates, and the mixture that was drawn."""

from pathlib import Path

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


def draw_curves(sweep: Path, section: Section) -> Figure | None:
    """A line for each seed."""
    logs = {
        arm: [log for run in arm.runs if (log := read_log(sweep / run.folder, section)).stretches]
        for arm in section.leading_arms(MAX_ARMS)
    }
    arms = [arm for arm in logs if logs[arm]]
    if not arms:
        return None
    colours = arm_colours(list(logs))
    has_dev = any(log.dev_scores for arm in arms for log in logs[arm])
    figure = new_figure(2.1 + 0.2 * -(-len(arms) // 3))
    panels = figure.subplots(1, 1 + has_dev, sharex=True, squeeze=False)[0]
    for arm in arms:
        for log in logs[arm]:
            middles = [(stretch.first + stretch.last) / 2 for stretch in log.stretches]
            losses = [stretch.loss for stretch in log.stretches]
            panels[0].plot(middles, losses, color=colours[arm], lw=0.7, alpha=0.8)
            if log.dev_scores:
                points = zip(*sorted(log.dev_scores.items()), strict=True)
                panels[1].plot(*points, "o-", color=colours[arm], lw=0.7, ms=3, mew=0, alpha=0.8)
    is_staged = any(run.first_stage for arm in arms for run in arm.runs)
    names = ["training loss", f"dev {metric_name(section.metric)}"]
    for axes, name in zip(panels, names, strict=False):
        label_updates(axes, "update, after any first stage" if is_staged else "update")
        axes.set_ylabel(name)
        axes.set_ylim(bottom=0)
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
