"""What ModernBERT has that the other families lack: long windows, and its config's keys."""

import json
import shutil

import pytest
from letter_pairs import FIXTURES, QUESTIONS, train_briefly, write_pairs
from model_folders import edit_json, predictions, read_tensors, write_tensors
from program import refusal, spanmix
from runs import launch, steps_of, train, weights_of, write_config

MODEL = FIXTURES / "tiny-modernbert"


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(MODEL, tmp_path / "model")


def write_long_pairs(path, repeats):
    question, context, answer = QUESTIONS[0]
    qa = {"question": question, "answers": [{"text": answer, "answer_start": 0}]}
    paragraphs = [
        {"context": " ".join([context] * n), "qas": [qa | {"id": str(n)}]} for n in repeats
    ]
    path.write_text(json.dumps({"data": [{"title": "Long", "paragraphs": paragraphs}]}))
    return path


def bert_with_positions(folder, n_positions):
    shutil.copytree(FIXTURES / "tiny-bert", folder)
    tensors = read_tensors(folder / "model.safetensors")
    (name,) = (name for name in tensors if "position_embeddings" in name)
    (_, width), values = tensors[name]
    tensors[name] = [n_positions, width], (values * n_positions)[: 4 * n_positions * width]
    write_tensors(folder / "model.safetensors", tensors)
    edit_json(folder / "config.json", max_position_embeddings=n_positions)
    return folder


def test_a_window_of_8192_tokens_trains_and_is_answered(tmp_path):
    pairs = write_long_pairs(tmp_path / "long.json", [177])
    tasks = {"long": {"kind": "squad", "train": str(pairs)}}
    # An untrained model's best starts and ends lie far apart.
    lengths = {"max_length": 8192, "max_answer": 8192}
    config = write_config(tmp_path, MODEL, tasks, steps=1, batch_size=1, **lengths)
    train(config, tmp_path / "run")
    assert 8100 < steps_of(tmp_path / "run")[0]["tokens"] <= 8192

    saved, output = tmp_path / "run/model", tmp_path / "answers.jsonl"
    launch("predict", pairs, "--model", saved, "-o", output)
    best = json.loads(output.read_text())["spans"][0]
    text = json.loads(pairs.read_text())["data"][0]["paragraphs"][0]["context"]
    done = spanmix("predict", "--model", saved, "--text", text, "--question", QUESTIONS[0][0])
    assert f"{best['start']} {best['end']}" in " ".join(done.stdout.split())
    assert "8192 positions" in refusal("train", config, "--dry-run", "--set=max_length=8193")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_many_threads_cut_attention_finer_to_the_same_gradient(tmp_path, family, precision):
    model = MODEL if family == "modernbert" else bert_with_positions(tmp_path / "bert", 384)
    pairs = write_long_pairs(tmp_path / "long.json", [1, 12, 22])
    tasks = {"long": {"kind": "squad", "train": str(pairs)}}
    settings = {"steps": 1, "batch_size": 3, "dropout": 0.1, "precision": precision}
    config = write_config(tmp_path, model, tasks, **settings)
    steps = []
    for threads in (1, 32):
        run = tmp_path / str(threads)
        train(config, run, f"--set=threads={threads}", env={"OMP_WAIT_POLICY": "passive"})
        steps += steps_of(run)
    assert steps[0]["tokens"] > 3 * 128
    for key in ("loss", "gradient_norm"):
        assert steps[1][key] == pytest.approx(
            steps[0][key], rel=1e-4 if precision == "fp32" else 1e-2
        )


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_recomputing_in_a_large_micro_batch_keeps_the_gradient(tmp_path, precision):
    pairs = write_long_pairs(tmp_path / "long.json", [1, 12, 22])
    tasks = {"long": {"kind": "squad", "train": str(pairs)}}
    settings = {"steps": 2, "batch_size": 3, "dropout": 0.1, "precision": precision}
    config = write_config(tmp_path, MODEL, tasks, **settings)
    norms = []
    for tokens in (4095, 4096):
        train(config, tmp_path / str(tokens), f"--set=chunk_tokens={tokens}")
        norms.append([step["gradient_norm"] for step in steps_of(tmp_path / str(tokens))])
    assert norms[1] == pytest.approx(norms[0], rel=1e-6 if precision == "fp32" else 1e-2)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_long_windows_resume_exactly_on_other_ranks(tmp_path, precision):
    pairs = write_long_pairs(tmp_path / "long.json", [2, 13, 24])
    tasks = {"long": {"kind": "squad", "train": str(pairs)}}
    settings = {"steps": 3, "batch_size": 3, "max_length": 1200, "weight_decay": 0.1}
    config = write_config(
        tmp_path, MODEL, tasks, reproducible=True, precision=precision, **settings
    )
    train(config, tmp_path / "whole")
    train(config, tmp_path / "run", "--stop-after=2", status=75)
    train(config, tmp_path / "run", ranks=2)
    assert weights_of(tmp_path / "run") == weights_of(tmp_path / "whole")


