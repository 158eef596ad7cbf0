"""spanmix report, on sweeps whose answers the tests decide."""

import csv
import io
import json
import os
import re
import shutil
import statistics
import subprocess

import pytest
from made_sweep import (
    CONTEXT,
    N_QUESTIONS,
    arm,
    make_sweep,
    write_answers,
    write_gold,
)
from program import refusal, spanmix
from runs import SAMPLE
from scoring import article, question, score, write_json, write_pairs

LOW, HIGH = [30, 32, 31], [80, 78, 82]
SINGLE = arm("single", LOW)
ODD_NAMES = ["=1+1", "[a]|*b_ \\x{$#%&~^}<i>", 'é ő 😀 丢 ą ð --"`,\x1b[31m', " @x", "-2"]


def joint(test, dev=None, name="squad", **options):
    return arm("joint", test, dev, [name], **{"control": 0} | options)


def report(*args):
    return json.loads(spanmix("report", *args, "--json").stdout)


def section(*args):
    (only,) = report(*args)["sections"]
    return only


def percent(counts):
    return [100 * count / N_QUESTIONS for count in counts]


def test_scores_are_the_mean_and_deviation_over_seeds(tmp_path):
    found = section(make_sweep(tmp_path, SINGLE, joint(HIGH)))
    scores = found["arms"][1]["scores"]["test"]
    assert scores["values"] == pytest.approx(percent(HIGH))
    assert scores["mean"]["f1"] == pytest.approx(statistics.mean(percent(HIGH)))
    assert scores["sd"]["f1"] == pytest.approx(statistics.stdev(percent(HIGH)))
    assert found["baseline"]["scores"]["test"]["mean"]["f1"] == 12.5
    assert (found["questions"], found["documents"]) == (96, 24)
    (comparison,) = found["comparisons"]
    assert comparison["difference"] == pytest.approx(100 * 49 / 96)
    assert comparison["interval"]["low"] < comparison["percentile_interval"]["low"]


def test_arms_are_tested_against_the_baseline_in_a_family_of_their_own(tmp_path):
    folder = make_sweep(tmp_path, arm("single", [12, 13, 11]), joint(HIGH))
    found = section(folder)
    alone, combined = found["baseline_comparisons"]
    assert (alone["difference"], alone["outcome"]) == (pytest.approx(0), "not significant")
    assert combined["difference"] == pytest.approx(100 * (80 - 12) / 96)
    assert (combined["outcome"], combined["p_holm"]) == ("gain", pytest.approx(2 * combined["p"]))
    assert found["comparisons"][0]["p_holm"] == found["comparisons"][0]["p"]
    assert re.search(r"vpe \+ squad\W+baseline\W+70.83", spanmix("report", folder).stdout)


def test_dev_chooses_although_another_arm_wins_on_test(tmp_path):
    arms = joint(HIGH, dev=[40] * 3, name="lucky"), joint([31, 33, 32], dev=[41] * 3)
    found = section(make_sweep(tmp_path, SINGLE, *arms))
    assert [arm["chosen"] for arm in found["arms"]] == [False, False, True]
    assert found["verdicts"][0].startswith("Joint training made no significant difference to vpe.")
    assert (
        "vpe + squad (the best of 2 on dev), its test f1 is 1.04 above vpe alone"
        in found["verdicts"][0]
    )
    assert found["verdicts"][0].endswith("Not chosen, but significantly better: vpe + lucky.")


def test_the_verdict_names_other_arms_that_did_worse(tmp_path):
    middle, longer = [55, 56, 54], {"updates": 40, "control": 1}
    arms = [
        arm("single", middle),
        arm("control", [90, 91, 92], updates=40),
        joint(middle, dev=[96] * 3),
        joint([10, 11, 12], name="bad"),
        joint(middle, name="slow", **longer),
        joint([53, 54, 55], name="same"),
    ]
    (verdict,) = section(make_sweep(tmp_path, *arms))["verdicts"]
    assert verdict.startswith("Joint training made no significant difference to vpe.")
    assert verdict.endswith(
        "Not chosen, and significantly worse: vpe + bad; vpe + slow (than its control)."
    )


