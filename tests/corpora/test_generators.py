"""Ellipses generated from constituency and dependency trees."""

import json
import re
from collections import Counter

import pytest
from conversion import conllu, convert, texts, write
from program import spanmix

# Each sentence as brackets, and as rows of word, tag, head and relation.
SENTENCES = {
    "past": (
        "(S (NP (PRP She)) (VP (VBD sold) (NP (DT the) (NN bike))) (. .))",
        "She PRP 2 nsubj, sold VBD 0 root, the DT 4 det, bike NN 2 obj, . . 2 punct",
    ),
    "negated": (
        "(S (NP (PRP We)) (VP (MD ca) (RB n't) (VP (VB swim) (ADVP (RB far)))) (. .))",
        "We PRP 4 nsubj, ca MD 4 aux, n't RB 4 advmod, swim VB 0 root, far RB 4 advmod, "
        ". . 4 punct",
    ),
    "copula": (
        "(S (NP (PRP I)) (VP (VBP 'm) (ADJP (RB very) (JJ tired))) (. .))",
        "I PRP 4 nsubj, 'm VBP 4 cop, very RB 4 advmod, tired JJ 0 root, . . 4 punct",
    ),
    "question": (
        "(SQ (VBP Do) (NP (PRP you)) (VP (VB play) (NP (NN chess))) (. ?))",
        "Do VBP 3 aux, you PRP 3 nsubj, play VB 0 root, chess NN 3 obj, ? . 3 punct",
    ),
    "command": (
        "(S (VP (VB Shut) (NP (DT the) (NN gate))) (. .))",
        "Shut VB 0 root, the DT 3 det, gate NN 1 obj, . . 1 punct",
    ),
    "noun": (
        "(NP (JJ Free) (NN will) (. .))",
        "Free JJ 2 amod, will NN 0 root, . . 2 punct",
    ),
    "relative": (
        "(NP (NP (NNS Bikes)) (SBAR (S (NP (PRP she)) (VP (VBD sold) (ADVP (RB cheaply))))))",
        "Bikes NNS 0 root, she PRP 3 nsubj, sold VBD 1 acl:relcl, cheaply RB 3 advmod",
    ),
}


def rows(name):
    cells = (row.split() for row in SENTENCES[name][1].split(", "))
    return "".join(
        f"{i}\t{word}\t_\t_\t{tag}\t_\t{head}\t{relation}\t_\t_\n"
        for i, (word, tag, head, relation) in enumerate(cells, 1)
    )


def generate(folder, form, kind, *names, copies=300):
    """Each copy is a document, whose name draws other patterns."""
    if form == "ptb":
        text = "# d{}\n" + "".join(f"(ROOT {SENTENCES[name][0]})\n" for name in names)
    else:
        text = "# newdoc id = d{}\n" + "".join(rows(name) + "\n" for name in names)
    path = write(folder / "trees", "".join(text.format(i) for i in range(copies)))
    return convert(folder, form, path, "--kind", kind)


def answered(done):
    return [q for q in done.questions if not q["is_impossible"]]


@pytest.mark.parametrize("kind", ["vpe", "sluice"])
def test_both_kinds_of_tree_give_the_same_pairs(tmp_path, kind):
    first, second = (
        generate(tmp_path, form, kind, *SENTENCES, copies=30) for form in ("ptb", "ud")
    )
    assert len(first.questions) > 40
    assert first.questions == second.questions


@pytest.mark.parametrize(
    ("name", "antecedent", "triggers"),
    [
        ("past", "sold the bike", "did could to done would have doing"),
        ("negated", "swim far", "can ca will to should"),
        ("copula", "very tired", "am is are"),
        ("question", "play chess", "do"),
        ("command", "shut the gate", "will ca did do to can"),
    ],
)
def test_a_vp_ellipsis_agrees_with_its_clause(tmp_path, name, antecedent, triggers):
    found = answered(generate(tmp_path, "ud", "vpe", name))
    assert {texts(q)[0].lower() for q in found} == {antecedent}
    assert {q["trigger"].lower() for q in found} == set(triggers.split())
    clash = r"(?i)\b(I (is|are|does)|(he|she) (am|are|do)|(we|they|others) (am|is|does)|am n't)\b"
    assert not [q["context"] for q in found if re.search(clash, q["context"])]


