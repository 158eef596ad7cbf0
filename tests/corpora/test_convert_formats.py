"""Each reader, on small files written for the purpose."""

import json
import subprocess

import pytest
from conversion import conllu, convert, json_lines, refused, texts, write
from program import PROGRAM, refusal

AWKWARD = "  \r\n🐕 Zoë\r\nsleeps."


def squad(start):
    question = {"id": "q7", "question": "Who?", "answers": [{"text": "Zoë", "answer_start": start}]}
    return json.dumps({"data": [{"paragraphs": [{"context": AWKWARD, "qas": [question]}]}]})


def test_contexts_keep_their_blanks_so_offsets_hold(tmp_path):
    done = convert(tmp_path, "squad", write(tmp_path / "a.json", squad(6)), "--kind", "vpe")
    assert done.questions[0]["context"] == AWKWARD
    assert done.questions[0]["answers"] == [{"text": "Zoë", "answer_start": 6}]
    assert done.articles[0]["kind"] == "vpe"
    message = refused(tmp_path, "squad", write(tmp_path / "a.json", squad(7)), "--strict")
    assert "a.json: article 1: paragraph 1: question 'q7': the answer 'Zoë' is not at" in message


def hugging_face(name, text, start, context=AWKWARD):
    answers = {"text": text, "answer_start": start}
    return {"id": name, "title": "T", "context": context, "question": "Who?", "answers": answers}


def test_hugging_face_lines(tmp_path):
    records = [
        hugging_face("a", ["Zoë", "🐕"], [6, 4]),
        hugging_face("b", [], []),
        hugging_face("shifted", ["Zoë"], [6], context="🐕 Zoë sleeps."),
    ]
    done = convert(tmp_path, "jsonl", write(tmp_path / "a.jsonl", json_lines(records)))
    assert [texts(q) for q in done.questions] == [["Zoë", "🐕"], [], ["Zoë"]]
    assert [q["is_impossible"] for q in done.questions] == [False, True, False]
    assert [[len(p["qas"]) for p in a["paragraphs"]] for a in done.articles] == [[2, 1]]
    assert "question 'shifted'" in done.report and "1 with a corrected offset" in done.report


def mrqa(span):
    detected = [{"text": "the dog", "char_spans": [span]}]
    question = {"qid": "k", "question": "?", "answers": ["the dog"], "detected_answers": detected}
    return {"context": "é dog", "qas": [question]}


def test_mrqa_spans_include_their_ends(tmp_path):
    path = write(tmp_path / "a.jsonl", json_lines([{"header": {}}, mrqa([2, 4])]))
    (question,) = convert(tmp_path, "mrqa", path).questions
    assert (texts(question), texts(question, "text_answers")) == (["dog"], ["the dog"])


def test_a_misplaced_mrqa_span_is_moved_or_not_trained_on(tmp_path):
    records = [mrqa([1, 3]), {**mrqa([1, 3]), "context": "é  the dog"}]
    done = convert(tmp_path, "mrqa", write(tmp_path / "a.jsonl", json_lines(records)))
    assert done.asked == [("?", []), ("?", ["the dog"])]
    assert texts(done.questions[0], "text_answers") == ["the dog"]
    assert "a.jsonl:1: question 'k': a span does not hold its answer" in done.report


def test_mrqa_takes_the_offsets_and_ids_that_squad_takes(tmp_path):
    records = [mrqa(["2", "8"]), mrqa([-1, -1]), mrqa([2, 99])]
    records = [{**record, "context": "é the dog"} for record in records]
    records[1]["qas"][0]["qid"] = 7
    del records[2]["qas"][0]["qid"]
    path = write(tmp_path / "a.jsonl", json_lines(records))
    done = convert(tmp_path, "mrqa", path)
    assert [q["id"] for q in done.questions] == ["k", "7", "a:3:1"]
    assert [q["answers"] for q in done.questions] == [[{"text": "the dog", "answer_start": 2}]] * 3
    assert "convert mrqa" in refused(tmp_path, "jsonl", path)


def subtitles(lines, sluice, antecedent):
    return {
        "entire_sluice_utterance": "\n".join(lines),
        "sluice": sluice,
        "antecedant": antecedent,
        "features": {"type": "why"},
    }


