"""A small model and the shipped sample, for tests that train."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
from program import PROGRAM, ROOT

SAMPLE = ROOT / "examples" / "sample"
TASKS = ("sluice", "vpe", "coref", "bridging", "squad")

# Shared memory alone, and no waiting for a rank that has already gone.
MPI_ENV = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def write_tensors(path, tensors):
    header, offset = {}, 0
    for name, values in tensors.items():
        span = [offset, offset + values.nbytes]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": span}
        offset += values.nbytes
    text = json.dumps(header).encode()
    data = b"".join(values.tobytes() for values in tensors.values())
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def read_tensors(path):
    raw = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", raw)[0]
    header = json.loads(raw[8:start])
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        values = np.frombuffer(raw[start + begin : start + end], np.float32)
        tensors[name] = values.reshape(entry["shape"]).copy()
    return tensors


def small_model(folder, width=48, layers=2, words=None):
    """A random BERT without a span head, whose vocabulary is by default the sample's words."""
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(SAMPLE.glob("*.json")))
    words = words or sorted(set(re.findall(r"[a-z]+|[!-/:-@]", text.lower())))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    matrices = {
        "embeddings.word_embeddings": (len(vocabulary), width),
        "embeddings.position_embeddings": (384, width),
        "embeddings.token_type_embeddings": (2, width),
    }
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{i}" for i in range(layers)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            matrices[f"{layer}.attention.{name}"] = (width, width)
        matrices[f"{layer}.intermediate.dense"] = (4 * width, width)
        matrices[f"{layer}.output.dense"] = (width, 4 * width)
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]

    rng, tensors = np.random.default_rng(0), {}
    for name, shape in matrices.items():
        tensors[f"{name}.weight"] = rng.normal(0, 0.1, shape).astype(np.float32)
        if name.startswith("encoder"):
            tensors[f"{name}.bias"] = np.zeros(shape[0], np.float32)
    for name in norms:
        tensors[f"{name}.weight"] = np.ones(width, np.float32)
        tensors[f"{name}.bias"] = np.zeros(width, np.float32)
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
        "intermediate_size": 4 * width,
        "max_position_embeddings": 384,
        "type_vocab_size": 2,
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_tensors(folder / "model.safetensors", tensors)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    return folder


def sample_task(kind, splits=("train", "dev")):
    return {"kind": kind, **{split: str(SAMPLE / f"{kind}-{split}.json") for split in splits}}


def write_config(folder, model, tasks=("vpe", "squad"), **settings):
    """`tasks` is the config's own object, or kinds to take from the sample."""
    if not isinstance(tasks, dict):
        tasks = {kind: sample_task(kind) for kind in tasks}
    config = {"model": str(model), "tasks": tasks, "learning_rate": 1e-3, "threads": 1, **settings}
    path = folder / "config.json"
    path.write_text(json.dumps(config))
    return path


def command(*args, ranks=1):
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks] if ranks > 1 else []
    return [str(word) for word in (*launcher, PROGRAM, *args)]


def launch(*args, ranks=1, status=0, env=None, timeout=120):
    """Run a command on some ranks, check its exit status unless that is None, and return it."""
    done = subprocess.run(
        command(*args, ranks=ranks),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        env={**os.environ, **MPI_ENV, **(env or {})},
    )
    assert status in (None, done.returncode), done.stderr
    return done


def train(config, run, *args, **options):
    return launch("train", config, "-o", run, *args, **options)


def log_of(run):
    """The log's lines, without timings."""
    lines = [json.loads(line) for line in (Path(run) / "log.jsonl").read_text().splitlines()]
    return [{key: value for key, value in line.items() if key != "seconds"} for line in lines]


def steps_of(run):
    return [line for line in log_of(run) if "step" in line]


def losses_of(run):
    return [line["loss"] for line in steps_of(run)]


def evaluations_of(run):
    return [line for line in log_of(run) if "evaluation" in line]


def weights_of(run):
    return (Path(run) / "model" / "model.safetensors").read_bytes()


def results_of(run):
    return json.loads((Path(run) / "results.json").read_text())


def checkpoints_of(run):
    return sorted((Path(run) / "checkpoints").glob("step-*.h5"))
