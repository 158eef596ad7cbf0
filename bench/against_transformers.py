"""Train a finished single-task run again with transformers and PyTorch, and predict.

The model, the pairs and the settings are the run's. Tokens, windows, the span head, the order of
batches, dropout masks and decoding are this script's own, so it checks all of spanmix's path from
pairs to answers. It writes TASK.dev.jsonl and TASK.test.jsonl. A sweep's runs name only shards, so
they need --pairs.

Example:
  for seed in 1 2 3; do
      python bench/against_transformers.py sweep/runs/vpe-seed$seed-* -o peer-$seed \\
          --pairs vpe/*.json
  done
  spanmix report vpe/test.json sweep/runs/vpe-seed*/predictions/vpe.test.jsonl \\
      --versus peer-?/vpe.test.jsonl
"""

import argparse
import hashlib
import itertools
import json
import math
import random
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

Json = dict[str, Any]

N_BEST = 20
CLS_LABEL = (0, 0)
# A batch is sorted by length and padded in groups of this size. Its gradient stays the same.
GROUP_SIZE = 4
# The only values of these settings that are written here.
DEFAULTS = {
    "encoder": "bert",
    "gold_spans": "first",
    "keep_best": None,
    "mark_tokens": False,
    "rate_decay": "linear",
    "weight_averaging": 0,
}


@dataclass
class Window:
    ids: list[int]
    context_start: int  # the position of the first context piece
    pieces: range  # its part of the context
    label: tuple[int, int]


@dataclass
class Question:
    id: str
    context: str
    offsets: list[tuple[int, int]]  # of the context's pieces
    is_impossible: bool
    windows: list[Window]


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", type=Path, help="the folder of a finished single-task run")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new or empty folder")
    parser.add_argument(
        "--pairs",
        type=Path,
        nargs="+",
        default=[],
        help="the files that the run's shards came from",
    )
    parser.add_argument("--seed", type=int, help="default: the run's, which gives other draws here")
    parser.add_argument("--threads", type=int, default=1)
    return parser.parse_args()


def read_run(run: Path) -> tuple[Json, str, int]:
    """The config, the task that was trained on, and the number of updates."""
    if not (run / "results.json").exists():
        raise ValueError(f"{run}: not a finished run")
    config = json.loads((run / "config.json").read_bytes())
    stages = config.get("stages") or [{}]
    config |= stages[0]
    log = [json.loads(line) for line in (run / "log.jsonl").read_bytes().splitlines()]
    steps = [line for line in log if "step" in line]
    tasks = {task for step in steps for task in step["mixture"]}
    if len(tasks) != 1 or len(stages) != 1:
        raise ValueError(f"{run}: the run must have one stage, which trains on one task")
    task = tasks.pop()
    for key, default in DEFAULTS.items():
        if config.get(key) not in (None, default):
            raise ValueError(f"{run}: {key} must have its default")
    if config["tasks"][task]["kind"] == "bridging":
        raise ValueError(f"{run}: bridging's decoding rules are not written here")
    return config, task, len(steps)


def find_pairs(run: Path, config: Json, task: str, others: list[Path]) -> dict[str, Path]:
    """Each split's pairs, told by the digest that the run recorded."""
    digests = config["provenance"]["tasks"][task]
    named = [path for split in digests if (path := run / config["tasks"][task][split]).is_file()]
    files = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in [*named, *others]}
    for split, digest in digests.items():
        if digest not in files:
            raise ValueError(f"{run}: give --pairs the file that its {split} set was made from")
    return {split: files[digest] for split, digest in digests.items()}


def read_paragraphs(path: Path) -> list[Json]:
    if path.suffix == ".jsonl":
        articles = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    else:
        articles = json.loads(path.read_bytes())["data"]
    return [paragraph for article in articles for paragraph in article["paragraphs"]]


def tokenize(tokenizer: Any, text: str) -> tuple[list[int], list[tuple[int, int]]]:
    pieces = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    return pieces["input_ids"], pieces["offset_mapping"]


def pieces_within(offsets: list[tuple[int, int]], start: int, end: int) -> list[int]:
    return [i for i, (first, last) in enumerate(offsets) if first < end and last > start]


