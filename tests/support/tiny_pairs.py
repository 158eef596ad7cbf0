"""Small pairs files and tokenizers for the tests of shard, inspect and fetch."""

import json
import string

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def letter_model(folder):
    """A model folder whose tokenizer makes a piece of every letter."""
    letters = string.ascii_lowercase + string.digits
    entries = [*SPECIALS, *letters, *string.punctuation, *("##" + c for c in letters)]
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(entries) + "\n")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    return folder


def question(name, context, answer=None, text="what?", **extra):
    answers = [{"text": answer, "answer_start": context.index(answer)}] if answer else []
    return {"id": name, "question": text, "answers": answers, **extra}


def article(context, *questions, **extra):
    return {"title": "t", "paragraphs": [{"context": context, "qas": list(questions)}], **extra}


def write_pairs(path, *articles):
    path.write_text(json.dumps({"data": articles}))
    return path
