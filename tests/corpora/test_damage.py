"""The rule for damaged records, and the files that could be misread in silence."""

import json

import pytest
from conversion import conllu, convert, json_lines, links, refused, texts, write
from program import refusal, spanmix
from scoring import score


def squad(context, *questions, **top):
    paragraph = {"context": context, "qas": list(questions)}
    return json.dumps({**top, "data": [{"title": "t", "paragraphs": [paragraph]}]})


def question(name, *answers, **fields):
    answers = [{"text": text, "answer_start": start} for text, start in answers]
    return {"id": name, "question": f"{name}?", "answers": answers, **fields}


FAR = "x" * 40
PLACEMENTS = [
    ("a red kiln, a red kiln", "red kiln", 16, ("red kiln", 14)),
    ("a red kiln, a red kiln", "red kiln", 0, ("red kiln", 2)),
    ("a red kiln, a red kiln", "red kiln", " 14", ("red kiln", 14)),
    ("a red kiln, a red kiln", "red kiln", -1, None),
    ("a red kiln", "red kiln", -1, ("red kiln", 2)),
    ("a red kiln", "red kiln", None, ("red kiln", 2)),
    ("a red kiln", "Red Kiln", 2, ("red kiln", 2)),
    ("a red\u00a0 kiln", " red kiln ", 2, ("red\u00a0 kiln", 2)),
    ("🐌" * 12 + " tea, then   tea", "tea", 25, ("tea", 25)),
    ("🐌" * 12 + " tea, then tea", "tea", 25, ("tea", 13)),
    ("a\r\n" * 12 + "tea " + FAR + " tea", "tea", 24, ("tea", 36)),
    ("é" * 30 + " tea " + FAR + " tea", "tea", 61, ("tea", 31)),
    ("then he ran", "he", 2, ("he", 5)),
    ("tea " + FAR + " tea", "tea", 22, None),
    ("in 1941 " + FAR, "41", 30, None),
    ("他们在北京住了三年", "北京", -1, ("北京", 3)),
    ("a red kiln", "", 0, None),
]


def test_answers_are_placed_only_without_doubt(tmp_path):
    articles = [
        {"paragraphs": [{"context": context, "qas": [question(f"q{i}", (text, start))]}]}
        for i, (context, text, start, _) in enumerate(PLACEMENTS)
    ]
    done = convert(tmp_path, "squad", write(tmp_path / "a.json", json.dumps({"data": articles})))
    for found, (_, text, _, expected) in zip(done.questions, PLACEMENTS, strict=True):
        spans = [(a["text"], a["answer_start"]) for a in found["answers"]]
        assert spans == ([expected] if expected else []), found
        assert not found["is_impossible"]
        assert texts(found, "text_answers") == ([text] if text and not expected else [])
    assert "kept 4 whose answer has no place" in done.report
    assert "first at " in done.report and "a.json: article 4: paragraph 1" in done.report


def test_ids_and_bad_questions(tmp_path):
    ann = ("Ann", 0)
    nameless = {"question": "Who?", "answers": [{"text": "Ann", "answer_start": 0}]}
    questions = [question("7", ann), question("7", ann), nameless, {"id": "9"}, question("8", ann)]
    path = write(tmp_path / "a.json", squad("Ann ran.", *questions))
    done = convert(tmp_path, "squad", path)
    assert [q["id"] for q in done.questions] == ["7", "7#2", "a:1:1:3", "8"]
    assert done.counts == (5, 4, 1)
    assert "question 3 has no id" in refused(tmp_path, "squad", path, "--strict")
    assert "convert squad` mends" in refusal("inspect", path)


def test_lists_without_data_and_numbers_for_text(tmp_path):
    paragraph = {"context": "In 1941.", "qas": [question("a", (1941, 3)), question("b")]}
    columns = [{"text": ["1941"]}, {"text": [1941], "answer_start": 3}]
    files = [
        ("squad", [{"title": 12, "paragraphs": [paragraph]}], [False, True]),
        ("jsonl", [paragraph], [False, True]),
        (
            "jsonl",
            [{"context": "In 1941.", "question": "?", "answers": c} for c in columns],
            [False] * 2,
        ),
    ]
    for name, records, impossible in files:
        done = convert(tmp_path, name, write(tmp_path / "a.json", json.dumps(records)))
        assert [q["is_impossible"] for q in done.questions] == impossible
        assert [texts(q) for q in done.questions] == [[] if i else ["1941"] for i in impossible]


