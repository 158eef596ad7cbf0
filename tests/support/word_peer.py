"""Runs word_models.py on pairs. Needs a Python that has torch and transformers.

word_peer.py fixtures FOLDER tiny|paper    pairs, and both models with the values to expect of them
word_peer.py speed ENCODER VOCAB PAIRS FOLDER STEPS THREADS
                                           a model, some batches as pairs, and the peer's time

`fixtures tests/fixtures tiny` makes the committed ones. They are computed in double precision.
"""

import json
import random
import re
import shutil
import string
import sys
import time
from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers.implementations import BertWordPieceTokenizer
from torch.nn.utils.rnn import pad_sequence
from word_models import MODELS, N_FEATURES, WORD_BYTES

MAX_LENGTH, MAX_QUESTION = 384, 64
RULED_OUT = -1e4
GLOVE_SIZE = 300

# As in tests/model/test_word_peer.c.
STEPS, RATE, DECAY, CLIP_NORM, AVERAGE_DECAY = 6, 2e-3, 0.01, 1.0, 0.3

TINY = {
    "drqa": {"hidden_size": 5, "layers": 3},
    "qanet": {
        **MODELS["qanet"].DEFAULTS,
        "hidden_size": 10,
        "attention_heads": 2,
        "embedding_convolutions": 2,
        "model_blocks": 2,
        "model_convolutions": 1,
        "character_size": 3,
        "character_filters": 9,
    },
}

# The features' columns for the tags that these model-written questions use.
TAG_COLUMNS = {"DT": 6, "NN": 15, "VBD": 31, "odd": 71, "PERSON": 72, "GPE": 76}
QUESTIONS = [
    (
        "Who was it that ran?",
        "Al|||PERSON runs|run|odd| , the||DT| dog||NN| ran|run|VBD| to Zug|||GPE . who Was it ?",
        "Al runs",
    ),
    ("What is the word?", "The word is antidisestablishment , and the dog is café .", "establish"),
    ("", "A dog ☃ ran .", "ran"),
    ("Where is ☃?", "☃", None),
    ("Is the dog in the car, or is the dog at home?", "the dog is in the car", "the car"),
]
VOCABULARY = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "dog", "is", "ran", "word", "anti", "##dis"],
    *["##establish", "##ment", "##é", ",", ".", "?", *string.ascii_letters],
    *("##" + letter for letter in string.ascii_lowercase),
]


def fixture_paragraphs():
    for number, (question, marked, answer) in enumerate(QUESTIONS):
        context, tags = re.sub(r"\|\S*", "", marked), []
        for word, found in zip(marked.split(), re.finditer(r"\S+", context), strict=True):
            if "|" in word:
                tags.append([*found.span(), *word.split("|")[1:]])
        answers = [{"text": answer, "answer_start": context.index(answer)}] if answer else []
        qa = {"id": str(number), "question": question, "answers": answers}
        yield {"context": context, "word_tags": tags, "qas": [qa | {"is_impossible": not answer}]}


def write_pairs(path, paragraphs):
    path.write_text(json.dumps({"data": [{"title": "Words", "paragraphs": paragraphs}]}) + "\n")


def words_of(tokenizer, text, first_token):
    encoded, words = tokenizer.encode(text, add_special_tokens=False), []
    for i, entry in enumerate(encoded.tokens):
        if not entry.startswith("##"):
            words.append({"text": "", "ids": [], "start": encoded.offsets[i][0]})
            words[-1]["first_token"] = first_token + i
        words[-1]["text"] += "" if entry == "[UNK]" else entry.removeprefix("##")
        words[-1]["ids"].append(encoded.ids[i])
        words[-1]["end"] = encoded.offsets[i][1]
    return words, len(encoded.ids)


def add_features(passage, question, tags):
    lemmas = {}
    for word in passage:
        word["tags"] = next((t[2:] for t in tags if t[0] <= word["start"] < t[1]), ["", "", ""])
        if word["tags"][0]:
            lemmas.setdefault(word["text"].lower(), word["tags"][0])
    asked = {word["text"] for word in question} - {""}
    lowered = {text.lower() for text in asked}
    counts = Counter(word["text"].lower() for word in passage)
    for word in passage:
        text, (lemma, *names) = word["text"], word["tags"]
        word["features"] = features = torch.zeros(N_FEATURES)
        features[0], features[1] = text in asked, text.lower() in lowered
        features[2] = (lemma or text.lower()) in {lemmas.get(text, text) for text in lowered}
        features[3] = (counts[text.lower()] if text else 1) / len(passage)
        features[[TAG_COLUMNS[name] for name in names if name]] = 1


