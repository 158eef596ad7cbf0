"""What all formats share: contexts, splits, options, and safety. Also the format `marked`."""

import gzip
import hashlib
import json
import os
import subprocess

import pytest
from conversion import convert, texts, write
from program import ROOT, refusal, spanmix

STORY = """\
# story
[A ship|1] left Oslo.
It rained.
[The captain of the guard|2<1] slept.
Gulls cried.
Night fell.
[His ^cabin amidships|<2] was cold, like [the deck|<1].
[The mate|<3] woke [the cook|3].
"""


@pytest.fixture
def story(tmp_path):
    return write(tmp_path / "story.txt", STORY)


def test_bridging_in_the_papers_context(story, tmp_path):
    done = convert(tmp_path, "marked", story, "--kind", "bridging")
    assert done.asked == [
        ("The captain of what?", ["A ship"]),
        ("His cabin of what?", []),
        ("the deck of what?", ["A ship"]),
    ]
    assert [q["is_impossible"] for q in done.questions] == [False, True, False]
    assert done.questions[2]["context"] == (
        "A ship left Oslo. Gulls cried. Night fell. His cabin amidships was cold, like the deck."
    )
    assert done.questions[2]["attributes"] == {
        "form": "definite",
        "word": "the ...",
        "distance": "3-5",
        "direction": "before",
    }
    assert "dropped 1: no mention of the antecedent ends before the anaphor" in done.report
    (article,) = done.articles
    assert [len(p["qas"]) for p in article["paragraphs"]] == [1, 2]
    assert article["paragraphs"][1]["excerpts"] == [[0, 0, 17], [18, 61, 69]]


def test_another_context_leaves_an_outside_answer_wrong_not_impossible(story, tmp_path):
    done = convert(tmp_path, "marked", story, "--kind", "bridging", "--context", "3,1")
    cabin, deck = done.questions[1:]
    assert deck["context"].startswith("The captain") and deck["context"].endswith("the cook.")
    assert (deck["answers"], deck["is_impossible"]) == ([], False)
    assert texts(cabin) == ["The captain of the guard"]
    assert texts(cabin, "lenient_answers") == ["The captain", "captain"]
    assert "kept 1 with no answer in the context" in done.report


def test_the_three_lenient_variants_and_times(tmp_path):
    text = "[The total claims from the flood|1] rose [last week|2] or [then|3 time].\n[The sum|<1]"
    done = convert(tmp_path, "marked", write(tmp_path / "a.txt", text), "--kind", "bridging")
    variants = texts(done.questions[0], "lenient_answers")
    assert variants == ["The total claims", "total claims", "claims"]
    mentions = done.articles[0]["document"]["mentions"]
    assert [m.get("is_time", False) for m in mentions] == [False, True, True, False]


@pytest.mark.parametrize(
    ("options", "answers"),
    [
        ([], ["Zoë", "Zoë", "Zoë", "a 🐕"]),
        (["--antecedent", "nearest"], ["Zoë", "Zoë", "she", "a 🐕"]),
        (["--antecedent", "nearest", "--anaphoric-only"], ["Zoë", "she"]),
    ],
)
def test_coreference_answers(tmp_path, options, answers):
    path = write(tmp_path / "a.txt", "[Zoë|z] \\[sic\\] said [she|z] knew [she|z] had [a 🐕|].")
    done = convert(tmp_path, "marked", path, "--kind", "coref", *options)
    assert [texts(q)[0] for q in done.questions] == answers
    marked = "Zoë [sic] said she knew <ref> she </ref> had a 🐕."
    assert marked in [q["question"] for q in done.questions]
    assert len(done.articles[0]["document"]["mentions"]) == 4