def test_subtitles_mark_the_sluice_and_take_the_nearest_copy(tmp_path):
    sluice = "She asks why ... why you left ."
    lines = ["No .", "Go .", "No .", sluice, "No ."]
    records = [subtitles(lines, sluice, "No ."), subtitles(lines, sluice, "Absent .")]
    done = convert(tmp_path, "opensubtitles", write(tmp_path / "a.jsons", json_lines(records)))
    assert done.questions[0]["question"] == "She asks <ref> why </ref> ... why you left ."
    assert done.questions[0]["answers"] == [{"text": "No .", "answer_start": 10}]
    assert done.counts == (2, 1, 1)


def test_subtitles_of_one_scene_share_a_split(tmp_path):
    scene = "He left the keys on the kitchen table and never came back for them ."
    versions = [(scene.upper() if i % 2 else scene, f"Take {i} .") for i in range(30)]
    records = [subtitles([line, "Why ?", last], "Why ?", line) for line, last in versions]
    path = write(tmp_path / "a.jsons", json_lines(records))
    kept = []
    for split in ("train", "dev", "test"):
        output = tmp_path / f"{split}.json"
        done = subprocess.run(
            [PROGRAM, "convert", "opensubtitles", path, "--split", split, "-o", output]
        )
        kept.append(len(json.loads(output.read_text())["data"]) if done.returncode == 0 else 0)
    assert sorted(kept) == [0, 0, 30]


EARLIER = "Zoë , they say , left town ."


def annotation(text, *pieces, line=EARLIER):
    offsets = [
        {"lineText": line, "start": line.index(piece), "end": line.index(piece) + len(piece)}
        for piece in pieces
    ]
    return {"tags": {"Antecedent": [{"text": text, "offsets": offsets}]}}


def sluice_record(line, *annotations):
    return {
        "metadata": {"file": "nyt", "line": line, "treeNode": 4},
        "before": [{"string": EARLIER}, {"string": EARLIER}],
        "match": {
            "sentence": {"string": "Those who know how long it takes wo n't say How long ."},
            "sluice": {"string": "how long"},
        },
        "after": [],
        "annotations": list(annotations),
    }


def test_anand_mccloskey(tmp_path):
    whole = annotation("left town", "left town")
    pieces = annotation("Zoë left town", "Zoë", "left town")
    records = [
        sluice_record(1, {"tags": {}}, whole, annotation("left", "left")),
        sluice_record(2, pieces, whole),
        sluice_record(3, annotation("Far", "Far", line="Far away .")),
        sluice_record(4, {"tags": {"Antecedent": []}}),
        sluice_record(1, annotation("went", "left")),
    ]
    path = write(tmp_path / "train" / "val.jsons", json_lines(records))
    done = convert(tmp_path, "anand-mccloskey", path, "--split", "dev")
    assert [(q["id"], texts(q), texts(q, "text_answers")) for q in done.questions] == [
        ("nyt_1_4", ["left town", "left"], []),
        ("nyt_2_4", ["left town"], ["Zoë left town"]),
        ("nyt_3_4", [], []),
        ("nyt_1_4#2", [], ["went"]),
    ]
    first = done.questions[0]
    assert first["question"].endswith("wo n't say <ref> How long </ref> .")
    assert first["answers"][0]["answer_start"] > len(EARLIER)
    assert [q["attributes"]["discontiguous"] for q in done.questions] == ["no", "yes", "no", "no"]
    assert "kept 1 with a discontiguous antecedent" in done.report
    assert "kept 1 less an antecedent that is empty or outside" in done.report
    assert "dropped 1: no annotator marked an antecedent" in done.report
    assert path.read_text() == json_lines(records)


RAW = b".START \n\nMr. Do\xeb's dogs dig down. U.S. dogs don't.\n\nIf they can, cats nap.\n"


def ann_row(trigger, antecedent, article="wsj_1901"):
    at, start = RAW.rindex(trigger.encode()), RAW.index(antecedent.encode())
    spans = f"{at} {at + len(trigger)} {start} {start + len(antecedent)}"
    return f"{article} {spans} do vp not oth ...dogs don't. If they can...\n"