def question_ids(tokenizer: Any, qa: Json, limit: int) -> list[int]:
    """At most `limit` pieces, centred on the marked expression."""
    ids, offsets = tokenize(tokenizer, qa["question"])
    tags = re.search(r"<ref>.*?</ref>", qa["question"], re.DOTALL)
    marked = pieces_within(offsets, *(qa.get("mark") or (tags.span() if tags else (0, 0))))
    start = marked[0] - max(limit - len(marked), 0) // 2 if marked else 0
    start = max(min(start, len(ids) - limit), 0)
    return ids[start : start + limit]


def slide(n_pieces: int, room: int, step: int) -> Iterator[range]:
    for start in itertools.count(0, min(step, room)):
        yield range(start, min(start + room, n_pieces))
        if start + room >= n_pieces:
            return


def read_questions(path: Path, tokenizer: Any, config: Json) -> Iterator[Question]:
    cls, *separators, sep = tokenizer([""], [""])["input_ids"][0]
    for paragraph in read_paragraphs(path):
        context = paragraph["context"]
        ids, offsets = tokenize(tokenizer, context)
        for qa in paragraph["qas"]:
            head = [cls, *question_ids(tokenizer, qa, config["max_question"]), *separators]
            answer = []
            if qa.get("answers") and not qa.get("is_impossible"):
                start = qa["answers"][0]["answer_start"]
                answer = pieces_within(offsets, start, start + len(qa["answers"][0]["text"]))
            windows = []
            room = config["max_length"] - len(head) - 1
            for pieces in slide(len(ids), room, config["window_step"]):
                shift, label = len(head) - pieces.start, CLS_LABEL
                if answer and answer[0] in pieces and answer[-1] in pieces:
                    label = (answer[0] + shift, answer[-1] + shift)
                tokens = [*head, *ids[pieces.start : pieces.stop], sep]
                windows.append(Window(tokens, len(head), pieces, label))
            yield Question(str(qa["id"]), context, offsets, bool(qa.get("is_impossible")), windows)


def draw_batches(questions: list[Question], config: Json, seed: int) -> list[list[Window]]:
    """Shuffled passes, run together. A question whose answer no window holds is skipped."""
    labelled: list[Window] = []
    answerless: list[Window] = []
    for question in questions:
        if question.is_impossible or any(w.label != CLS_LABEL for w in question.windows):
            for window in question.windows:
                is_kept = question.is_impossible or window.label != CLS_LABEL
                (labelled if is_kept else answerless).append(window)
    setting = config["answerless_windows"]
    share = 1 if setting == "keep" else 0 if setting == "drop" else setting
    n_answerless, size = round(share * len(answerless)), config["batch_size"]
    if config["steps"] is None:
        n_windows = round(config["epochs"] * (len(labelled) + n_answerless))
    else:
        n_windows = config["steps"] * size
    print(f"{len(labelled)} windows with the answer, {len(answerless)} without", file=sys.stderr)
    rng = random.Random(seed)
    drawn: list[Window] = []
    while len(drawn) < n_windows:
        one_pass = labelled + rng.sample(answerless, n_answerless)
        drawn += rng.sample(one_pass, len(one_pass))
    return [drawn[start : min(start + size, n_windows)] for start in range(0, n_windows, size)]


def forward(model: Any, windows: list[Window]) -> Any:
    """Logits [window, edge, position], which are -inf on the padding."""
    lengths = torch.tensor([len(window.ids) for window in windows])
    positions = torch.arange(int(lengths.max()))
    is_real = positions < lengths[:, None]
    ids = [window.ids + [0] * (len(positions) - len(window.ids)) for window in windows]
    inputs = {"input_ids": torch.tensor(ids), "attention_mask": is_real.long()}
    if getattr(model.config, "type_vocab_size", 1) > 1:
        starts = torch.tensor([window.context_start for window in windows])
        inputs["token_type_ids"] = (positions >= starts[:, None]).long()
    output = model(**inputs)
    logits = torch.stack([output.start_logits, output.end_logits], dim=1)
    return logits.masked_fill(~is_real[:, None], -math.inf)