@pytest.mark.parametrize("splits", [("test",), ("dev",), ("dev", "test")])
def test_nothing_is_chosen_on_the_tested_questions(tmp_path, splits):
    make_sweep(tmp_path, SINGLE, joint(LOW), joint([33] * 3, name="coref"), splits=splits)
    if len(splits) == 2:
        for path in tmp_path.rglob("*test.json*"):
            shutil.copy(path, path.with_name(path.name.replace("test", "dev")))
    found = section(tmp_path)
    assert found["split"] == splits[-1] and not any(arm["chosen"] for arm in found["arms"])
    assert "no chosen combination" in found["verdicts"][0]
    assert f"\nvpe     {splits[-1]} f1 " in spanmix("report", tmp_path).stdout


@pytest.mark.parametrize(
    "arms, opening",
    [
        ([SINGLE, joint(HIGH)], "Joint training helped vpe."),
        ([arm("single", HIGH), joint(LOW)], "Joint training hurt vpe."),
        ([SINGLE, joint([33, 34, 35])], "Joint training made no significant difference"),
        ([arm("single", [30]), joint([80])], "Joint training may have helped vpe, but one seed"),
        (
            [SINGLE, arm("control", LOW, updates=40), joint(HIGH, updates=40, control=1)],
            "Joint training helped vpe.",
        ),
        (
            [SINGLE, arm("control", HIGH, updates=40), joint(HIGH, updates=40, control=1)],
            "Joint training raised the score of vpe, but did not significantly beat training alone",
        ),
        (
            [SINGLE, arm("control", HIGH, updates=40), joint(LOW, updates=40, control=1)],
            "Joint training did worse for vpe than training alone for as many updates.",
        ),
        (
            [SINGLE, joint(HIGH, updates=40, control=None)],
            "Joint training raised the score of vpe, but it took more updates",
        ),
        (
            [arm("single", HIGH), arm("control", [80], updates=40), joint(LOW, control=1)],
            "Joint training hurt vpe.",
        ),
        (
            [arm("single", [30]), arm("control", [80], updates=40), joint([80], control=1)],
            "Joint training may have raised the score of vpe, but one seed",
        ),
        (
            [arm("single", [30]), joint([80], updates=40, control=None)],
            "Joint training may have raised the score of vpe, but one seed",
        ),
        ([SINGLE, arm("staged", HIGH, None, ["squad"])], "Training in stages helped vpe."),
        ([joint(HIGH, control=None)], "Joint training cannot be judged for vpe without"),
        ([SINGLE], "No arm trains vpe with another task."),
    ],
)
def test_the_verdict_claims_no_more_than_the_runs_show(tmp_path, arms, opening):
    assert section(make_sweep(tmp_path, *arms))["verdicts"][0].startswith(opening)


def test_one_lucky_seed_is_no_gain(tmp_path):
    (comparison,) = section(make_sweep(tmp_path, SINGLE, joint([30, 96, 33])))["comparisons"]
    assert comparison["p_randomisation"] < 0.001 and comparison["percentile_interval"]["low"] > 0
    assert comparison["interval"]["low"] < 0 and comparison["outcome"] == "not significant"


def test_an_unfinished_sweep_says_what_is_missing_and_corrects_for_all_of_it(tmp_path):
    make_sweep(tmp_path, SINGLE, joint([45, 44, None]), joint([None, None, 40], name="coref"))
    shutil.rmtree(tmp_path / "runs/8/predictions")
    (tmp_path / "runs/5").mkdir()
    (tmp_path / "runs/5/failure.txt").write_text("the loss is not finite\n")
    whole = report(tmp_path)
    assert {run["folder"]: run["state"] for run in whole["missing"]} == {
        "runs/5": "failed: the loss is not finite",
        "runs/6": "waiting",
        "runs/7": "waiting",
        "runs/8": "failed: its predictions are gone",
    }
    (comparison,) = whole["sections"][0]["comparisons"]
    assert comparison["p_holm"] == pytest.approx(2 * comparison["p"])
    text = spanmix("report", tmp_path).stdout
    for part in ("lacks 4 of its 9 runs", "Provisional", "2 of 3", "0 of 3", "not finite"):
        assert part in text


@pytest.mark.parametrize("style", [(), ("--markdown",), ("--csv",), ("--latex",)])
def test_a_sweep_that_has_not_begun_has_a_report(tmp_path, style):
    make_sweep(tmp_path, arm("single", [None] * 8), joint([None] * 8))
    text = spanmix("report", tmp_path, *style, "--by", "trigger").stdout
    assert "12.5" in text and "nan" not in text