@pytest.mark.parametrize("raw", [RAW, RAW.replace(b"\n", b"\r\n")])
def test_bos_spenader(tmp_path, raw):
    rows = ann_row("do", "dig down") + ann_row("cats", "dig") + ann_row("can", "nap")
    path = write(tmp_path / "19.ann", rows + ann_row("do", "dig", article="wsj_1902"))
    (tmp_path / "raw" / "19").mkdir(parents=True)
    (tmp_path / "raw" / "19" / "wsj_1901").write_bytes(raw)
    args = ["bos-spenader", path, "--text", tmp_path / "raw", "--split", "dev"]
    done = convert(tmp_path, *args)
    assert done.asked == [
        ("U.S. dogs <ref> do </ref>n't.", ["dig down"]),
        ("If they <ref> can </ref>, cats nap.", ["nap"]),
    ]
    assert done.questions[0]["context"].startswith("Mr. Doë's dogs")
    assert [q["attributes"]["direction"] for q in done.questions] == ["before", "after"]
    assert "dropped 1: the document's text is not under --text" in done.report
    assert "dropped 1: the text at the trigger's offsets" in done.report
    assert convert(tmp_path, *args, "--last-case-only").asked == done.asked[1:]
    assert "would overwrite" in refusal("convert", *args, "-o", tmp_path / "raw/19/wsj_1901")

    write(path, ann_row("do", "dig"))
    (tmp_path / "raw" / "19" / "wsj_1901").write_bytes(raw[1:])  # "on" is in the excerpt too
    assert "no auxiliary" in refusal("convert", *args, "-o", tmp_path / "shifted.json")


GUM = (
    "# newdoc id = GUM_news_a\n# meta::genre = news\n"
    + conllu(
        "1 The DET 3 det Entity=(1-place-new",
        "2 old ADJ 3 amod _",
        "3 house NOUN 0 root _",
        "4 of ADP 5 case _",
        "5 Ann PROPN 3 nmod Entity=(2-person-new",
        "6 Lee PROPN 5 flat Entity=2)1)",
    )
    + conllu(
        "1-2 It's _ _ _ _",
        "1 It PRON 4 nsubj Entity=(1-place-giv)",
        "2 's AUX 4 cop _",
        "2.1 is AUX _ _ _",
        "3 today NOUN 4 nmod Bridge=1<3|Entity=(3-object-acc(4-time-new)",
        "4 door NOUN 0 root _",
        "5 there ADV 4 advmod Entity=3)",
    )
)


def test_conllu_bridging(tmp_path):
    done = convert(tmp_path, "conllu", write(tmp_path / "a.conllu", GUM), "--kind", "bridging")
    assert done.asked == [("today door of what?", ["It", "The old house of Ann Lee"])]
    assert texts(done.questions[0], "lenient_answers") == ["The old house", "old house", "house"]
    assert done.questions[0]["attributes"]["genre"] == "news"
    document = done.articles[0]["document"]
    heads = [document["text"][slice(*m["head"])] for m in document["mentions"]]
    assert heads == ["house", "Lee", "It", "door", "today"]
    assert document["mentions"][4]["is_time"] and document["sentences"] == [0, 6]


def test_open_ellipsis_checks_its_words(tmp_path):
    write(tmp_path / "gum" / "dep" / "GUM_news_a.conllu", GUM)
    row = "gum\tGUM_news_a\tdev\tvpe\t7\t1\t3\t's\told\t{}\n"
    args = ["open-ellipsis", tmp_path / "a.tsv", "--kind", "vpe", "--text", tmp_path / "gum"]
    write(tmp_path / "a.tsv", row.format("house"))
    assert convert(tmp_path, *args).asked == [
        ("It <ref> 's </ref> today door there", ["old house"])
    ]
    write(tmp_path / "a.tsv", "\n" + row.format("home"))
    assert "a.tsv:2: word 2 of GUM_news_a is 'house', not 'home'" in refused(tmp_path, *args)


def ontonotes(*parts):
    """Parts of rows with word, tag, parse, named entity and coreference."""
    text = ""
    for number, rows in enumerate(parts):
        text += f"#begin document (nw/wsj/10/wsj_1001); part {number:03}\n"
        for index, (word, tag, parse, name, coref) in enumerate(row.split() for row in rows):
            text += f"wsj_1001  {number} {index} {word} {tag} {parse} - - - - {name}  *  {coref}\n"
        text += "\n#end document\n"
    return text