def window_of(tokenizer, paragraph):
    """The paragraph's first question, with the whole context."""
    qa, blank = paragraph["qas"][0], {"text": "", "ids": [], "features": torch.zeros(N_FEATURES)}
    question, n_asked = words_of(tokenizer, qa["question"], 1)
    passage, n_pieces = words_of(tokenizer, paragraph["context"], n_asked + 2)
    add_features(passage, question, paragraph.get("word_tags", []))
    inside = [-1]
    for answer in qa["answers"][:1]:
        start, end = answer["answer_start"], answer["answer_start"] + len(answer["text"])
        inside = [i for i, w in enumerate(passage) if w["end"] > start and w["start"] < end]
    return {
        "paragraph": paragraph,
        "passage": [blank | {"first_token": 0}, *passage],
        "question": [blank | word for word in question] or [blank],
        "gold": [inside[0] + 1, inside[-1] + 1],
        "n_asked": n_asked,
        "n_tokens": n_asked + n_pieces + 3,
    }


def padded(sequences, table):
    def column(of):
        return pad_sequence([torch.stack([of(w) for w in s]) for s in sequences], batch_first=True)

    def spelling(word):
        return torch.tensor(list(word["text"].encode()[:WORD_BYTES].ljust(WORD_BYTES, b"\0")))

    spellings, numbers = column(spelling).flatten(0, 1).unique(dim=0, return_inverse=True)
    return {
        "vectors": column(lambda word: table[word["ids"]].sum(0) / max(len(word["ids"]), 1)),
        "features": column(lambda word: word["features"]),
        "mask": column(lambda _: torch.tensor(True)),
        "spellings": spellings,
        "spelling": numbers.view(len(sequences), -1),
    }


def batch_of(windows, table):
    sides = (
        padded([window[side] for window in windows], table) for side in ("passage", "question")
    )
    return *sides, torch.tensor([window["gold"] for window in windows])


class Trainer:
    def __init__(self, model, rate, decay, clip_norm, average_decay):
        self.model, self.optimizer = model, model.optimizer(rate, decay)
        self.clip_norm, self.average_decay, self.n_steps = clip_norm, average_decay, 0
        self.average = {value: value.detach().clone() for value in model.parameters()}

    def differentiate(self, batch, dropout):
        passage, question, gold = batch
        self.optimizer.zero_grad()
        loss = -self.model(passage, question, dropout).gather(1, gold[:, None]).mean()
        loss.backward()
        return loss.item()

    def step(self, batch, dropout):
        loss = self.differentiate(batch, dropout)
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.clip_norm)
        self.optimizer.step()
        self.n_steps += 1
        decay = min(self.average_decay, (1 + self.n_steps) / (10 + self.n_steps))
        for value, average in self.average.items() if decay else ():
            average.lerp_(value.detach(), 1 - decay)
        return loss


def save_tensors(tensors, path):
    save_file({name: t.detach().float().contiguous().clone() for name, t in tensors.items()}, path)


def new_model(folder, name, sizes, word_size):
    """Random, and saved in the folder, which already holds the vocabulary."""
    torch.manual_seed(0)
    n_entries = len((folder / "vocab.txt").read_text(encoding="utf-8").splitlines())
    table, model = 0.4 * torch.randn(n_entries, word_size), MODELS[name](word_size, **sizes)
    for part, value in model.named_parameters():
        if ".norm." in part:
            value.data += 0.1 * torch.randn_like(value)
    config = {"model_type": name, "vocab_size": n_entries, "word_size": word_size, **sizes}
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    tensors = {"word_vectors": table, **model.tensors(lambda value: value)}
    save_tensors(tensors, folder / "model.safetensors")
    return model, table


def piece_logits(window, scores):
    logits = torch.full((window["n_tokens"], 2), RULED_OUT)
    for word, (start, end) in zip(window["passage"], scores, strict=False):
        logits[word["first_token"], 0] = start
        logits[word["first_token"] + max(len(word["ids"]), 1) - 1, 1] = end
    return logits