def flat(name, text="Ann", start=0):
    answers = {"text": [text], "answer_start": [start]}
    return {"id": name, "context": "Ann ran.", "question": "Who?", "answers": answers}


def test_a_bad_line_is_dropped_unless_most_are_bad(tmp_path):
    path = write(tmp_path / "a.jsonl", json_lines([flat("a"), flat("b")]) + '{"id": "c", "con')
    done = convert(tmp_path, "jsonl", path)
    assert done.counts == (3, 2, 1) and "a.jsonl:3:" in done.report
    assert "a.jsonl:3:" in refused(tmp_path, "jsonl", path, "--strict")
    write(path, json_lines([flat("a"), flat("b", "Bo"), flat("c", "Cy")]))
    message = refused(tmp_path, "jsonl", path)
    assert "a.jsonl:2: question 'b'" in message and "(2 of the 3 read)" in message
    assert not (tmp_path / "out.json").exists()


def test_only_a_sizeable_bad_file_stops_a_folder(tmp_path):
    write(tmp_path / "in/a.jsonl", json_lines(flat(f"a{i}") for i in range(30)))
    write(tmp_path / "in/b.jsonl", "{}\n" * 9)
    assert convert(tmp_path, "jsonl", tmp_path / "in").counts == (39, 30, 9)
    write(tmp_path / "in/b.jsonl", "{}\n" * 10)
    assert "b.jsonl:1: " in refused(tmp_path, "jsonl", tmp_path / "in")


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("wrap", [list, lambda records: {"version": 2, "data": records}])
def test_flat_records_in_one_value(tmp_path, wrap, indent):
    records = [flat("a"), {**flat("b"), "answers": []}]
    path = write(tmp_path / "a.json", json.dumps(wrap(records), indent=indent))
    done = convert(tmp_path, "jsonl", path)
    assert [(texts(q), q["is_impossible"]) for q in done.questions] == [
        (["Ann"], False),
        ([], True),
    ]


def test_empty_answers_mean_no_answer_only_in_a_labelled_foreign_file(tmp_path):
    def impossible(*questions, **top):
        path = write(tmp_path / "a.json", squad("Ann ran.", *questions, **top))
        return json.loads(spanmix("inspect", path, "--json").stdout)["impossible"]

    answered, empty = question("a", ("Ann", "0")), question("b")
    assert impossible(answered, empty, spanmix_format=1) == 0
    assert impossible(answered, question("b", is_impossible=False)) == 0
    assert impossible(empty) == 0
    assert impossible(answered, empty) == 1
    predictions = write(tmp_path / "p.json", '{"a": "Ann", "b": ""}')
    assert score(tmp_path / "a.json", predictions)["f1"] == 100


def conll(name, *sentences):
    """Sentences of WORD or WORD/BRACKETS."""
    rows = [
        "".join(
            f"{name} 0 {i} {word.partition('/')[0]} {word.partition('/')[2] or '-'}\n"
            for i, word in enumerate(sentence.split())
        )
        for sentence in sentences
    ]
    return f"#begin document {name}\n" + "\n".join(rows) + "#end document\n"


@pytest.mark.parametrize("mask", ["___", "[WORD]"])
def test_masked_documents_are_dropped(tmp_path, mask):
    masked = conll("m", f"{mask}/(1) {mask} .", f"{mask}/(1) {mask} .")
    path = write(tmp_path / "a.conll", masked * 3 + conll("form", "Sign/(1) ___ and ___ it/(1)"))
    done = convert(tmp_path, "conll", path)
    assert done.counts == (8, 2, 6) and "masked" in done.report
    assert [a["title"] for a in done.articles if "document" in a] == ["form"]
    assert "'m' are masked" in refused(tmp_path, "conll", path, "--strict")


