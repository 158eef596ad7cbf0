"""What `spanmix report --json` says of a sweep, with types. docs/formats.md describes it."""

import json
import unicodedata
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
Span = tuple[int, int]

FORMAT_VERSION = 1


class InputError(Exception):
    """The user's files or arguments are at fault, and the message says how."""


def plain(text: str) -> str:
    """One line that XML can hold. It has as many characters, so offsets stay right."""

    def show(char: str) -> str:
        is_unfit = unicodedata.category(char) in ("Cc", "Cs") or char in "\ufffe\uffff"
        turns_text = "\u202a" <= char <= "\u202e" or "\u2066" <= char <= "\u2069"
        return " " if char.isspace() else "\ufffd" if is_unfit or turns_text else char

    return "".join(map(show, text))


@dataclass(frozen=True)
class Score:
    mean: float
    sd: float | None


@dataclass(frozen=True)
class Slice:
    questions: int
    exact_match: Score


@dataclass(frozen=True)
class Run:
    folder: str
    first_stage: str | None
    is_finished: bool


@dataclass(eq=False)
class Arm:
    label: str
    role: str
    auxiliary: list[str]
    updates: int | None
    is_chosen: bool
    runs: list[Run]
    scores: dict[str, Score]  # by split, in the section's metric
    values: list[float]  # each seed's score on the tested split
    slices: dict[str, dict[str, Slice]]  # by attribute and value, on the tested split
    control: "Arm | None" = None


@dataclass(frozen=True)
class Comparison:
    arm: Arm
    reference: Arm
    difference: float
    interval: tuple[float, float] | None
    p_models: float
    p_seeds: float | None
    covers_seeds: bool
    p_holm: float
    outcome: str

    @property
    def is_significant(self) -> bool:
        return self.outcome in ("gain", "loss")


@dataclass(frozen=True)
class Published:
    label: str
    score: str
    ours: float | None
    value: float
    source: str


@dataclass(frozen=True)
class Answer:
    text: str
    span: Span | None


@dataclass(frozen=True)
class Example:
    id: str
    change: str
    question: str
    context: str
    anaphor: Span | None
    answers: dict[str, Answer]  # "gold", "reference" and "system"
    scores: tuple[float, float]  # the reference's and the system's


@dataclass(frozen=True)
class Examples:
    system: Arm
    reference: Arm
    seed: int
    metric: str
    counts: dict[str, int]  # of all questions, by change
    sample: list[Example]


@dataclass(frozen=True)
class Section:
    target: str  # as the logs spell it, and so not for showing
    name: str
    metric: str
    split: str
    questions: int
    documents: int
    verdicts: list[str]
    baseline: Arm | None
    arms: list[Arm]
    comparisons: list[Comparison]
    published: list[Published]
    examples: Examples | None

    @property
    def size(self) -> str:
        """That of the tested split."""
        if self.questions:
            return f"{self.questions} question{'s' * (self.questions != 1)}"
        return f"{self.documents} document{'s' * (self.documents != 1)}"

    @property
    def single(self) -> Arm | None:
        return next((arm for arm in self.arms if arm.role == "single"), None)

    def comparison(self, arm: Arm, reference: Arm | None) -> Comparison | None:
        found = (c for c in self.comparisons if c.arm is arm and c.reference is reference)
        return next(found, None)

    def highlights(self, arm: Arm) -> bool:
        """Whether it is chosen, and is not below the target alone on any split."""
        alone = self.single.scores if self.single else {}
        splits = arm.scores.keys() & alone.keys()
        return arm.is_chosen and all(arm.scores[s].mean >= alone[s].mean for s in splits)

    def leading_arms(self, limit: int) -> list[Arm]:
        """The single arm, the chosen ones and their controls, then others, up to the limit."""
        chosen = [arm for arm in self.arms if arm.is_chosen]
        first = [self.single, *chosen, *(arm.control for arm in chosen)]
        kept = sorted(self.arms, key=lambda arm: arm not in first)[:limit]
        return [arm for arm in self.arms if arm in kept]


@dataclass(frozen=True)
class Report:
    title: str
    alpha: float
    planned_runs: int
    missing: dict[str, str]  # each run's state
    sections: list[Section]
    notes: list[str]

    @property
    def interval_name(self) -> str:
        return f"{100 * (1 - self.alpha):g}% interval"


