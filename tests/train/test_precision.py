"""bf16 training and int8 prediction, through the commands."""

import json
import re

import pytest
from program import ROOT, refusal, spanmix
from runs import (
    SAMPLE,
    TASKS,
    launch,
    log_of,
    losses_of,
    results_of,
    train,
    weights_of,
    write_config,
)

PAIRS = SAMPLE / "squad-dev.json"


@pytest.fixture(scope="module")
def fp32_run(tmp_path_factory, small_bert):
    folder = tmp_path_factory.mktemp("fp32")
    train(write_config(folder, small_bert, TASKS, steps=40), folder / "run")
    return folder / "run"


def train_again(run, folder, *settings, **options):
    return train(run.parent / "config.json", folder, *(f"--set={s}" for s in settings), **options)


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, ["precision=bf16"]),
        (3, ["gradient_precision=bf16"]),
        (2, ["precision=bf16", "gradient_precision=bf16"]),
    ],
)
def test_bf16_follows_fp32(tmp_path, fp32_run, ranks, settings):
    train_again(fp32_run, tmp_path / "run", *settings, ranks=ranks)
    assert losses_of(tmp_path / "run") == pytest.approx(losses_of(fp32_run), abs=0.05)
    assert losses_of(tmp_path / "run") != pytest.approx(losses_of(fp32_run), abs=2e-5)


def test_the_log_and_the_profile_name_the_arithmetic(tmp_path, small_bert):
    config = write_config(tmp_path, small_bert, steps=3, precision="bf16")
    messages = train(config, tmp_path / "run", "--profile", env={"SPANMIX_PRODUCTS": "blas"}).stderr
    assert len(re.findall(r"bf16, \w+ kernels, portable products", messages)) == 2
    assert "no faster" in messages


def test_auto_is_what_the_version_says(tmp_path, small_bert):
    chosen = re.search(r"^auto: +(fp32|bf16),", spanmix("--version").stdout, re.M)[1]
    config = write_config(tmp_path, small_bert, steps=3)
    assert "no faster" not in train(config, tmp_path / "auto", "--set=precision=auto").stderr
    train(config, tmp_path / "stated", f"--set=precision={chosen}")
    assert weights_of(tmp_path / "auto") == weights_of(tmp_path / "stated")


def test_bf16_resumes_to_the_same_bytes(tmp_path, small_bert):
    settings = {"steps": 8, "eval_every": 3, "precision": "bf16"}
    config = write_config(tmp_path, small_bert, **settings)
    train(config, tmp_path / "whole")
    train(config, tmp_path / "stopped", "--stop-after=4", status=75)
    train(config, tmp_path / "stopped")
    assert weights_of(tmp_path / "stopped") == weights_of(tmp_path / "whole")
    assert log_of(tmp_path / "stopped") == log_of(tmp_path / "whole")


def test_reproducible_bf16_ignores_ranks_and_threads(tmp_path, small_bert):
    config = write_config(tmp_path, small_bert, steps=8, reproducible=True, precision="bf16")
    train(config, tmp_path / "alone")
    train(config, tmp_path / "moved", "--stop-after=4", ranks=3, status=75)
    train(config, tmp_path / "moved", "--set=threads=2")
    assert weights_of(tmp_path / "moved") == weights_of(tmp_path / "alone")
    assert log_of(tmp_path / "moved") == log_of(tmp_path / "alone")
    assert results_of(tmp_path / "moved") == results_of(tmp_path / "alone")


def test_a_run_keeps_its_precision(tmp_path, small_bert):
    config, run = write_config(tmp_path, small_bert, steps=4), tmp_path / "run"
    train(config, run, "--stop-after=2", status=75)
    assert "precision" in refusal("train", config, "-o", run, "--set=precision=bf16")
    assert "resuming after step 2" in train(config, run, "--set=precision=fp32").stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"precision": "int8"}, "int8 is for `spanmix predict`"),
        ({"precision": "fp16"}, "bf16"),
        ({"gradient_precision": "int8"}, "gradient_precision"),
        ({"gradient_precision": "bf16", "reproducible": True}, "sums gradients exactly"),
    ],
)
def test_refusals(tmp_path, small_bert, settings, cause):
    config = write_config(tmp_path, small_bert, steps=1, **settings)
    assert cause in refusal("train", config, "-o", tmp_path / "run")


def predictions(model, pairs, output, precision, *options, **launching):
    arguments = "--model", model, "--precision", precision, "-o", output, *options
    launch("predict", pairs, *arguments, **launching)
    return [json.loads(line) for line in output.read_text().splitlines()]


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_predictions_stay_close_to_fp32(tmp_path, fp32_run, precision):
    exact, rough = (
        [
            line["spans"][0]
            for line in predictions(fp32_run / "model", PAIRS, tmp_path / "p.jsonl", p)
        ]
        for p in ("fp32", precision)
    )
    scores = [span["score"] for span in exact]
    assert [span["score"] for span in rough] == pytest.approx(scores, abs=0.25)
    assert [span["score"] for span in rough] != pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("model", ["tiny-bert", "tiny-electra"])
def test_an_int8_answer_does_not_depend_on_its_company(tmp_path, model):
    folder, output = ROOT / "tests/fixtures" / model, tmp_path / "p.jsonl"
    pairs = json.loads(PAIRS.read_text())
    together = predictions(folder, PAIRS, output, "int8")
    assert predictions(folder, PAIRS, output, "int8", "--threads=2", ranks=3) == together
    paragraph = pairs["data"][-1]["paragraphs"][-1]
    last = {"title": "", "paragraphs": [{**paragraph, "qas": paragraph["qas"][-1:]}]}
    (tmp_path / "last.json").write_text(json.dumps({"data": [last]}))
    assert predictions(folder, tmp_path / "last.json", output, "int8") == together[-1:]


def test_other_encoders_say_that_they_stay_in_fp32():
    arguments = "predict", "--model", ROOT / "tests/fixtures/tiny-drqa", "--text", "Al left."
    done = spanmix(*arguments, "--question", "Who?", "--precision", "int8")
    assert "fp32 only" in done.stderr
    assert done.stdout == spanmix(*arguments, "--question", "Who?").stdout