def test_a_sluice_asks_about_its_clause(tmp_path):
    found = answered(generate(tmp_path, "ud", "sluice", "past"))
    asked = {(q["trigger"].lower(), texts(q)[0].lower()) for q in found}
    assert {answer for word, answer in asked if word == "who"} == {"someone sold the bike"}
    assert {(word, "she sold the bike") for word in ("why", "how", "when", "where")} < asked
    negated = answered(generate(tmp_path, "ud", "sluice", "negated"))
    assert {q["trigger"].lower() for q in negated} == {"why"}


@pytest.mark.parametrize("kind", ["vpe", "sluice"])
def test_antecedents_are_near_distant_following_or_absent(tmp_path, kind):
    done = generate(tmp_path, "ud", kind, "past")
    places = {(q["attributes"]["distance"], q["attributes"]["direction"]) for q in answered(done)}
    assert {("0", "before"), ("1", "before"), ("2", "before"), ("0", "after")} <= places
    assert 0 < len(done.questions) - len(answered(done)) < len(done.questions) / 10
    assert all(bool(q["answers"]) != q["is_impossible"] for q in done.questions)


def test_documents_have_the_triggers_of_both_kinds_and_no_look_alike(tmp_path):
    name = next(iter(SENTENCES))
    expected = {
        kind: len(answered(generate(tmp_path, "ud", kind, name))) for kind in ("vpe", "sluice")
    }
    path = tmp_path / "documents.jsonl"
    spanmix("convert", "ud", tmp_path / "trees", "--kind=document", "-o", path)
    documents = [json.loads(line)["document"] for line in path.read_text().splitlines()]
    triggers = [trigger for document in documents for trigger in document["triggers"]]
    assert Counter(trigger["layer"] for trigger in triggers) == expected
    assert all("antecedent" in trigger for trigger in triggers)


def test_a_noun_is_a_look_alike_and_a_relative_clause_gives_nothing(tmp_path):
    done = generate(tmp_path, "ud", "vpe", "noun", "relative", copies=5)
    assert [(q["trigger"], q["is_impossible"]) for q in done.questions] == [("will", True)] * 5


@pytest.mark.parametrize("form", ["ptb", "ud"])
def test_a_split_keeps_its_own_documents_with_the_same_pairs(tmp_path, form):
    whole = generate(tmp_path, form, "vpe", "past", "copula", copies=4)
    split = ("--split", "train", "--split-file", write(tmp_path / "train.ids", "d2\n"))
    part = convert(tmp_path, form, tmp_path / "trees", "--kind", "vpe", *split)
    assert part.questions == [q for q in whole.questions if q["id"].startswith("d2:")]


def test_heads_in_a_circle_or_outside_the_sentence_give_no_clause(tmp_path):
    broken = [rows("past").replace("\t0\troot", f"\t{head}\troot") for head in (4, 900)]
    path = write(tmp_path / "a.conllu", "\n".join([*broken, rows("copula")]))
    done = convert(tmp_path, "ud", path, "--kind", "vpe")
    assert [q["id"] for q in done.questions] == ["a:3:0:vpe"]


def test_trees_without_the_treebanks_tags_are_refused(tmp_path):
    path = write(tmp_path / "a.conllu", conllu("1 She PRON 2 nsubj _", "2 left VERB 0 root _"))
    done = spanmix("convert", "ud", path, "--kind", "vpe", "-o", tmp_path / "out.json", status=2)
    assert done.stderr.endswith("has a Penn Treebank tag as its XPOS\n")


@pytest.mark.parametrize(("kind", "n_pairs"), [("vpe", 8118), ("sluice", 4239)])
def test_gums_training_trees(tmp_path, data, kind, n_pairs):
    split = ("--split", "train", "--split-file", data / "gum/splits.md")
    done = convert(tmp_path, "ptb", data / "gum/const", "--kind", kind, *split)
    assert len(done.questions) == n_pairs
    assert max(len(q["context"].split()) for q in done.questions) <= 100
    for question in answered(done):
        start, answer = question["answers"][0]["answer_start"], texts(question)[0]
        assert not start <= question["anaphor"][0] < start + len(answer)