def train(model: Any, batches: list[list[Window]], config: Json) -> None:
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1]},
        {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(
        groups, lr=config["learning_rate"], weight_decay=config["weight_decay"], fused=True
    )
    warmup = math.ceil(config["warmup"] * (len(batches) if config["warmup"] < 1 else 1))
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, warmup, len(batches))
    model.train()
    started = time.monotonic()
    for step, batch in enumerate(batches, 1):
        by_length, total = sorted(batch, key=lambda window: len(window.ids)), 0.0
        for start in range(0, len(batch), GROUP_SIZE):
            group = by_length[start : start + GROUP_SIZE]
            labels = torch.tensor([window.label for window in group]).flatten()
            logits = forward(model, group).flatten(0, 1)
            loss = torch.nn.functional.cross_entropy(logits, labels) * len(group) / len(batch)
            loss.backward()
            total += loss.item()
        if config["clip_norm"] > 0:
            torch.nn.utils.clip_grad_norm_(model.parameters(), config["clip_norm"])
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 10 == 0 or step in (1, len(batches)):
            seconds = time.monotonic() - started
            print(f"step {step}/{len(batches)}: loss {total:.4f}, {seconds:.0f} s", file=sys.stderr)


def best_window(question: Question, piece: int) -> Window:
    """BERT's rule: the window in which a piece has the most context."""

    def context(window: Window) -> float:
        span = window.pieces
        return min(piece - span.start, span.stop - 1 - piece) + len(span) / 100

    return max((window for window in question.windows if piece in window.pieces), key=context)


def answer(model: Any, question: Question, max_answer: int, may_abstain: bool) -> Json:
    """Searches every span, where spanmix crosses the 20 best starts with the 20 best ends."""
    scored, no_answer = [], math.inf
    for window in question.windows:
        starts, ends = forward(model, [window])[0].tolist()
        no_answer = min(no_answer, starts[0] + ends[0])
        shift = window.context_start - window.pieces.start
        for first in window.pieces:
            if best_window(question, first) is window:
                for last in range(first, min(first + max_answer, window.pieces.stop)):
                    scored.append((starts[first + shift] + ends[last + shift], first, last))
    spans = []
    for score, first, last in sorted(scored, key=lambda span: -span[0])[:N_BEST]:
        start, end = question.offsets[first][0], question.offsets[last][1]
        text = question.context[start:end].lstrip()  # some tokens hold the space before a word
        start, text = end - len(text), text.rstrip()
        end = start + len(text)
        if text:  # a token may be a space alone
            spans.append({"text": text, "start": start, "end": end, "score": score})
    abstains = not spans or (may_abstain and no_answer > spans[0]["score"])
    return {"id": question.id, "answer": "" if abstains else spans[0]["text"], "spans": spans}


def load_model(name: str, dropout: float | None) -> Any:
    settings = transformers.AutoConfig.from_pretrained(name)
    for key, value in settings.to_dict().items():
        if "dropout" in key and value is not None and dropout is not None:
            setattr(settings, key, dropout)
    return transformers.AutoModelForQuestionAnswering.from_pretrained(name, config=settings).float()


def run(args: argparse.Namespace) -> None:
    config, task, n_updates = read_run(args.run)
    pairs = find_pairs(args.run, config, task, args.pairs)
    if args.output.exists() and any(args.output.iterdir()):
        raise ValueError(f"{args.output}: not empty; choose another folder")
    seed = config["seed"] if args.seed is None else args.seed
    torch.set_num_threads(args.threads)
    torch.manual_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(config["model"])
    splits = {split: list(read_questions(path, tokenizer, config)) for split, path in pairs.items()}
    batches = draw_batches(splits.pop("train"), config, seed)
    if len(batches) != n_updates:
        raise ValueError(f"these windows make {len(batches)} updates, but the run took {n_updates}")
    model = load_model(config["model"], config["dropout"])
    train(model, batches, config)

    model.eval()
    args.output.mkdir(parents=True, exist_ok=True)
    for split, questions in splits.items():
        may_abstain = any(question.is_impossible for question in questions)
        with torch.inference_mode():
            lines = [answer(model, q, config["max_answer"], may_abstain) for q in questions]
        path = args.output / f"{task}.{split}.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        print(path)


if __name__ == "__main__":
    try:
        run(parse_args())
    except (OSError, ValueError) as error:
        print(f"against_transformers: {error}", file=sys.stderr)
        sys.exit(2)
