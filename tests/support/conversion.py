"""Runs `spanmix convert`, and reads what it wrote without the program's help."""

import json
import re
from dataclasses import dataclass

from program import refusal, spanmix


@dataclass
class Converted:
    articles: list
    questions: list  # each also has its "context", and the words of its "trigger"
    report: str

    @property
    def counts(self):
        """Read, kept and dropped, as reported."""
        found = re.search(r"read (\d+), kept (\d+), dropped (\d+)", self.report)
        return tuple(map(int, found.groups()))

    @property
    def asked(self):
        return [(q["question"], texts(q)) for q in self.questions]


def texts(question, key="answers"):
    return [answer["text"] for answer in question.get(key, [])]


def load_questions(articles):
    """Every question, after checking its offsets."""
    questions = []
    for paragraph in (p for article in articles for p in article["paragraphs"]):
        context = paragraph["context"]
        for question in paragraph["qas"]:
            for answer in question["answers"] + question.get("lenient_answers", []):
                assert context.startswith(answer["text"], answer["answer_start"])
            trigger = context[slice(*question.get("anaphor", (0, 0)))]
            if "mark" in question:
                mark = re.sub(r"[\r\n\t]", " ", f"<ref> {trigger} </ref>")
                assert question["question"][slice(*question["mark"])] == mark
            questions.append({**question, "context": context, "trigger": trigger})
    return questions


def convert(folder, *args):
    """Convert to folder/pairs.json. The report must agree with the file."""
    path = folder / "pairs.json"
    report = spanmix("convert", *args, "-o", path).stderr
    articles = json.loads(path.read_text(encoding="utf-8"))["data"]
    done = Converted(articles, load_questions(articles), report)
    dropped = sum(sum(article.get("dropped", {}).values()) for article in articles)
    assert done.counts == (len(done.questions) + dropped, len(done.questions), dropped)
    return done


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def conllu(*rows):
    """Rows of id, word, part of speech, head, relation and the last column."""
    lines = []
    for row in rows:
        number, word, tag, head, relation, misc = row.split()
        lines.append("\t".join([number, word, "_", tag, "_", "_", head, relation, "_", misc]))
    return "\n".join(lines) + "\n\n"


def links(done):
    """(anaphor, first answer) of each question that is answered by other words than its own."""
    return [
        (q["trigger"], texts(q)[0])
        for q in done.questions
        if q["answers"]
        and (q["answers"][0]["answer_start"], texts(q)[0]) != (q["anaphor"][0], q["trigger"])
    ]


def refused(folder, *args):
    return refusal("convert", *args, "-o", folder / "out.json")