def test_marked_questions(tmp_path):
    path = write(tmp_path / "a.txt", "[Ann|1] sang.\n? Who sang? <1\n? Who danced? <-\n")
    done = convert(tmp_path, "marked", path, "--kind", "squad")
    assert done.asked == [("Who sang?", ["Ann"]), ("Who danced?", [])]
    assert done.questions[1]["is_impossible"]
    assert json.loads((tmp_path / "pairs.json").read_text())["version"] == "v2.0"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[open", "does not close"),
        ("[no label]", "[words|labels]"),
        ("[ |1]", "holds no word"),
        ("[a^|1]", "no word follows"),
        ("[a|<9]", "label '9'"),
        ("[a|<]", "no label follows"),
        ("[a|1 2]", "not a label"),
        ("? Who", "answer's label"),
        pytest.param("[" + "a " * 2001 + "|1]", "limit of 2000 words", id="long"),
        ("[" * 40, "nest more than"),
    ],
)
def test_malformed_marks(tmp_path, line, cause):
    path = write(tmp_path / "a.txt", f"# a\n\n{line}\n")
    message = refusal("convert", "marked", path, "--kind", "coref", "-o", tmp_path / "out.json")
    assert "a.txt:3: " in message and cause in message
    assert os.listdir(tmp_path) == ["a.txt"]


@pytest.fixture
def documents(tmp_path):
    return write(tmp_path / "all.txt", "".join(f"# doc {i}\n[Ann|1] ran.\n" for i in range(60)))


def titles(folder, documents, *options):
    done = convert(folder, "marked", documents, "--kind", "coref", *options)
    return [article["title"] for article in done.articles]


def test_the_fixed_split_is_as_documented(documents, tmp_path):
    def split_of(name):
        tenth = int(hashlib.sha256(name.encode()).hexdigest()[:8], 16) % 10
        return {0: "test", 1: "dev"}.get(tenth, "train")

    names = titles(tmp_path, documents)
    assert len(names) == 60
    assert (
        "80/10/10" in convert(tmp_path, "marked", documents, "--kind=coref", "--split=dev").report
    )
    for split in ("train", "dev", "test"):
        expected = [name for name in names if split_of(name) == split]
        assert titles(tmp_path, documents, "--split", split) == expected


@pytest.mark.parametrize(
    ("name", "given", "text"),
    [
        ("list.txt", "list.txt", "\ufeffdoc 3\r\n\r\nsome/folder/doc 7.tsv\r\nabsent"),
        ("s.md", "s.md", "# Splits\nIntro\n## dev\n * doc 3\n- doc 7\n- absent\n## test\n* doc 1"),
        ("t.md", "t.md", "# Train\ndoc 1\n# Dev set:\ndoc 3\ndoc 7\nabsent\n# TEST\ndoc 2"),
        ("fold/dev.ids", "fold", "doc 3\ndoc 7\nabsent\n"),
    ],
)
def test_split_files(documents, tmp_path, name, given, text):
    write(tmp_path / name, text)
    options = ["--kind", "coref", "--split", "dev", "--split-file", tmp_path / given]
    done = convert(tmp_path, "marked", documents, *options)
    assert [article["title"] for article in done.articles] == ["doc 3", "doc 7"]
    assert "lists but the input lacks: 1" in done.report


def test_a_listed_folder_tells_namesakes_apart(tmp_path):
    text = "".join(f"# {kind}/cnn_0008\n[Ann|1] hid [her|1] key.\n" for kind in ("bc", "bn"))
    args = ["marked", write(tmp_path / "news.txt", text), "--kind=coref", "--split=dev"]
    done = convert(tmp_path, *args, "--split-file", write(tmp_path / "list", "data/bn/cnn_0008"))
    assert [article["title"] for article in done.articles] == ["bn/cnn_0008"]
    assert "80/10/10" not in done.report


def test_files_as_people_save_them(story, tmp_path):
    clean = convert(tmp_path, "marked", story, "--kind", "bridging").articles
    folder = tmp_path / "-odd [name] é 🐕"
    write(folder / "._story.txt", "\0")
    messy = "\ufeff" + STORY.rstrip().replace("\n", " \r\n\r\n")
    (folder / "story.txt.gz").write_bytes(gzip.compress(messy.encode()))
    (folder / "loop").symlink_to(folder)
    assert convert(tmp_path, "marked", folder, "--kind", "bridging").articles == clean