def expected_of(model, table, windows):
    batch, trainer = batch_of(windows, table), Trainer(model, RATE, DECAY, CLIP_NORM, AVERAGE_DECAY)

    def logits():
        scores = model(*batch[:2], 0).detach()
        return torch.cat([piece_logits(*pair) for pair in zip(windows, scores, strict=True)])

    found = {"logits": logits()}
    trainer.differentiate(batch, 0)
    gradients = model.tensors(lambda value: value.grad.clone())
    found |= {f"gradient.{name}": gradient for name, gradient in gradients.items()}
    found["losses"] = torch.tensor([trainer.step(batch, 0) for _ in range(STEPS)])
    for value, average in trainer.average.items():
        value.data = average
    return found | {"averaged_logits": logits()}


def fixtures(root, scale):
    paragraphs = list(fixture_paragraphs())
    write_pairs(Path(root, "word-pairs.json"), paragraphs)
    for name in MODELS:
        folder = Path(root, f"{scale}-{name}")
        folder.mkdir(exist_ok=True)
        (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n", encoding="utf-8")
        (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}\n')
        sizes = TINY[name] if scale == "tiny" else MODELS[name].DEFAULTS
        sizes = sizes | ({"layer_dropout": 0} if name == "qanet" else {})
        torch.set_default_dtype(torch.float32)
        model, table = new_model(folder, name, sizes, 7 if scale == "tiny" else GLOVE_SIZE)
        torch.set_default_dtype(torch.float64)
        tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
        windows = [window_of(tokenizer, paragraph) for paragraph in paragraphs]
        expected = expected_of(model.double(), table.double(), windows)
        save_tensors(expected, folder / "expected.safetensors")


def grouped_batches(tokenizer, pairs, size, n_batches):
    """Evenly spaced batches of 20 that were sorted by length together, so with little padding."""
    articles = json.loads(Path(pairs).read_text(encoding="utf-8"))["data"]
    asked = [p | {"qas": [qa]} for a in articles for p in a["paragraphs"] for qa in p["qas"]]
    windows = []
    for paragraph in random.Random(0).sample(asked, len(asked)):
        window = window_of(tokenizer, paragraph)
        if window["n_tokens"] <= MAX_LENGTH and window["n_asked"] <= MAX_QUESTION:
            windows.append(window)
        if len(windows) == 20 * size:
            break
    else:
        sys.exit(f"{pairs}: too few questions that fit one window")
    windows.sort(key=lambda window: len(window["passage"]))
    starts = [int((i + 0.5) * 20 / n_batches) * size for i in range(n_batches)]
    return [windows[start : start + size] for start in starts]


def seconds_of_second_pass(model, batches, average_decay):
    trainer = Trainer(model, 1e-3, 0, model.CLIP_NORM, average_decay)
    for _ in range(2):
        start = time.perf_counter()
        for batch in batches:
            trainer.step(batch, model.DROPOUT)
    return time.perf_counter() - start


def speed(name, vocabulary, pairs, folder, n_steps, n_threads):
    torch.set_num_threads(int(n_threads))
    torch.set_flush_denormal(True)
    folder = Path(folder)
    (folder / "model").mkdir(parents=True)
    shutil.copy(vocabulary, folder / "model" / "vocab.txt")
    model, table = new_model(folder / "model", name, MODELS[name].DEFAULTS, GLOVE_SIZE)
    groups = grouped_batches(BertWordPieceTokenizer(vocabulary), pairs, model.BATCH, int(n_steps))
    windows = [window for group in groups for window in group]
    write_pairs(folder / "pairs.json", [window["paragraph"] for window in windows])
    batches, seconds = [batch_of(group, table) for group in groups], {}
    for layout in ("padded", "packed") if name == "drqa" else ("padded",):
        model.packs = layout == "packed"
        seconds[layout] = seconds_of_second_pass(model, batches, 0.9999 * (name == "qanet"))
    n_tokens = sum(window["n_tokens"] for window in windows)
    print(json.dumps({"tokens": n_tokens, "seconds": seconds, "torch": torch.__version__}))


if __name__ == "__main__":
    {"fixtures": fixtures, "speed": speed}[sys.argv[1]](*sys.argv[2:])
