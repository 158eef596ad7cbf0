"""CorefUD files, and the other forms that gold answers and predictions come in."""

import json

import pytest
from conversion import conllu, write
from program import refusal, spanmix
from pytest import approx
from scoring import score

HEADER = "# global.Entity = eid-etype-head-other\n"


def corefud(path, *cells, newdoc="# newdoc id = d\n", copies=1):
    """Words 1 to 6, and an empty node after the third."""
    ids = ["1", "2", "3", "3.1", "4", "5", "6"]
    rows = [f"{i} w X _ _ Entity={cell}" for i, cell in zip(ids, cells, strict=True)]
    return write(path, (newdoc + HEADER + conllu(*rows)) * copies)


def b_cubed(*args):
    scores = score(*args)
    return scores["b_cubed_recall"], scores["b_cubed_precision"]


@pytest.fixture
def key(tmp_path):
    """e1 has words 1-2, a zero and word 4; e2 has word 6."""
    return corefud(
        tmp_path / "key.conllu", "(e1--2", "e1)", "", "(e1--1)", "(e1--1)", "", "(e2--1)"
    )


def test_heads_and_singletons(key, tmp_path):
    response = corefud(tmp_path / "r.conllu", "", "(a--1)", "", "(a--1)", "(a--1)", "(b--1)", "")
    assert b_cubed(key, response) == approx((100 / 3, 100 / 3))
    assert b_cubed(key, response, "--no-singletons") == approx((400 / 9, 400 / 9))
    assert b_cubed(key, response, "--match", "head") == approx((75, 75))
    assert score(key, response, "--match=head", "--no-singletons")["conll"] == approx(100)


@pytest.mark.parametrize("match", ["exact", "head"])
def test_a_singleton_written_twice_is_a_singleton(tmp_path, match):
    once = corefud(tmp_path / "once.conllu", "(a--1)", "(a--1)", "", "", "", "", "")
    repeats = ["(a--1)(a--1)", "(a--1)", "(b--1)(b--1)", "(c--1)(c--1)", "(d--1(d--1", "d)d)", ""]
    twice = corefud(tmp_path / "twice.conllu", *repeats)
    assert b_cubed(once, twice, "--match", match) == approx((100, 40))
    for files in ((once, twice), (twice, once)):
        assert score(*files, "--match", match, "--no-singletons")["conll"] == approx(100)


def test_the_same_words_with_another_head_do_not_match_by_head(key, tmp_path):
    response = corefud(tmp_path / "r.conllu", "(a--1", "a)", "", "(a--1)", "(a--1)", "", "(b--1)")
    assert score(key, response)["conll"] == approx(100)
    assert b_cubed(key, response, "--match=head") == approx((700 / 12, 700 / 12))


def test_of_two_with_one_head_the_fuller_one_matches(tmp_path):
    key = corefud(tmp_path / "k.conllu", "(a--3", "", "a)", "", "", "", "(a--1)")
    response = corefud(tmp_path / "r.conllu", "", "(a--2", "(b--1)a)", "", "", "", "(a--1)")
    assert score(key, response, "--match=head")["muc"] == approx(100)


def test_a_mention_in_pieces_is_all_its_words(tmp_path):
    key = corefud(tmp_path / "k.conllu", "(a[1/2]--1)", "", "(a[2/2]--1)", "", "", "", "(a--1)")
    assert score(key, key)["muc"] == approx(100)
    for cells in (["(a--1)", "", ""], ["(a--1", "", "a)"]):
        response = corefud(tmp_path / "r.conllu", *cells, "", "", "", "(a--1)")
        assert score(key, response)["muc"] == 0
        assert score(key, response, "--match=head")["muc"] == approx(100)


def test_documents_without_names_pair_up_in_order(key, tmp_path):
    write(key, key.read_text() + key.read_text().replace("id = d", "id = e"))
    cells = ["(a--2", "a)", "", "(a--1)", "(a--1)", "", "(b--1)"]
    response = corefud(tmp_path / "r.conllu", *cells, newdoc="# newdoc\n", copies=2)
    assert score(key, response)["conll"] == approx(100)


def test_what_cannot_be_scored_is_refused(key, tmp_path):
    damaged = corefud(tmp_path / "r.conllu", "(a--1", "", "", "", "", "", "")
    assert "r.conllu:3: a mention opens" in refusal("score", key, damaged)
    headless = corefud(tmp_path / "r.conllu", "(a", "a)", "", "", "", "", "")
    assert "r.conllu:3: the mention has no head" in refusal("score", key, headless, "--match=head")


def gold(path, answer):
    question = {"id": "q", "question": "?", "answers": [{"text": answer, "answer_start": 0}]}
    return write(
        path, json.dumps({"data": [{"paragraphs": [{"context": answer, "qas": [question]}]}]})
    )


@pytest.mark.parametrize(
    ("answer", "predicted", "f1", "character_f1"),
    [
        ("北京大学", "在北京大学。", 0, 800 / 9),
        ("1998年", "1998", 0, 200 / 3),
        ("แมวดำ", "แมว", 0, 75),
        ("red kiln", "kiln", 200 / 3, None),
    ],
)
def test_f1_by_characters_from_a_list(tmp_path, answer, predicted, f1, character_f1):
    name = "p.jsonl" if character_f1 else "p.json"  # a list is read under either name
    path = write(tmp_path / name, json.dumps([{"id": "q", "prediction_text": predicted}]))
    scores = score(gold(tmp_path / "g.json", answer), path)
    assert (scores["f1"], scores.get("character_f1")) == approx((f1, character_f1))


def test_predictions_under_another_formats_name_get_a_warning(tmp_path):
    args = ["predict", gold(tmp_path / "g.json", "Ann"), "--baseline=gold", "-o"]
    assert "will hold JSON" in spanmix(*args, tmp_path / "p.conllu").stderr
    assert "will hold JSON" not in spanmix(*args, tmp_path / "p.json").stderr


def test_an_export_has_no_control_characters(tmp_path):
    text = write(tmp_path / "a.txt", "# x\x1b[2J\u202e\n[A\x1bn|1] left. [She|1] ran.\n")
    pairs, predictions = tmp_path / "a.json", tmp_path / "p.jsonl"
    spanmix("convert", "marked", text, "--kind=coref", "-o", pairs)
    spanmix("predict", pairs, "--baseline=gold", "-o", predictions)
    spanmix("score", pairs, predictions, "--export-key", tmp_path / "key")
    exported = (tmp_path / "key").read_text(encoding="utf-8")
    assert "She" in exported and not {"\x1b", "\u202e"} & set(exported)