def test_masked_contexts_and_trees_are_dropped(tmp_path):
    path = write(tmp_path / "a.json", squad("__ ___ _", question("a", ("__", 0))))
    assert "masked" in refused(tmp_path, "squad", path)
    trees = "(S (NP (NN __)) (VBD ___))\n(S (NP (NP (NN ____)) (PP (IN _) (NP (NN __)))))\n"
    assert "masked" in refused(tmp_path, "ptb", write(tmp_path / "a.ptb", trees))


def test_a_mention_after_a_lost_one_is_not_taught_as_the_first(tmp_path):
    text = conll("d", "Ann/(1 met Bo/(2) .", "She/(1) hid .", "He/(2) saw her/(1) .")
    done = convert(tmp_path, "conll", write(tmp_path / "a.conll", text))
    assert [(q["trigger"], texts(q)) for q in done.questions] == [
        ("Bo", ["Bo"]),
        ("He", ["Bo"]),
        ("her", ["She"]),
    ]
    assert "a.conll:2: a mention opens here" in done.report


def test_a_lost_antecedent_is_not_taught_as_no_answer(tmp_path):
    def converted(third):
        filler = conllu("1 Oh X 0 root Entity=(9)")
        sentences = [filler, conllu("1 house X 0 root Entity=(1)"), filler, filler, third]
        text = "".join(sentences) + conllu("1 door X 0 root Bridge=1<2|Entity=(2)")
        path = write(tmp_path / "a.conllu", text)
        (asked,) = convert(tmp_path, "conllu", path, "--kind", "bridging").questions
        return texts(asked), asked["is_impossible"]

    assert converted(conllu("1 It X 0 root _")) == ([], True)
    assert converted(conllu("1 It X 0 root Entity=(1)")) == (["It"], False)
    assert converted("1 It Entity=(1)\n") == ([], False)


@pytest.mark.parametrize(
    "row",
    [
        "{n}\t{word}\t-\tlemma\t-\tX\t{brackets}",
        "{n}\t{word}\tX\t{brackets}",
        "doc {n} {word} X X {brackets}",
        "12 0 {n} {word} X {brackets}",
    ],
)
def test_the_word_follows_its_number(tmp_path, row):
    words = [("1990", "(time-1-The_year"), ("AD", "time-1)"), ("was", "-"), ("it", "(time-1)")]
    rows = [row.format(n=i + 1, word=w, brackets=b) for i, (w, b) in enumerate(words)]
    path = write(tmp_path / "a.conll", "\n".join(["#begin document d", *rows, "#end document"]))
    done = convert(tmp_path, "conll", path)
    assert done.questions[0]["context"] == "1990 AD was it"
    assert links(done) == [("it", "1990 AD")]


def test_a_bad_tree_leaves_the_others(tmp_path):
    good = "(ROOT (S (NN tea)))\n(ROOT (NP (NP (NN cost)) (PP (IN of) (NP (NN tea)))))\n"
    text = "(ROOT (S (NN lost)\n" + good + "(ROOT (S (NN a b)\n  (NN c)))\n" + good
    done = convert(tmp_path, "ptb", write(tmp_path / "a.ptb", text))
    assert [q["context"] for q in done.questions] == ["tea The cost"] * 2
    assert "dropped 2: the tree is malformed" in done.report


@pytest.mark.parametrize(
    ("given", "likely", "text"),
    [
        ("conllu --kind coref", "conll", conll("d", "Ann/(1)")),
        ("conll", "conllu", conllu("1 Ann X 0 root Entity=(1)")),
        ("conllu --kind coref", "conll-ua", "# global.columns = ID FORM IDENTITY\n1 Ann _\n"),
        ("conll", "webanno", "#FORMAT=WebAnno TSV 3.3\n1-1\t0-3\tAnn\n"),
        ("squad", "jsonl", json.dumps([flat("a")])),
        ("jsonl", "squad", squad("Ann", question("a", ("Ann", 0)))),
        ("jsonl", "clusters", '{"tokens": ["Ann"], "clusters": []}'),
        ("bos-spenader", "brat", "T1\tMarkable 0 3\tAnn\n"),
    ],
    ids=lambda value: value[:12],
)
def test_the_likely_format_is_named(tmp_path, given, likely, text):
    path = write(tmp_path / "corpus" / "a.data", text)
    for place in (path, path.parent):
        assert f"`spanmix convert {likely}`" in refused(tmp_path, *given.split(), place)