def test_published_figures_stand_beside_ours(tmp_path):
    source = {"source": "Table 2", "variant": 0}
    published = [
        {"row": "arm", "arm": 0, "value": 76.42, **source},
        {"row": "best_joint", "value": 78.66, **source},
        {"row": "system", "system": "Earlier", "value": 72.89, **source},
        {"row": "arm", "arm": 1, "by": "trigger", "slice": "did", "value": 1, **source},
        {"row": "arm", "arm": 1, "by": "unknown", "slice": "did", "value": 2, **source},
    ]
    make_sweep(tmp_path, SINGLE, joint([96] * 3), published=published)
    assert [(f["label"], f["ours"], f["value"]) for f in section(tmp_path)["published"]] == [
        ("vpe alone", pytest.approx(100 * 31 / 96), 76.42),
        ("vpe + squad", 100, 78.66),
        ("Earlier", None, 72.89),
        ("vpe + squad", 100, 1),
        ("vpe + squad", None, 2),
    ]
    lines = [line.split() for line in spanmix("report", tmp_path).stdout.splitlines()]
    assert ["vpe", "alone", "test", "f1", "32.29", "76.42", "Table", "2"] in lines


def test_examples_keep_their_offsets_and_count_every_question(tmp_path):
    examples = section(make_sweep(tmp_path, SINGLE, joint(HIGH)))["examples"]
    counts = examples["counts"]
    assert sum(counts.values()) == 96 and counts["better"] - counts["worse"] == HIGH[0] - LOW[0]
    assert len(examples["sample"]) == 9
    for example in examples["sample"]:
        for answer in (example["gold"], example["system"], example["reference"]):
            assert CONTEXT[slice(*answer["span"])] == answer["text"]
        assert (example["system"] == example["gold"]) == (example["change"] == "better")


@pytest.fixture
def odd_sweep(tmp_path):
    arms = [arm("staged", [20, 22, 21], None, [name]) for name in ODD_NAMES]
    latin = "".join(map(chr, range(0x21, 0x250)))
    return make_sweep(tmp_path / "é x", SINGLE, *arms, target="+t", title=latin)


def test_names_stay_text_in_a_terminal_markdown_and_csv(odd_sweep):
    assert "\x1b" not in spanmix("report", odd_sweep).stdout
    assert r"\[a\]\|\*b\_ \\x{\$#%\&\~^}\<i\>" in spanmix("report", odd_sweep, "--markdown").stdout
    rows = list(csv.DictReader(io.StringIO(spanmix("report", odd_sweep, "--csv").stdout)))
    assert {row["target"] for row in rows} == {"'+t"}
    assert [row["training"].removesuffix(", then +t") for row in rows[2:]] == [
        "'=1+1",
        ODD_NAMES[1],
        ODD_NAMES[2].replace("\x1b", "\ufffd"),
        "' @x",
        "'-2",
    ]
    assert float(rows[2]["difference"]) == pytest.approx(-100 * 10 / 96)


def test_names_stay_text_in_latex(odd_sweep):
    text = spanmix("report", odd_sweep, "--latex").stdout
    assert r"{[}a]\textbar{}{*}b\_ \textbackslash{}x\{\$\#\%\&\textasciitilde{}" in text
    assert r"é ő {\ifdefined\Umathchar 😀\else[U+1F600]\fi}" in text
    assert r"32.29 $\pm$ 1.04" in text and "$-$10.42" in text


