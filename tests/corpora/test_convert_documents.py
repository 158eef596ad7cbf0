"""`spanmix convert --kind document`."""

import json
import os
import subprocess

import pytest
from conversion import conllu, convert, json_lines, links, write
from documents import convert_documents, read_documents
from program import ROOT, refusal, spanmix

BIKE = conllu(
    "1 Zoë X _ _ Entity=(1)",
    "2 oiled X _ _ _",
    "3 her X _ _ Entity=(2(1)",
    "4 bike X _ _ Entity=2)",
) + conllu(
    "1 Its X _ _ Bridge=2<3|Entity=(3(2)",
    "2 chain X _ _ Entity=3)",
    "3 broke X _ _ _",
)
PLAIN = conllu("1 Al X _ _ Entity=(1)", "2 hurt X _ _ _", "3 himself X _ _ Entity=(1)")


def from_conllu(folder, text, *args):
    return convert_documents(folder, "conllu", write(folder / "a.conllu", text), *args)


def test_the_layers_are_the_corpus_s(tmp_path):
    text = f"# newdoc id = bike\n{BIKE}# newdoc id = plain\n{PLAIN}"
    bike, plain = from_conllu(tmp_path, text)
    assert bike["layers"] == plain["layers"] == ["coref", "singletons", "bridging"]
    assert bike.entities == [["Zoë", "her"], ["her bike", "Its"], ["Its chain"]]
    assert bike.bridges == [("Its chain", "her bike")]
    assert bike["doubts"] == plain["doubts"] == plain.bridges == []

    split = write(tmp_path / "dev.txt", "plain")
    (plain,) = from_conllu(tmp_path, text, "--split", "dev", "--split-file", split)
    assert plain["layers"] == ["coref", "singletons", "bridging"]


def test_a_stray_singleton_makes_no_layer(tmp_path):
    text = f"# newdoc\n{PLAIN}" * 10 + conllu("1 Bo X _ _ Entity=(2)")
    assert {tuple(d["layers"]) for d in from_conllu(tmp_path, text)} == {("coref",)}


