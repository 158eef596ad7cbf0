"""Document tasks through `train` and `predict`."""

import json
import os
import random
import re
import subprocess

import pytest
from letter_pairs import FIXTURES
from program import ROOT, refusal, spanmix
from runs import (
    launch,
    log_of,
    read_tensors,
    results_of,
    sample_task,
    steps_of,
    train,
    weights_of,
    write_config,
)
from stories import LAYERS, MEN, WOMEN, Story, story_model, story_task

SETTINGS = {"batch_size": 2, "max_length": 40, "max_question": 12, "learning_rate": 3e-3}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return story_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def learnt(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("learnt")
    tasks = {"stories": story_task(folder)}
    config = write_config(folder, model, tasks, steps=150, warmup=10, dropout=0, **SETTINGS)
    train(config, folder / "run")
    return folder / "run"


def mixed_config(folder, model, **settings):
    tasks = {
        "stories": story_task(folder),
        "vpe": sample_task("vpe", ["train"]),
        "chains": story_task(folder, "chains", ["coref"]),
    }
    settings = {**SETTINGS, "batch_size": 5, "steps": 6, "eval_every": 4, **settings}
    return write_config(folder, model, tasks, passage_tokens=64, **settings)


def predictions_of(run):
    return {path.name: path.read_bytes() for path in (run / "predictions").iterdir()}


def test_each_stage_has_its_own_passages(tmp_path, model):
    config = mixed_config(tmp_path, model, steps=1, stages=[{}, {"passage_tokens": 2000}])
    log = train(config, tmp_path / "run").stderr
    short, whole = map(int, re.findall(r"stories: (\d+) passages", log))
    assert short > whole == len((tmp_path / "stories.train.jsonl").read_text().splitlines())


def test_it_learns_every_layer(learnt):
    scores = results_of(learnt)["stories"]["dev"]
    for metric in ("conll", "mention_f1", "bridging_accuracy", "bridging_f1", "trigger_f1"):
        assert scores[metric] > 90, scores
    tasks = json.loads((learnt / "model" / "spanmix.json").read_text())["tasks"]
    assert tasks == {"stories": {"kind": "document", "layers": LAYERS}}


@pytest.mark.parametrize("ranks", [1, 2])
def test_predict_repeats_the_runs_predictions(tmp_path, learnt, ranks):
    arguments = (learnt.parent / "stories.dev.jsonl", "--model", learnt / "model", "--threads=1")
    launch("predict", *arguments, "-o", tmp_path / "out.jsonl", ranks=ranks)
    assert (tmp_path / "out.jsonl").read_bytes() == predictions_of(learnt)["stories.dev.jsonl"]


def test_a_name_is_remembered_far_beyond_the_window(tmp_path, learnt):
    story, rng = Story(), random.Random(0)
    for name in [WOMEN[0], WOMEN[0], *[MEN[0]] * 300, WOMEN[0]]:
        story.add_scene(rng, name)
    assert len(story.fields["mentions"]) > 1000
    (tmp_path / "book.jsonl").write_text(json.dumps(story.article("book", LAYERS)))
    spanmix(
        "predict", tmp_path / "book.jsonl", "--model", learnt / "model", "-o", tmp_path / "o.jsonl"
    )
    mentions = json.loads((tmp_path / "o.jsonl").read_text())["document"]["mentions"]
    entities = {name: [] for name in (WOMEN[0], MEN[0])}
    for mention in mentions:
        entities.get(story.text[slice(*mention["span"])], []).append(mention["entity"])
    assert entities[WOMEN[0]] == [0, 0, 0]
    assert 0 not in entities[MEN[0]]


def test_a_mixture_resumes_to_the_same_bytes_on_other_ranks(tmp_path, model):
    config = mixed_config(tmp_path, model, reproducible=True, heads="per_task")
    train(config, tmp_path / "whole")
    train(config, tmp_path / "moved", "--stop-after=3", ranks=3, status=75)
    train(config, tmp_path / "moved", "--set=threads=2", ranks=2)
    for outcome in (weights_of, log_of, predictions_of):
        assert outcome(tmp_path / "moved") == outcome(tmp_path / "whole")
    metadata = json.loads((tmp_path / "whole" / "model" / "spanmix.json").read_text())
    assert metadata["heads"] == ["vpe"]
    assert metadata["tasks"]["chains"]["layers"] == ["coref"]


@pytest.mark.parametrize("family", ["tiny-roberta", "tiny-modernbert"])
def test_an_encoder_of_byte_pairs_learns_and_predicts(tmp_path, family):
    tasks = {"stories": story_task(tmp_path)}
    settings = {**SETTINGS, "steps": 450, "learning_rate": 0.01, "dropout": 0, "max_length": 53}
    train(write_config(tmp_path, FIXTURES / family, tasks, **settings), tmp_path / "run")
    scores = results_of(tmp_path / "run")["stories"]["dev"]
    assert scores["mention_f1"] > 90 and scores["trigger_f1"] > 90, scores
    output = tmp_path / "out.jsonl"
    arguments = ("--model", tmp_path / "run" / "model", "--threads=1", "-o", output)
    spanmix("predict", tasks["stories"]["dev"], *arguments)
    assert output.read_bytes() == predictions_of(tmp_path / "run")["stories.dev.jsonl"]


def test_bf16_follows_fp32(tmp_path, model):
    config = mixed_config(tmp_path, model, steps=3)
    train(config, tmp_path / "fp32")
    train(config, tmp_path / "bf16", "--set=precision=bf16")
    fp32, bf16 = ([s["loss"] for s in steps_of(tmp_path / run)] for run in ("fp32", "bf16"))
    assert bf16 == pytest.approx(fp32, abs=0.05)
    assert bf16 != fp32


@pytest.mark.parametrize(
    ("setting", "moved"), [([], "document"), (["--set=head_learning_rate=0.01"], "document|qa_")]
)
def test_the_heads_have_their_own_rate(tmp_path, model, setting, moved):
    config = mixed_config(tmp_path, model, learning_rate=0, steps=3)
    train(config, tmp_path / "before", "--set=steps=0")
    train(config, tmp_path / "after", *setting)
    before, after = (
        read_tensors(tmp_path / run / "model" / "model.safetensors") for run in ("before", "after")
    )
    changed = {name.split("_")[0] for name in before if (before[name] != after[name]).any()}
    assert changed == {prefix.strip("_") for prefix in moved.split("|")}


def test_a_saved_head_goes_on_under_its_name(tmp_path, learnt):
    task = {"kind": "document", "dev": str(learnt.parent / "stories.dev.jsonl")}
    tasks = {"other": story_task(tmp_path, "other", ["vpe"]), "stories": task}
    train(write_config(tmp_path, learnt / "model", tasks, steps=0, **SETTINGS), tmp_path / "run")
    assert results_of(tmp_path / "run")["stories"] == results_of(learnt)["stories"]
    arguments = (task["dev"], "--model", tmp_path / "run" / "model", "-o", tmp_path / "out.jsonl")
    assert "--head" in refusal("predict", *arguments)
    spanmix("predict", *arguments, "--head=stories")


def test_a_dry_run_counts_passages(tmp_path, model):
    config = mixed_config(tmp_path, model)
    forecast = spanmix("train", config, "--dry-run").stdout
    assert "6 steps of 5 examples" in forecast and "Expected time" in forecast
    counted = re.findall(r"(\w+): (\d+) passages", train(config, tmp_path / "run").stderr)
    assert len(counted) == 2
    assert set(counted) <= set(re.findall(r"^(\w+) +(\d+) ", forecast, re.MULTILINE))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("tasks.stories.kind=coref", 'needs the kind "document"'),
        ("tasks.vpe.kind=document", "holds questions, not a document"),
        ("passage_tokens=8", '"passage_tokens" must lie between'),
        ("encoder=drqa", "cannot carry a document head"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, model, setting, message):
    config = mixed_config(tmp_path, model)
    assert message in refusal("train", config, "-o", tmp_path / "run", f"--set={setting}")


@pytest.mark.long
@pytest.mark.skipif(
    "SPANMIX_PEER_PYTHON" not in os.environ, reason="SPANMIX_PEER_PYTHON names no Python with torch"
)
def test_steps_agree_with_pytorch(tmp_path, model):
    """From a model that has half learnt, so that false mentions are candidates too."""
    task = story_task(tmp_path)
    train(write_config(tmp_path, model, {"s": task}, steps=25, **SETTINGS), tmp_path / "start")
    story = tmp_path / "one.jsonl"
    story.write_text((tmp_path / "stories.dev.jsonl").read_text().splitlines()[0])
    settings = {"steps": 5, "batch_size": 1, "dropout": 0, "rate_decay": "none"}
    start, tasks = tmp_path / "start" / "model", {"s": {"kind": "document", "train": str(story)}}
    train(write_config(tmp_path, start, tasks, **settings), tmp_path / "run")
    peer = [os.environ["SPANMIX_PEER_PYTHON"], ROOT / "tests" / "support" / "document_peer.py"]
    expected = json.loads(subprocess.check_output([*peer, start, story, tmp_path / "peer"]))
    assert expected["false_candidates"] > 0
    for key in ("loss", "gradient_norm"):
        assert [s[key] for s in steps_of(tmp_path / "run")] == pytest.approx(
            expected[key], rel=1e-3
        )
    before = read_tensors(start / "model.safetensors")
    ours = read_tensors(tmp_path / "run" / "model" / "model.safetensors")
    for name, theirs in read_tensors(tmp_path / "peer").items():
        update = abs(theirs - before[name]).mean()
        assert abs(ours[name] - theirs).mean() < 0.01 * update, name