def read_score(mean: Json, sd: Json, metric: str) -> Score:
    return Score(float(mean[metric]), sd[metric])


def read_arm(arm: Json, section: Json) -> Arm:
    scores = {split: found for split, found in arm["scores"].items() if found}
    tested = scores.get(section["split"], {"values": [], "mean": {"by": {}}})
    slices = {
        plain(name): {
            plain(value): Slice(
                int(row["questions"]),
                read_score(row, tested["sd"]["by"][name][value], "exact_match"),
            )
            for value, row in rows.items()
            if "exact_match" in row
        }
        for name, rows in tested["mean"]["by"].items()
    }
    return Arm(
        label=plain(arm["label"]),
        role=arm["role"],
        auxiliary=[plain(task) for task in arm.get("auxiliary", [])],
        updates=arm.get("updates"),
        is_chosen=arm.get("chosen", False),
        runs=[Run(run["folder"], run.get("after"), run["finished"]) for run in arm.get("runs", [])],
        scores={
            split: read_score(found["mean"], found["sd"], section["metric"])
            for split, found in scores.items()
        },
        values=tested["values"],
        slices=slices,
    )


def read_comparison(test: Json, arms: list[Arm]) -> Comparison:
    low, high = test["interval"]["low"], test["interval"]["high"]
    return Comparison(
        arm=arms[test["arm"]],
        reference=arms[test["reference"]],
        difference=test["difference"],
        interval=None if low is None else (low, high),
        p_models=test["p_randomisation"],
        p_seeds=test["p_student"],
        covers_seeds=test["covers_seeds"],
        p_holm=test["p_holm"],
        outcome=test["outcome"],
    )


def read_published(figure: Json) -> Published:
    part = f", {figure['by']}: {figure['slice']}" if "by" in figure else ""
    score = plain(f"{figure['split']} {figure['metric']}{part}")
    label, source = plain(figure["label"]), plain(figure["source"])
    return Published(label, score, figure["ours"], figure["value"], source)


def read_span(span: list[int] | None) -> Span | None:
    return (span[0], span[1]) if span else None


def read_examples(examples: Json, arms: list[Arm]) -> Examples:
    sample = [
        Example(
            id=plain(example["id"]),
            change=example["change"],
            question=plain(example["question"]),
            context=plain(example["context"]),
            anaphor=read_span(example["anaphor"]),
            answers={
                who: Answer(plain(example[who]["text"]), read_span(example[who]["span"]))
                for who in ("gold", "reference", "system")
            },
            scores=(example["reference_score"], example["system_score"]),
        )
        for example in examples["sample"]
    ]
    system, reference = arms[examples["arm"]], arms[examples["reference"]]
    return Examples(
        system, reference, examples["seed"], examples["metric"], examples["counts"], sample
    )


def read_section(section: Json) -> Section:
    arms = [read_arm(arm, section) for arm in section["arms"]]
    for arm, source in zip(arms, section["arms"], strict=True):
        arm.control = None if source["control"] is None else arms[source["control"]]
    target, variant = section["target"], section["variant"]
    return Section(
        target=target,
        name=plain(f"{target} ({variant})" if variant else target),
        metric=section["metric"],
        split=section["split"],
        questions=section["questions"],
        documents=section["documents"],
        verdicts=[plain(verdict) for verdict in section["verdicts"]],
        baseline=read_arm(section["baseline"], section) if "baseline" in section else None,
        arms=arms,
        comparisons=[read_comparison(test, arms) for test in section["comparisons"]],
        published=[read_published(figure) for figure in section["published"]],
        examples=read_examples(section["examples"], arms) if "examples" in section else None,
    )


def parse_report(data: bytes, source: object) -> Report:
    try:
        report = json.loads(data)
        if report["format_version"] > FORMAT_VERSION:
            raise InputError(f"{source}: a newer spanmix wrote it; update spanmix-analysis")
        return Report(
            title=plain(report["title"]),
            alpha=report["method"]["alpha"],
            planned_runs=report["planned_runs"],
            missing={plain(run["folder"]): plain(run["state"]) for run in report["missing"]},
            sections=[read_section(section) for section in report["sections"]],
            notes=[plain(note) for note in report["notes"]],
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{source}: not the JSON report of a sweep: {cause}") from error