def test_stated_layers(tmp_path):
    (bike,) = from_conllu(tmp_path, BIKE, "--layers", "coref")
    assert (bike.entities, bike.bridges) == ([["Zoë", "her"], ["her bike", "Its"]], [])
    (bike,) = from_conllu(tmp_path, BIKE, "--layers", "coref, bridging")
    assert (len(bike.entities), len(bike.bridges)) == (3, 1)
    (plain,) = from_conllu(tmp_path, PLAIN, "--layers", "coref,singletons,bridging")
    assert plain["layers"] == ["coref", "singletons", "bridging"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("conllu --kind document --layers nouns", "unknown layer 'nouns'"),
        ("conllu --kind document --layers singletons", "singletons go with coref"),
        ("conllu --kind document --thin 0", "--thin must be a whole number"),
        ("conllu --kind document --thin 2 --layers coref", "only the layers vpe and sluice"),
        ("conllu --kind document --thin 2", "no label was kept"),
        ("conllu --kind document --context 1,1", "--context does not apply"),
        ("conllu --kind coref --tree-triggers", "--tree-triggers does not apply"),
        ("webanno --kind document --tree-triggers", "holds no trees"),
        ("squad --kind document", "gives only questions"),
    ],
)
def test_refusals(tmp_path, args, cause):
    name, *options = args.split()
    path = write(tmp_path / "a.conllu", BIKE)
    assert cause in refusal("convert", name, path, *options, "-o", tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()


def test_lost_labels_become_doubts(tmp_path):
    text = (
        BIKE
        + conllu("1 A X _ _ Entity=(4", "2 dog X _ _ _", "3 barked X _ _ _")
        + conllu("1 It X _ _ Entity=(4)", "2 bit X _ _ _", "3 her X _ _ Entity=(1)")
        + conllu("1 Ann X _ _ Entity=(5)", "2 ran X x _ _")
        + conllu("1 Legs X _ _ Bridge=9<6|Entity=(6)", "2 hurt X _ _ _")
    )
    (found,) = from_conllu(tmp_path, text)
    assert found.doubts("coref") == ["A", "It", "Ann"]
    assert found.doubts("bridging") == ["A", "It", "Ann", "Legs"]
    assert found.bridges == [("Its chain", "her bike")]


def test_a_repeated_span_is_one_mention(tmp_path):
    text = conllu("1 They X _ _ Entity=(1)(2)", "2 them X _ _ Entity=(1)", "3 it X _ _ Entity=(2)")
    (found,) = from_conllu(tmp_path, text)
    assert found.entities == [["They", "them"], ["it"]]
    assert found.doubts("coref") == ["it"]


def test_masked_documents_are_dropped(tmp_path):
    masked = conllu("1 __ X _ _ Entity=(1)", "2 ___ X _ _ Entity=(1)")
    (found,) = from_conllu(tmp_path, f"# newdoc\n{masked}# newdoc\n{PLAIN}")
    assert list(found.article["dropped"].values()) == [2]


def test_gumbridge_s_split_antecedents_are_not_bridging(tmp_path):
    lines = [
        "#FORMAT=WebAnno TSV 3.2",
        "#T_SP=webanno.custom.Referent|entity|infstat",
        "#T_RL=webanno.custom.Coref|type|BT_webanno.custom.Referent",
        "1-1 0-2 Al person[1] new[1] bridge|bridge:entity-meronomy 1-3[3_1]|1-4[4_1]",
        "1-2 3-5 Bo person[2] new[2] bridge 1-3[3_2]",
        "1-3 6-10 they person[3] split[3] _ _",
        "1-4 11-15 legs object[4] acc[4] _ _",
    ]
    path = write(
        tmp_path / "a.tsv", "\n".join(lines[:3] + [x.replace(" ", "\t") for x in lines[3:]])
    )
    assert convert_documents(tmp_path, "webanno", path)[0].bridges == [("legs", "Al")]
    assert links(convert(tmp_path, "webanno", path, "--kind", "bridging")) == [("legs", "Al")]


def test_marked_text_has_every_layer(tmp_path):
    text = (
        "[Al|a] has [a bike|b], and [he|a] wants to [sell|v] [the bell|<b].\n"
        "Bo [did|<v] too, so [Cy left|s], and I know [why|<s] and how.\n"
    )
    (found,) = convert_documents(tmp_path, "marked", write(tmp_path / "a.txt", text))
    assert found["layers"] == ["coref", "singletons", "bridging", "vpe", "sluice"]
    assert found.entities == [["Al", "he"], ["a bike"], ["the bell"]]
    assert found.bridges == [("the bell", "a bike")]
    assert found.triggers == [("vpe", "did", "sell"), ("sluice", "why", "Cy left")]
    assert (found.doubts("vpe"), found.doubts("sluice")) == (["has", "to"], ["how"])


def test_questions_about_ellipses_become_triggers(tmp_path):
    record = {
        "entire_sluice_utterance": "Who is it?\nZoë left.\nBut why?",
        "sluice": "But why?",
        "antecedant": "Zoë left.",
        "features": {"type": "why"},
    }
    path = write(tmp_path / "a.jsonl", json_lines([record]))
    (found,) = convert_documents(tmp_path, "opensubtitles", path)
    assert found["layers"] == ["sluice"]
    assert (found.triggers, found.doubts("sluice")) == ([("sluice", "why", "Zoë left.")], ["Who"])


def tree(text):
    """From WORD/CLASS/HEAD/RELATION for each word."""
    return conllu(*(f"{i} {w.replace('/', ' ')} _" for i, w in enumerate(text.split(), 1)))


DID = tree("Bo/PROPN/2/nsubj did/AUX/0/root too/ADV/2/advmod")
RAN = tree("Al/PROPN/2/nsubj ran/VERB/0/root")
KNOW = "I/PRON/2/nsubj know/VERB/0/root "
TREES = [
    ("I/PRON/2/nsubj ca/AUX/0/root n't/PART/2/advmod", "ca", ""),
    ("I/PRON/3/nsubj can/AUX/3/aux go/VERB/0/root", "", ""),
    ("I/PRON/2/nsubj want/VERB/0/root to/PART/2/xcomp", "to", ""),
    ("I/PRON/2/nsubj want/VERB/0/root to/PART/4/mark go/VERB/2/xcomp", "", ""),
    ("It/PRON/3/nsubj could/AUX/3/aux be/AUX/0/root", "be", ""),
    ("I/PRON/2/nsubj did/VERB/0/root so/ADV/2/advmod", "did", ""),
    ("I/PRON/2/nsubj did/VERB/0/root it/PRON/2/obj", "", ""),
    (KNOW + "where/ADV/5/advmod it/PRON/5/nsubj is/AUX/2/ccomp", "", ""),
    (KNOW + ",/PUNCT/4/punct do/AUX/2/parataxis n't/PART/4/advmod I/PRON/4/nsubj", "", ""),
    ("I/PRON/2/nsubj was/AUX/0/root —/PUNCT/2/punct", "", "was"),
    (KNOW + "why/ADV/2/ccomp ./PUNCT/2/punct", "why", ""),
    (KNOW + "why/ADV/5/advmod Al/PROPN/5/nsubj left/VERB/2/ccomp", "", ""),
    ("Why/ADV/0/root not/PART/1/advmod ?/PUNCT/1/punct", "Why", ""),
    ("What/PRON/0/root ?/PUNCT/1/punct", "", "What"),
    ("Who/_/_/_ can/_/_/_ go/_/_/_", "", "can Who"),
]


def test_the_rule_for_trees(tmp_path):
    text = "".join(f"# newdoc\n{tree(words)}" for words, _, _ in TREES)
    for found, row in zip(from_conllu(tmp_path, text, "--tree-triggers"), TREES, strict=True):
        assert found["layers"] == ["vpe", "sluice"]
        doubts = " ".join(found.doubts("vpe") + found.doubts("sluice"))
        assert (row[0], " ".join(word for _, word, _ in found.triggers), doubts) == row


def test_trees_are_borrowed_by_sentence(tmp_path):
    write(tmp_path / "trees/a.conllu", RAN + DID)
    rows = ["1 Bo (1)", "2 did -", "3 too -", "", "1 He (1)", "2 can -"]
    text = "\n".join(["#begin document a", *rows, "#end document"])
    path = write(tmp_path / "a.conll", text)
    args = ("--tree-triggers", "--text", tmp_path / "trees")
    (found,) = convert_documents(tmp_path, "conll", path, *args)
    assert found["layers"] == ["coref", "vpe", "sluice"]
    assert (found.triggers, found.doubts("vpe")) == ([("vpe", "did", "")], ["can"])


def test_thinning(tmp_path):
    alike = tree("Do/VERB/0/root it/PRON/1/obj")
    unsure = tree("Zoë/PRON/2/nsubj was/AUX/0/root —/PUNCT/2/punct")
    text = f"# newdoc\n{RAN * 3}{unsure}{DID}{RAN * 2}{alike}{RAN}# newdoc\n{RAN}"
    (found,) = from_conllu(tmp_path, text, "--tree-triggers", "--thin", 1)
    assert found["text"] == "Zoë was — Bo did too Al ran Do it"
    assert found["sentences"] == [0, 3, 6, 8]
    assert (found.triggers, found.doubts("vpe")) == ([("vpe", "did", "")], ["was"])
    (found,) = from_conllu(tmp_path, text, "--tree-triggers", "--thin", 10**9)
    assert found["text"] == "Zoë was — Bo did too"


@pytest.mark.long
def test_the_english_sets(tmp_path, data):
    subprocess.run([ROOT / "scripts/prepare-english", tmp_path], check=True, capture_output=True)

    def counts(name, *keys):
        paths = [tmp_path / f"{name}.{split}.jsonl" for split in ("train", "dev", "test")]
        reports = json.loads(spanmix("inspect", *paths, "--json").stdout)
        return [[report[key] for report in reports] for key in keys]

    assert counts("gumbridge", "documents", "words", "bridges") == [
        [197, 30, 30],
        [200223, 28119, 28397],
        [3784, 698, 524],
    ]
    assert counts("ontogum", "layers") == [[["coref", "vpe", "sluice"]] * 3]
    assert counts("litbank", "layers", "documents") == [[["coref", "singletons"]] * 3, [80, 10, 10]]
    assert counts("triggers", "words")[0][0] < 40000

    def titles(pattern):
        lines = (line for path in tmp_path.glob(pattern) for line in path.read_bytes().splitlines())
        return {json.loads(line)["title"] for line in lines}

    assert len(titles("generated-*")) == 717
    assert not titles("generated-*") & (titles("*.dev.jsonl") | titles("*.test.jsonl"))

    def titles(pattern):
        return {d.article["title"] for p in tmp_path.glob(pattern) for d in read_documents(p)}

    assert not titles("*.train.jsonl") & (titles("*.dev.jsonl") | titles("*.test.jsonl"))


def test_prepare_english_names_what_is_missing(tmp_path):
    done = subprocess.run(
        [ROOT / "scripts/prepare-english", tmp_path / "out"],
        env={**os.environ, "SPANMIX_DATA": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (
        2,
        f"prepare-english: {tmp_path}/gum/dep is missing\n",
    )


MIXED = """Zoë [bought [a boat|b]|1], and Al [did|<1] too.
[[The mast|<b] broke|2], but nobody knows [why|<2].
"""


@pytest.mark.parametrize(
    "kind, question, answer",
    [
        ("vpe", "Zoë bought a boat, and Al <ref> did </ref> too.", "bought a boat"),
        ("sluice", "The mast broke, but nobody knows <ref> why </ref>.", "The mast broke"),
    ],
)
def test_a_document_s_ellipses_become_questions(tmp_path, kind, question, answer):
    marked, documents = write(tmp_path / "a.txt", MIXED), tmp_path / "documents.jsonl"
    spanmix("convert", "marked", marked, "--kind=document", "-o", documents)
    assert convert(tmp_path, "documents", documents, "--kind", kind).asked == [(question, [answer])]

    questions = tmp_path / "questions.json"
    report = spanmix("convert", "marked", marked, "--kind", kind, "-o", questions).stderr
    assert "kept 2 link(s) that look like another kind" in report
    again = ["convert", "documents", questions, "--kind", kind, "-o", tmp_path / "again.json"]
    assert "holds questions, not documents" in refusal(*again)


def test_brat_s_ellipses_become_questions_by_way_of_documents(tmp_path):
    write(tmp_path / "a.txt", "Zoë left, and Al did too. So it was.")
    labels = "T1\tClause 4 8\tleft\nT2\tTrigger 17 20\tdid\nR1\tVPE Arg1:T2 Arg2:T1\n"
    brat = ["convert", "brat", write(tmp_path / "a.ann", labels), "-o", tmp_path / "a.jsonl"]
    assert "`spanmix convert documents`" in refusal(*brat, "--kind=vpe")
    spanmix(*brat, "--kind=document")
    assert convert(tmp_path, "documents", tmp_path / "a.jsonl", "--kind=vpe").asked == [
        ("Zoë left, and Al <ref> did </ref> too.", ["left"])
    ]
    shown = spanmix("inspect", tmp_path / "a.jsonl", "--example=a").stdout
    assert "was (32) may lack a label of vpe" in shown

    (article,) = map(json.loads, (tmp_path / "a.jsonl").read_text("utf-8").splitlines())
    del article["document"]["triggers"][0]["antecedent"]
    bare = write(tmp_path / "bare.jsonl", json.dumps(article))
    message = refusal("convert", "documents", bare, "--kind=vpe", "-o", tmp_path / "b.json")
    assert "the trigger's antecedent is not labelled" in message
