"""Exact match and frequency by referring form: the ellipsis paper's Figure 4."""

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..report import Section
from .style import INK, PAGE_WIDTH, add_legend, arm_colours, new_figure, wrap

MAX_FORMS = 14


def attributes_of(section: Section) -> list[str]:
    return list(dict.fromkeys(name for arm in section.arms for name in arm.slices))


def draw_forms(section: Section, attribute: str) -> Figure | None:
    arms = [arm for arm in section.arms if arm.slices.get(attribute)]
    arms = [arm for arm in arms if arm.role == "single" or arm.is_chosen] or arms[:1]
    if not arms:
        return None
    counts = {form: found.questions for form, found in arms[0].slices[attribute].items()}
    forms = sorted(counts, key=lambda form: -counts[form])[:MAX_FORMS]
    figure = new_figure(2.7, PAGE_WIDTH if len(forms) > 5 else 3.1)
    bars, dots = figure.subplots(2, sharex=True, height_ratios=[3, 1])

    colours, width = arm_colours(arms), 0.76 / len(arms)
    for place, arm in enumerate(arms):
        scores = [arm.slices[attribute][form].exact_match for form in forms]
        places = [x + width * (place - (len(arms) - 1) / 2) for x in range(len(forms))]
        bars.bar(places, [score.mean for score in scores], width, color=colours[arm], alpha=0.8)
        for x, score in zip(places, scores, strict=True):
            if score.sd:
                bars.vlines(x, score.mean - score.sd, score.mean + score.sd, color=INK, lw=0.6)
    bars.set_ylim(0, min(max(bars.get_ylim()[1], 10), 104))
    bars.set_ylabel("exact match (%)")
    bars.grid(axis="y")
    bars.tick_params(axis="x", length=0)

    dots.plot([counts[form] for form in forms], "o", color=INK, ms=3, clip_on=False)
    for x, form in enumerate(forms):
        point = (x, counts[form])
        dots.annotate(str(point[1]), point, (0, 3.5), textcoords="offset points", ha="center")
    dots.set(ylim=(0, 1.6 * counts[forms[0]]), yticks=[], ylabel="questions")
    dots.set_xticks(range(len(forms)), [wrap(form, 16, 1) for form in forms])
    if max(map(len, forms)) * len(forms) > 13 * figure.get_figwidth():
        for label in dots.get_xticklabels():
            label.set(rotation=35, ha="right", rotation_mode="anchor")
    part = f", the {len(forms)} most frequent of {len(counts)}" if len(counts) > len(forms) else ""
    dots.set_xlabel(wrap(attribute, 40, 1) + part)
    figure.align_ylabels()
    keys: list[tuple[Artist, str]] = [
        (Patch(color=colours[arm], alpha=0.8, lw=0), arm.label) for arm in arms
    ]
    add_legend(figure, keys, 3 if len(forms) > 5 else 1)
    return figure
