"""The part of a context around an example's spans, cut where any of them starts or ends."""

import itertools
from dataclasses import dataclass

from .report import Example, Span

MARGIN = 70  # characters kept on both sides of a span
LONGEST_WORD = 25
CHANGES = {"better": "Better", "worse": "Worse", "both_wrong": "Equally wrong"}


@dataclass(frozen=True)
class Piece:
    text: str
    marks: frozenset[str] = frozenset()  # of "gold", "reference", "system" and "anaphor"


def widen(context: str, span: Span) -> Span:
    """Adds the margins, and the rest of any word that they cut."""
    start, end = max(span[0] - MARGIN, 0), min(span[1] + MARGIN, len(context))
    before = context.rfind(" ", max(start - LONGEST_WORD, 0), start)
    after = context.find(" ", end, end + LONGEST_WORD)
    start = before + 1 if before >= 0 else 0 if start <= LONGEST_WORD else start
    end = after if after >= 0 else len(context) if len(context) - end <= LONGEST_WORD else end
    return start, end


def excerpt(example: Example) -> list[Piece]:
    context = example.context
    named = {who: answer.span for who, answer in example.answers.items()}
    spans = {name: span for name, span in (named | {"anaphor": example.anaphor}).items() if span}
    kept = [widen(context, span) for span in spans.values() or [(0, 0)]]
    cuts = sorted({0, len(context), *itertools.chain(*kept, *spans.values())})
    pieces = []
    for start, end in itertools.pairwise(cuts):
        is_kept = end - start <= LONGEST_WORD or any(a <= start and end <= b for a, b in kept)
        marks = frozenset(name for name, (a, b) in spans.items() if a <= start and end <= b)
        pieces.append(Piece(context[start:end], marks) if is_kept else Piece(" […] "))
    return pieces


def heading(example: Example, metric: str) -> str:
    before, after = example.scores
    return f"{CHANGES[example.change]}: {metric} {before:.0f} → {after:.0f}"


def unmarked_answers(example: Example, names: dict[str, str]) -> list[str]:
    """A remark on each answer that has no place in the context."""
    return [
        f"{names[who]}: {answer.text or 'no answer in this context'}"
        for who, answer in example.answers.items()
        if not answer.span
    ]
