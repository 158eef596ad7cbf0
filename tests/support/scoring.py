"""Small pairs and predictions for the tests of score and predict."""

import json
import re

from program import spanmix


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")
    return path


def write_pairs(path, *articles):
    return write_json(path, {"data": list(articles)})


def find(context, text, occurrence=0):
    """The [start, end] of a phrase."""
    return list(list(re.finditer(re.escape(text), context))[occurrence].span())


def answer(context, span):
    return {"text": context[span[0] : span[1]], "answer_start": span[0]}


def question(name, context, spans, **fields):
    answers = [answer(context, span) for span in spans]
    return {"id": name, "question": "Which?", "answers": answers, **fields}


def article(kind, context, questions, mentions=None, title="story"):
    """With mentions, the context is a whole document of one sentence."""
    paragraph = {"context": context, "qas": questions}
    result = {"title": title, "kind": kind, "paragraphs": [paragraph]}
    if mentions is not None:
        paragraph["excerpts"] = [[0, 0, len(context)]]
        words = [word.span() for word in re.finditer(r"\S+", context)]
        result["document"] = dict(text=context, words=words, sentences=[0], mentions=mentions)
    return result


def write_spans(path, context, spans_by_id):
    """Predictions with offsets, from each question's spans, best first."""
    with path.open("w", encoding="utf-8") as file:
        for name, spans in spans_by_id.items():
            found = [{"text": context[a:b], "start": a, "end": b} for a, b in spans]
            best = found[0]["text"] if found else ""
            print(json.dumps({"id": name, "answer": best, "spans": found}), file=file)
    return path


def score(*args):
    return json.loads(spanmix("score", *args, "--json").stdout)