def test_every_latex_table_has_a_caption_and_its_own_label(tmp_path):
    make_sweep(tmp_path, SINGLE, joint(HIGH), title="Made: #1")
    text = spanmix("report", tmp_path, "--latex", "--by", "trigger").stdout
    names = ["summary", "vpe-scores", "vpe-tests", "vpe-baseline-tests", "vpe-by-trigger"]
    assert re.findall(r"\\label{(.*)}", text) == [f"tab:made-1-{name}" for name in names]
    assert text.count(r"\begin{tabular}") == text.count(r"\caption{") == len(names)
    assert r"\caption{vpe: f1 on 96 test questions in 24 documents. " in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize(
    ("columns", "packages"), [("one", "booktabs"), ("two", "booktabs,graphicx")]
)
def test_the_latex_compiles(odd_sweep, columns, packages):
    """With more rows than a page holds, and more tables than can wait for a place."""
    manifest = json.loads((odd_sweep / "sweep.json").read_text())
    figure = {"target": 0, "variant": 0, "split": "test", "metric": "f1", "row": "system"}
    manifest["published"] = [figure | {"system": "Theirs", "value": 1, "source": "S"}] * 2400
    manifest["targets"][0]["name"] = ODD_NAMES[1]
    write_json(odd_sweep / "sweep.json", manifest)
    for path in list(odd_sweep.glob("runs/*/predictions/*")):
        path.rename(path.with_name(path.name.replace("+t", ODD_NAMES[1])))
    spanmix("report", odd_sweep, "--save")
    assert (odd_sweep / "report.tex").read_text("utf-8").count("Theirs") == 2400
    preamble = rf"\documentclass[{columns}column]{{article}}\usepackage{{{packages}}}"
    body = r"\begin{document}\listoftables\input{report}\end{document}"
    (odd_sweep / "paper.tex").write_text(preamble + body)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    for _ in range(2):  # the second pass reads the captions and labels back
        done = subprocess.run(command, cwd=odd_sweep, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stdout.decode(errors="replace")
    assert b"multiply" not in done.stdout and b"too large" not in done.stdout


@pytest.mark.parametrize(
    ("test", "dev", "is_marked"),
    [(LOW, HIGH, True), ([9] * 3, HIGH, False), (HIGH, [9] * 3, False)],
)
def test_an_arm_below_the_target_alone_is_not_marked_as_chosen(tmp_path, test, dev, is_marked):
    assert section(make_sweep(tmp_path, SINGLE, joint(test, dev)))["arms"][1]["chosen"]
    tables = [
        row for row in spanmix("report", tmp_path, "--markdown").stdout.split("\n") if "|" in row
    ]
    assert any("chosen" in row for row in tables) == is_marked


def test_only_save_writes_and_it_writes_what_is_printed(tmp_path):
    before = set(make_sweep(tmp_path, SINGLE, joint(HIGH)).rglob("*"))
    styles = {"md": "--markdown", "csv": "--csv", "tex": "--latex", "json": "--json"}
    printed = {ending: spanmix("report", tmp_path, flag).stdout for ending, flag in styles.items()}
    assert set(tmp_path.rglob("*")) == before
    spanmix("report", tmp_path, "--save")
    assert {e: (tmp_path / f"report.{e}").read_text("utf-8") for e in styles} == printed


def test_groups_of_files_give_the_sweeps_figures(tmp_path):
    (expected,) = section(make_sweep(tmp_path, SINGLE, joint([40, 45, 41])))["comparisons"]
    files = sorted(tmp_path.glob("runs/*/predictions/vpe.test.jsonl"))
    found = section(tmp_path / "test.json", *files[3:], "--versus", *files[:3])
    assert found["comparisons"] == [expected | {"arm": 0, "reference": 1}]


def test_two_files_speak_only_of_their_models(tmp_path):
    gold = write_gold(tmp_path / "gold.json")
    good = write_answers(tmp_path / os.fsdecode(b"\xff.jsonl"), 96)
    plain = write_json(tmp_path / "plain.json", {"test0": "said"})
    done = spanmix("report", gold, plain, good, "--unit", "question", "--json")
    (found,) = json.loads(done.stdout)["sections"]
    assert "plain.json: 95 of 96 questions have no prediction" in done.stderr
    assert (
        "100.00 below the reference" in found["verdicts"][0] and "one seed" in found["verdicts"][0]
    )
    assert found["comparisons"][0]["units"] == 96


def test_the_table_shows_both_tests_although_a_side_has_one_seed(tmp_path):
    make_sweep(tmp_path, arm("single", [30]), joint([45]))
    (comparison,) = section(tmp_path)["comparisons"]
    shown = "{p_randomisation:.3f} ({p_student:.3f}) {p_holm:.3f}".format(**comparison)
    assert shown in " ".join(spanmix("report", tmp_path).stdout.split())


def test_the_report_itself_tells_of_predictions_that_are_cut_short(tmp_path):
    path = make_sweep(tmp_path, SINGLE, joint(LOW)) / "runs/1/predictions/vpe.test.jsonl"
    whole = report(tmp_path)["notes"]
    path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:90]))
    note = "For vpe, vpe alone lacks 6 of its test predictions, which count as wrong."
    assert report(tmp_path)["notes"] == [*whole, note]


def test_a_system_cannot_win_by_leaving_out_squad_2_questions(tmp_path):
    questions = [question("a", "x y", [[0, 1]]), question("b", "x y", [], is_impossible=True)]
    gold = write_pairs(tmp_path / "gold.json", article("squad", "x y", questions))
    some = write_json(tmp_path / "some.json", {"a": "x"})
    every = write_json(tmp_path / "every.json", {"a": "x", "b": "y"})
    assert "some.json: 1 of 2 questions" in refusal("report", gold, some, every)


