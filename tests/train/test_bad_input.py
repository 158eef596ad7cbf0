"""Bad input gets one message from one rank, exit status 2, and leaves nothing behind."""

import json
import shutil

import pytest
from program import the_message
from runs import SAMPLE, launch, sample_task, train, weights_of, write_config


def refusal(config, *args, ranks=1):
    before = sorted(config.parent.rglob("*"))
    done = train(config, config.parent / "run", *args, ranks=ranks, status=2)
    assert sorted(config.parent.rglob("*")) == before
    return the_message(done.stderr)


@pytest.fixture
def config(tmp_path, small_bert):
    shutil.copytree(small_bert, tmp_path / "bert")
    shutil.copy(SAMPLE / "squad-train.json", tmp_path / "pairs.json")
    tasks = {"vpe": sample_task("vpe"), "qa": {"kind": "squad", "train": "pairs.json"}}
    return write_config(tmp_path, "bert", tasks, steps=2)


def test_a_missing_file(config):
    (config.parent / "pairs.json").unlink()
    assert "pairs.json: No such file" in refusal(config, ranks=2)


@pytest.mark.parametrize("name", ["config.json", "pairs.json", "bert/config.json"])
def test_broken_json(config, name):
    (config.parent / name).write_text('{\n"data": [1,, 2]}')
    assert f"{name}:2:12: invalid JSON" in refusal(config, ranks=2)


def test_an_answer_that_is_not_at_its_offset(config):
    pairs = json.loads((config.parent / "pairs.json").read_text())
    question = pairs["data"][-1]["paragraphs"][0]["qas"][0]
    question["answers"][0]["answer_start"] += 1
    (config.parent / "pairs.json").write_text(json.dumps(pairs))
    message = refusal(config, ranks=3)
    assert all(
        part in message for part in ("pairs.json", question["id"], question["answers"][0]["text"])
    )


def test_an_unknown_key(config):
    assert "config.json: unknown key 'batchsize'" in refusal(config, "--set=batchsize=4", ranks=2)


def test_a_vocabulary_that_does_not_fit(config):
    with open(config.parent / "bert" / "vocab.txt", "a") as vocabulary:
        vocabulary.write("##extra\n")
    message = refusal(config, ranks=2)
    assert "vocab.txt" in message and "do not fit the model" in message


def test_bad_usage(config):
    assert "--bogus" in refusal(config, "--bogus", ranks=2)
    assert "-o RUN is required" in the_message(launch("train", config, ranks=2, status=2).stderr)
    assert launch("train", "--help", ranks=2).stdout.count("Example:") == 1


def test_a_rank_that_cannot_set_up_is_reported_once(config):
    done = train(config, config.parent / "run", ranks=2, status=2, env={"SPANMIX_KERNELS": "z80"})
    assert "SPANMIX_KERNELS is 'z80'" in the_message(done.stderr)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("doc_stride=128", 'their overlap in run_qa.py; set the step as "window_step"'),
        ("batch_size=0", '"batch_size" must be a whole number from 1 to 65536, not 0'),
        ("batch_size=1.5", '"batch_size" must be a whole number'),
        ("learning_rate=fast", '"learning_rate" must be a number from 0 to 1e+30, not "fast"'),
        ("learning_rate=1e999", '"learning_rate" must be a number'),
        ("reproducible=1", '"reproducible" must be true or false'),
        ("heads=many", "unknown heads 'many'; known: shared, per_task"),
        ("max_length=512", 'the model has 384 positions, but "max_length" is 512'),
        ("max_length=60", "max_question"),
        ("chunk_tokens=100", '"chunk_tokens" must be at least "max_length", 384'),
        ("format_version=2", "newer than this spanmix"),
        ("tasks={}", '"tasks" must be an object with 1 to 64 tasks'),
        ("tasks.qa.kind=ner", "tasks.qa: unknown kind 'ner'"),
        ("tasks.qa.valid=x", "tasks.qa: unknown key 'valid'"),
        ('tasks={"a/b": {"kind": "vpe"}}', "no '/'"),
        ('tasks={"a": {"kind": "vpe"}}', 'no task has a "train" set'),
        ('train_on=["nli"]', "\"train_on\": unknown task 'nli'; known: vpe, qa"),
        ("schedule=uniform", 'schedule: expected an object such as {"type": "uniform"}'),
        ("schedule.type=random", "schedule: unknown type 'random'"),
        ("schedule.type=size_matched", 'schedule: "main" is missing'),
        ('schedule={"type": "uniform", "cap": 9}', "schedule: unknown key 'cap'"),
        ('schedule={"type": "fixed", "weights": {"vpe": 1}}', "\"weights\" lacks task 'qa'"),
        ("schedule.type=dynamic", "task 'qa' has no \"dev\" set"),
        ("keep_best.task=qa", "keep_best: task 'qa' has no \"dev\" set"),
        ('keep_best={"task": "vpe", "metric": "conll"}', "unknown metric 'conll'; known: exact"),
        ("answerless_windows=2", '"answerless_windows" must be "keep", "drop"'),
        ('stages=[{}, {"threads": 2}]', "stages.1: unknown key 'threads'"),
        ("stages=[", "--set stages:1:2: invalid JSON"),
        ("steps.x=1", "--set steps.x: the config has no place 'x'"),
        ("heads=a\n\033[2J", "unknown heads 'a ?[2J'; known"),
        ("steps", "--set takes KEY=VALUE"),
        ("model=./gone", "gone"),
    ],
)
def test_a_bad_setting(config, setting, message):
    assert message in refusal(config, "--set", setting)