def test_int8_gives_a_trained_models_answers(tmp_path):
    train_briefly(tmp_path, MODEL, steps=300, learning_rate=0.02, dropout=0)
    pairs, output = tmp_path / "pairs.json", tmp_path / "answers.json"
    spanmix("predict", pairs, "--model", tmp_path / "run/model", "--precision=int8", "-o", output)
    assert list(json.loads(output.read_bytes()).values()) == [row[2] for row in QUESTIONS]


def test_the_saved_config_keeps_floats_and_ints_apart(model, tmp_path):
    """transformers refuses 2 as the "initializer_cutoff_factor"."""
    edit_json(
        model / "config.json", notes=['1.5 \\" -2', -3.0, True, 4, 1e20, {"5.0": 6, "a": 0.0}]
    )
    train_briefly(tmp_path, model)
    source, saved = (
        json.loads((folder / "config.json").read_text())
        for folder in (model, tmp_path / "run/model")
    )
    del source["dtype"]
    assert json.dumps(saved, sort_keys=True) == json.dumps(source, sort_keys=True)


def test_a_bare_encoder_gets_a_prediction_head(model, tmp_path):
    tensors = read_tensors(model / "model.safetensors")
    bare = {name[6:]: tensor for name, tensor in tensors.items() if name.startswith("model.")}
    write_tensors(model / "model.safetensors", bare)
    assert "train it first" in predictions(model, tmp_path, status=2)
    train_briefly(tmp_path, model)
    assert read_tensors(tmp_path / "run/model/model.safetensors").keys() == tensors.keys()


def test_a_classifier_of_two_labels_is_no_span_head(model, tmp_path):
    edit_json(model / "config.json", architectures=["ModernBertForSequenceClassification"])
    assert "train it first" in predictions(model, tmp_path, status=2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hidden_activation": "silu"}, "'silu'"),
        ({"classifier_activation": "silu"}, "'silu'"),
        ({"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}, "'yarn'"),
        ({"rope_scaling": {"type": "linear", "factor": 2}}, "'linear'"),
        ({"rope_parameters": None, "local_rope_theta": "1e4"}, '"local_rope_theta" must be'),
        ({"layer_types": ["full_attention"]}, "each of the 3 layers"),
        ({"layer_types": ["full_attention", "chunked_attention", 3]}, "may hold only"),
        ({"local_attention": -1}, '"local_attention"'),
        ({"num_attention_heads": 4}, "no multiple of twice"),
        ({"mlp_bias": "false"}, '"mlp_bias" must be true or false'),
    ],
)
def test_a_variant_is_refused_by_name(model, tmp_path, change, cause):
    edit_json(model / "config.json", **change)
    output = tmp_path / "answers.json"
    message = refusal("predict", write_pairs(tmp_path), "--model", model, "-o", output)
    assert "config.json" in message and cause in message