def test_articles_with_one_title_are_one_document(tmp_path):
    gold, answers = write_gold(tmp_path / "gold.json"), write_answers(tmp_path / "a.jsonl", 5)
    pairs = json.loads(gold.read_bytes())
    for titles, n_documents in (("abc", 3), ("a", 24), (["", "a"], 13)):
        for i, document in enumerate(pairs["data"]):
            document["title"] = titles[i % len(titles)]
        found = section(write_json(gold, pairs), answers, answers)
        assert found["comparisons"][0]["units"] == n_documents


def test_coreference_differences_are_those_of_score(tmp_path):
    gold, files = SAMPLE / "coref-train.json", []
    for rule in ("same-string", "nearest-mention"):
        files.append(tmp_path / f"{rule}.jsonl")
        spanmix("predict", gold, "--baseline", rule, "-o", files[-1])
    first, second = (score(gold, file) for file in files)
    for metric in ("conll", "muc", "b_cubed", "ceaf_e", "linked"):
        (comparison,) = section(gold, *files, "--metric", metric)["comparisons"]
        assert comparison["difference"] == pytest.approx(first[metric] - second[metric]) != 0
        interval = comparison["percentile_interval"]
        assert interval["low"] < comparison["difference"] < interval["high"]
    assert "whole documents" in refusal("report", gold, *files, "--unit", "question")


def test_scores_by_attribute_and_label(tmp_path):
    make_sweep(tmp_path, arm("single", [0] * 3), joint([96] * 3))
    (tmp_path / "labels.tsv").write_text("id\tknowledge\ntest0\tworld\n")
    text = spanmix(
        "report", tmp_path, "--by", "trigger", "--labels", tmp_path / "labels.tsv"
    ).stdout
    lines = [line.split() for line in text.splitlines()]
    assert ["did", "32", "0.00", "100.00"] in lines and ["world", "1", "0.00", "100.00"] in lines


@pytest.mark.parametrize(
    "args, cause",
    [
        ("runs", "not a sweep's folder"),
        (". --metric conll", "there is no score 'conll', only: exact_match f1"),
        (". --metric empty", "more is better"),
        (". --by colour", "no question has the attribute 'colour'"),
        (". --labels sweep.json", "sweep.json"),
        (". --unit word", "document"),
        (". --alpha 5", "--alpha"),
        (". --resamples 1", "--resamples"),
        (". --seed=-1", "--seed"),
        (". --csv --json", "choose one"),
        (". --kind vpe", "--kind"),
        ("test.json A", "two prediction files"),
        ("test.json A A A", "--versus"),
        ("test.json A A --versus", "--versus"),
        ("test.json A ./A --versus A", "given twice"),
        ("test.json A A --save", "--save"),
        ("test.json A absent.jsonl", "absent.jsonl"),
        ("dev.json A A", "answers no question of dev.json"),
    ],
)
def test_bad_usage_is_refused(tmp_path, args, cause):
    make_sweep(tmp_path, arm("single", [5]))
    words = args.replace("A", "baseline.test.jsonl").split()
    assert cause in refusal("report", *words, cwd=tmp_path)


def test_damaged_predictions_are_named(tmp_path):
    make_sweep(tmp_path, SINGLE)
    (tmp_path / "runs/1/predictions/vpe.dev.jsonl").write_text('{"id": "dev0", "ans')
    assert "runs/1/predictions/vpe.dev.jsonl:1" in refusal("report", tmp_path)


@pytest.mark.parametrize(
    "key, most",
    dict(seeds=1000, targets=64, variants=1000, arms=40000, runs=60000, published=10000).items(),
)
def test_a_manifest_past_a_limit_is_refused(tmp_path, key, most):
    path = make_sweep(tmp_path, arm("single", [None])) / "sweep.json"
    write_json(path, json.loads(path.read_bytes()) | {key: [0] * (most + 1)})
    message = refusal("report", tmp_path)
    assert f'sweep.json: "{key}"' in message and f" {most} " in message


@pytest.mark.parametrize("outside", ["../x", "/x", "a/../../x"])
def test_a_manifest_names_nothing_outside_its_folder(tmp_path, outside):
    path = make_sweep(tmp_path, arm("single", [None])) / "sweep.json"
    whole = path.read_text()
    for name in "vpe", "dev.json", "baseline.test.jsonl", "runs/0":
        path.write_text(whole.replace(f'"{name}"', f'"{outside}"', 1))
        assert "outside the sweep's folder" in refusal("report", tmp_path, "--save")
