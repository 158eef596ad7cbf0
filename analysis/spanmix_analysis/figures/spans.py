"""Gold and predicted spans in their text: the ellipsis paper's Figure 3. Lengths are in points."""

import re
from collections.abc import Iterator
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.textpath import text_to_path

from ..excerpt import CHANGES, Piece, excerpt, heading, unmarked_answers
from ..report import Example, Examples
from .style import BLUE, GOLD, GREY, INK, PAGE_WIDTH, ROLE_COLOURS, metric_name, wrap

WIDTH = 72 * PAGE_WIDTH - 8
SIZE, LINE_HEIGHT = 7.5, 15.0
DASHES = (0, (2.5, 1.2))


def font_of(piece: Piece) -> FontProperties:
    return FontProperties(size=SIZE, weight="bold" if "anaphor" in piece.marks else "normal")


@cache
def width_of(piece: Piece) -> float:
    """Measured between two bars, since matplotlib gives the width of the ink alone."""
    measure, font = text_to_path.get_text_width_height_descent, font_of(piece)
    return measure(f"|{piece.text}|", font, False)[0] - measure("||", font, False)[0]


def break_lines(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Lines of words and single spaces. A line breaks at a space, or in a very long word."""
    words: list[list[Piece]] = [[]]
    for piece in pieces:
        for text in re.findall(r" +|[^ ]{1,30}", piece.text):
            if words[-1] and (text[0] == " " or len(words[-1][-1].text) == 30):
                words.append([])
            words[-1].append(Piece(" " if text[0] == " " else text, piece.marks))
    line: list[Piece] = []
    for word in words:
        if line and sum(map(width_of, line + word)) > WIDTH:
            yield line
            line = []
        line += word if line else [piece for piece in word if piece.text != " "]
    yield line


def draw_line(axes: Axes, line: list[Piece], y: float, system_colour: str) -> None:
    x, extents = 0.0, dict[str, tuple[float, float]]()
    for piece in line:
        if piece.text != " ":
            axes.text(x, y, piece.text, fontproperties=font_of(piece))
        for mark in piece.marks:
            extents[mark] = (extents.get(mark, (x, x))[0], x + width_of(piece))
        x += width_of(piece)
    for mark, (start, end) in sorted(extents.items()):
        box = ((start - 0.6, y - 7.4), end - start + 1.2, 9.6)
        if mark == "gold":
            axes.add_patch(Rectangle(*box, color=GOLD, lw=0, zorder=0))
        elif mark == "anaphor":
            axes.add_patch(Rectangle(*box, fill=False, ec=INK, lw=0.5))
        elif mark == "reference":
            axes.plot([start, end], [y + 3.2] * 2, color=BLUE, lw=1.1, ls=DASHES)
        else:
            axes.hlines(y + 5.2, start, end, color=system_colour, lw=1.1)


def draw_example(axes: Axes, example: Example, title: str, y: float, examples: Examples) -> float:
    """Returns where the next one starts."""
    axes.text(0, y, title, weight="bold")
    axes.text(WIDTH, y, wrap(example.id, 60, 1), color=GREY, size=6, ha="right")
    names = {"gold": "Gold", "reference": examples.reference.label, "system": examples.system.label}
    remarks = [] if example.anaphor else [f"Question: {example.question}"]
    remarks += unmarked_answers(example, names)
    for pieces in (excerpt(example), *([Piece(remark)] for remark in remarks)):
        for line in break_lines(pieces):
            y += LINE_HEIGHT
            draw_line(axes, line, y, ROLE_COLOURS[examples.system.role])
    return y + 1.5 * LINE_HEIGHT


def draw_spans(examples: Examples | None) -> Figure | None:
    """The sample's first question with each kind of change."""
    if not examples or not examples.sample:
        return None
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    firsts = {example.change: example for example in reversed(examples.sample)}
    y = 10.0
    for letter, change in zip("abc", filter(firsts.get, CHANGES), strict=False):
        title = f"({letter}) {heading(firsts[change], metric_name(examples.metric))}"
        y = draw_example(axes, firsts[change], title, y, examples)
    keys = [
        Patch(fill=False, ec=INK, lw=0.5),
        Patch(color=GOLD, lw=0),
        Line2D([], [], color=BLUE, ls=DASHES),
        Line2D([], [], color=ROLE_COLOURS[examples.system.role]),
    ]
    labels = ["asked about", "gold", examples.reference.label, examples.system.label]
    labels = [" " + wrap(label, 44, 1) for label in labels]
    axes.legend(keys, labels, loc="lower center", ncols=4, borderaxespad=0, handletextpad=0.3)
    axes.set(xlim=(-4, WIDTH + 4), ylim=(y + 6, 0))
    figure.set_size_inches(PAGE_WIDTH, (y + 6) / 72)
    return figure