WSJ = ontonotes(
    [
        "The DT (TOP(S(NP(NP(NP* * (5",
        "city NN * * -",
        "'s POS *) * -",
        "bank NN *) * -",
        "in IN (PP* * -",
        "1990 CD (NP*))) (DATE) 5)",
        "said VBD (VP* * -",
        "it PRP (S(NP*) * (5)",
        "failed VBD (VP*)))))  * -",
    ],
    [
        "-LRB- -LRB- (TOP(NP* * -",
        "Staff NNS (NP(NP*) * (5",
        "and CC * * -",
        "clients NNS (NP*)) * -",
        "abroad RB (ADVP*))) * 5)",
    ],
)


def markables(*attributes):
    return "<markables>\n" + "".join(f"<markable {a}/>\n" for a in attributes) + "</markables>"


def test_ontonotes_parts_are_documents(tmp_path):
    done = convert(tmp_path, "conll", write(tmp_path / "wsj_1001.v4_gold_conll", WSJ).parent)
    assert done.asked[1:] == [
        ("The city 's bank in 1990 said <ref> it </ref> failed", ["The city 's bank in 1990"]),
        ("( <ref> Staff and clients abroad </ref>", ["Staff and clients abroad"]),
    ]
    assert done.questions[2]["id"] == "nw/wsj/10/wsj_1001/001:2-26"
    assert done.questions[2]["attributes"]["genre"] == "nw"


def test_isnotes_takes_chains_and_heads_from_ontonotes(tmp_path):
    write(tmp_path / "ontonotes" / "wsj_1001.v4_gold_conll", WSJ)
    labels = markables(
        'id="city" span="word_1..word_3"',
        'id="year" span="word_6"',
        'id="it" span="word_8"',
        'id="failed" span="word_8..word_9"',
        'id="staff" span="word_11..word_14" mediated_type="bridging" bridged_from="it" '
        'second_bridged_from="failed" bridge_type="other"',
    )
    path = write(tmp_path / "wsj_1001_entity_level.xml", labels)
    done = convert(tmp_path, "mmax", path, "--kind", "bridging", "--text", tmp_path / "ontonotes")
    answers = ["it failed", "it", "The city 's bank in 1990"]
    assert done.asked == [("Staff and clients of what?", answers)]
    variants = texts(done.questions[0], "lenient_answers")
    assert variants == ["The city 's bank", "city 's bank", "bank"]
    document = done.articles[0]["document"]
    heads = [document["text"][slice(*m.get("head", (0, 0)))] for m in document["mentions"]]
    assert heads == ["bank", "it", "Staff", "city", "1990", ""]
    assert [i for i, m in enumerate(document["mentions"]) if m.get("is_time")] == [4]
    assert "kept 1 whose anaphor is no constituent" in done.report  # its NP holds the bracket


def test_mmax_coreference(tmp_path):
    words = "".join(
        f'<word id="word_{i}">{w}</word>' for i, w in enumerate(["A&amp;B", ".", "It"], 1)
    )
    write(tmp_path / "Basedata" / "A, (b)_words.xml", f"<words>{words}</words>")
    sentences = markables('span="word_1..word_2"', 'span="word_3"')
    write(tmp_path / "Markables" / "A, (b)_sentence_level.xml", sentences)
    path = tmp_path / "Markables" / "A, (b)_coref_level.xml"
    spans = ["word_3", "word_1", "word_1,word_3"]
    write(path, markables(*(f'span="{span}" coref_class="set_1"' for span in spans)))
    done = convert(tmp_path, "mmax", tmp_path, "--kind", "coref")
    assert done.asked == [("<ref> A&B </ref> .", ["A&B"]), ("<ref> It </ref>", ["A&B"])]
    assert "dropped 1: the mention is in several pieces" in done.report
    write(path, markables('span="word_4"'))
    message = refused(tmp_path, "mmax", tmp_path, "--kind", "coref")
    assert "_coref_level.xml:2: the span 'word_4'" in message