def test_json_lines_hold_the_same_articles(documents, tmp_path):
    articles = convert(tmp_path, "marked", documents, "--kind", "coref").articles
    spanmix("convert", "marked", documents, "--kind", "coref", "-o", tmp_path / "pairs.jsonl")
    lines = (tmp_path / "pairs.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == articles
    assert convert(tmp_path, "squad", tmp_path / "pairs.jsonl").articles == articles


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("xml story.txt", "unknown format 'xml'; known: squad, mrqa"),
        ("conllu story.txt", "needs --kind coref or bridging"),
        ("conll story.txt --kind vpe", "needs --kind coref, not vpe"),
        ("marked absent.txt --kind vpe", "absent.txt: No such file"),
        ("conll .", "no file whose name ends in .conll"),
        ("marked story.txt --kind vpe --context 3", "--context '3'"),
        ("marked story.txt --kind vpe --context=-1,0", "--context '-1,0'"),
        ("marked story.txt --kind vpe --split val", "unknown split 'val'"),
        ("marked story.txt --kind vpe --split-file story.txt", "needs --split"),
        ("marked story.txt --kind vpe --anaphoric-only", "--anaphoric-only does not apply"),
        ("marked story.txt --kind coref --antecedent last", "unknown antecedent"),
        ("marked story.txt --kind squad", "no question was kept"),
        ("marked story.txt story.txt --kind coref", "is used twice"),
        ("squad story.txt --context 1,1", "--context does not apply"),
        ("bos-spenader story.txt", "--text"),
    ],
)
def test_bad_usage_leaves_the_old_output(story, tmp_path, args, cause):
    old = write(tmp_path / "out.json", "old")
    assert cause in refusal("convert", *args.split(), "-o", "out.json", cwd=tmp_path)
    assert old.read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["out.json", "story.txt"]


def test_the_output_never_replaces_an_input(story, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    output = tmp_path / "link" / "story.txt"
    assert "would overwrite" in refusal("convert", "marked", story, "--kind", "vpe", "-o", output)
    assert story.read_text() == STORY


def test_help_and_the_manual_name_every_format(tmp_path):
    message = refusal("convert", "?", "x", "-o", tmp_path / "out.json")
    formats = message.split("known: ")[1].split(", ")
    shown = spanmix("convert", "--help").stdout
    manual = (ROOT / "docs/data.md").read_text(encoding="utf-8")
    assert len(formats) >= 12
    assert all(f"\n  {name} " in shown and f"| `{name}` |" in manual for name in formats)


def test_the_manuals_examples(tmp_path):
    def block(page, opening):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        return text[text.index(opening) :].split("```")[0]

    article = json.loads(block("formats.md", '{"spanmix_format"'))
    path = write(tmp_path / "a.jsonl", json.dumps(article))
    assert convert(tmp_path, "squad", path).articles == [article]
    path = write(tmp_path / "a.txt", block("data.md", "# bike"))
    done = convert(tmp_path, "marked", path, "--kind", "bridging")
    assert done.asked == [("the chain of what?", ["a bike"])]


def test_the_sample_is_what_its_source_gives(tmp_path):
    sample = ROOT / "examples/sample"
    subprocess.run([sample / "rebuild", tmp_path], check=True, capture_output=True)
    for kind in ("sluice", "vpe", "coref", "bridging", "squad"):
        contexts = []
        for name in (f"{kind}-train.json", f"{kind}-dev.json"):
            assert (tmp_path / name).read_bytes() == (sample / name).read_bytes()
            articles = json.loads((sample / name).read_bytes())["data"]
            contexts.append({p["context"] for a in articles for p in a["paragraphs"]})
        assert not contexts[0] & contexts[1]