def test_a_key_given_twice(config):
    config.write_text(config.read_text()[:-1] + ', "steps": 3}')
    assert '"steps" is given twice' in refusal(config)


def test_a_task_without_questions(config):
    (config.parent / "pairs.json").write_text('{"data": []}')
    assert "task 'qa' has no question" in refusal(config)


def test_a_folder_of_the_users_own_is_not_overwritten(config):
    text = config.read_text()
    assert "a run would overwrite it" in the_message(train(config, config.parent, status=2).stderr)
    assert config.read_text() == text


def test_a_runs_config_does_not_make_a_folder_a_run(config):
    train(config, config.parent / "first")
    project = config.parent / "project"
    (project / "model").mkdir(parents=True)
    shutil.copy(config.parent / "first" / "config.json", project)
    assert "would overwrite" in the_message(
        train(project / "config.json", project, status=2).stderr
    )


def test_a_dry_run_refuses_what_the_run_would(config):
    setting = '--set=keep_best={"task": "vpe", "metric": "f2"}'
    assert "unknown metric 'f2'" in refusal(config, setting, "--dry-run")


def test_a_model_in_the_working_folder_is_not_taken_for_the_configs(config, monkeypatch):
    (config.parent / "elsewhere" / "other").mkdir(parents=True)
    monkeypatch.chdir(config.parent / "elsewhere")
    assert "relative to the config" in refusal(config, "--set=model=other")


def test_a_config_saved_on_windows_is_the_same_config(config):
    train(config, config.parent / "clean")
    text = json.dumps(json.loads(config.read_text()), indent=2).replace("\n", "\r\n")
    config.write_bytes(b"\xef\xbb\xbf\r\n" + text.encode())
    train(config, config.parent / "my rün 🙂")
    assert weights_of(config.parent / "my rün 🙂") == weights_of(config.parent / "clean")


def test_a_lone_rank_needs_no_folder_that_others_share(config):
    not_a_folder = {"OMPI_MCA_orte_tmpdir_base": str(config)}
    train(config, config.parent / "run", env=not_a_folder)


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--stop-after=1"], 75)])
def test_a_runs_own_config_after_an_edit(config, options, status):
    run = config.parent / "run"
    train(config, run, *options, status=status)
    record = (run / "config.json").read_text()
    (run / "config.json").write_text(json.dumps({**json.loads(record), "learning_rate": 0.5}))
    assert "config.json: it was edited" in the_message(
        train(run / "config.json", run, status=2).stderr
    )
    (run / "config.json").write_text(record)
    train(run / "config.json", run)


@pytest.mark.parametrize(
    ("second_stage", "setting", "is_overridden"),
    [
        ({"seed": 2}, "seed=3", True),
        ({}, "seed=3", False),
        ({"epochs": 1}, "steps=1", True),
        ({"steps": 1}, "epochs=1", True),
        ({"steps": None}, "epochs=1", False),
    ],
)
def test_a_setting_that_no_stage_inherits(config, second_stage, setting, is_overridden):
    stages = json.dumps([{"seed": 1, "steps": 1}, second_stage])
    done = launch("train", config, "--dry-run", f"--set=stages={stages}", f"--set={setting}")
    assert ("changes no stage" in done.stderr) == is_overridden