TREES = """\
( (S (NP-SBJ (NN Justice)) (VP (VBZ waits) (NP (-NONE- *T*-1)))) )
(ROOT (S (NP (NN Justice)) (VP (VBZ hates) (NP (NN obstruction)))))
(ROOT (S (NP (NP (DT An) (NN obstruction)) (PP (IN of) (NP (NN
    justice)))) (VP (VBD hurt) (NP (NP (NNP Zoë) (POS 's)) (JJ old) (NN firm)))))
(ROOT (NP (NP (NN cost)) (PP (IN of) (NP (NP (NN tea)) (PP (IN in) (NP (NNP Oslo)))))))
(ROOT (S (NP (NNP Zoë)) (VP (VBD left) (NP (NP (CD one)) (PP (IN of) (NP (PRP us)))))))
"""


def test_quasi_bridging(tmp_path):
    done = convert(tmp_path, "ptb", write(tmp_path / "a.mrg", TREES))
    assert [(q["context"], q["question"], q["trigger"], texts(q)) for q in done.questions] == [
        (
            "Justice waits The obstruction hurt Zoë 's old firm",
            "The obstruction of what?",
            "The obstruction",
            ["Justice"],
        ),
        (
            "Zoë left one of us An obstruction of justice hurt the old firm",
            "the old firm of what?",
            "the old firm",
            ["Zoë"],
        ),
    ]
    assert done.articles[0]["dropped"] == {
        "no other sentence has Y without X": 1,
        "the head of X or Y is not a noun": 1,
    }


def test_a_long_run_of_trees_is_taken_in_blocks(tmp_path):
    path = write(tmp_path / "a.ptb", TREES * 1500 + "# a\n" + TREES)
    done = convert(tmp_path, "ptb", path)
    assert len(done.articles) == 3 and done.questions[-1]["id"] == "a#2:3:5"
    assert done.counts[0] == 4 * 1501


@pytest.mark.parametrize(
    ("args", "text", "cause"),
    [
        ("jsonl", '\n{"context": ', "2:"),
        ("jsonl", json_lines([hugging_face("a", ["Ann"], [0])]), "1: question 'a': the answer"),
        ("jsonl", json_lines([hugging_face("a", ["Zoë"], [])]), '1: "answers"'),
        ("mrqa", json_lines([{"header": {}}, mrqa([2, 5])]), "2: question 'k': a span"),
        ("opensubtitles", '\n{"sluice": "?"}', '2: "entire_sluice_utterance" is missing'),
        ("anand-mccloskey", json_lines([{**sluice_record(1), "match": 1}]), '1: "match.sentence"'),
        ("bos-spenader --text .", "\nwsj_0001 1 2", "2: expected 8 columns"),
        ("bos-spenader --text .", "wsj_0001 1 2 3 4 do vp x y z\r" * 2, "1: lines end in a bare"),
        ("bos-spenader --text .", "../x 1 2 3 4 do vp x", "1: '../x' is not an article"),
        (
            "conll",
            "#begin document a\n0 a (1\n" + "0 a -\n" * 2000 + "0 a 1)",
            "2: a mention has more",
        ),
        ("conllu --kind coref", "\n1\tword\n", "2: expected 10 columns"),
        ("conllu --kind coref", conllu("1 a X 0 root _", "3 b X 1 dep _"), "2: the id 3"),
        ("conllu --kind coref", conllu("1 a X 0 root Entity=4)"), "1: a mention of entity 4"),
        ("conllu --kind bridging", conllu("1 a X 0 root Bridge=1<2"), "1: 'Bridge=1<2'"),
        ("ptb --strict", "(S (NN a))\n(S (NN b)\n(S (NN c))\n", "2: the tree that starts here"),
        ("ptb --strict", "(S (NN a)))", "1: a bracket closes"),
        ("ptb --strict", "\n(S (NN a b))", "2: 'b' is not in brackets"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_record_is_named_by_file_and_line(tmp_path, args, text, cause):
    write(tmp_path / "bad", text)
    message = refusal("convert", *args.split(), "bad", "-o", "out.json", cwd=tmp_path)
    assert message.startswith(f"spanmix: bad:{cause}")
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]
