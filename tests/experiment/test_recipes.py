"""The experiments in configs/, with the sample in the place of their corpora and a small model."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from program import ROOT, spanmix
from runs import SAMPLE, TASKS, launch
from sweeps import manifest_of, sweep, trained_in

RECIPES = ROOT / "configs" / "recipes"

# Arms with controls, and runs for three seeds. Under size matching, a control has the length of
# 2 to 5 tasks.
SIZES = {
    "ellipsis-table2": (2 * 3 * 3, 54),
    "ellipsis-figure2": (2 * (16 + 4), 120),
    "bridging-table2": (2 * 5, 2 + 2 * (3 * 3 + 2)),
    "bridging-table3": (1, 4),
    "bridging-table4": (1, 4),
    "bridging-table5": (1, 4),
    "ellipsis-ours": (2 * 2 * 2, 2 * 2 * (2 * 3 + 1)),
    "bridging-ours": (2 * 2 * 2, 2 + 2 * 2 * 2 * 3),
}
TREES = """\
(ROOT (S (NP (DT The) (NN castle)) (VP (VBD was) (ADJP (JJ old))) (. .)))
(ROOT (S (NP (NP (DT The) (NNS towers)) (PP (IN of) (NP (DT the) (NN castle))))
  (VP (VBD were) (ADJP (JJ closed))) (. .)))
"""


def copy_task(kind, folder):
    folder.mkdir(parents=True)
    for split, source in (("train", "train"), ("dev", "dev"), ("test", "dev")):
        shutil.copy(SAMPLE / f"{kind}-{source}.json", folder / f"{split}.json")


def question_ids(pairs):
    articles = json.loads(pairs.read_text())["data"]
    return [q["id"] for article in articles for p in article["paragraphs"] for q in p["qas"]]


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory, small_bert):
    """The options that point a recipe at them."""
    data = tmp_path_factory.mktemp("stand-ins")
    for name in ("sluice", "vpe", "squad", "ontonotes", "wikicoref"):
        copy_task(name if name in TASKS else "coref", data / name)
    shutil.copy(SAMPLE / "bridging-train.json", data / "bashi.json")
    shutil.copy(SAMPLE / "bridging-dev.json", data / "isnotes.json")
    (data / "trees.ptb").write_text(TREES)
    spanmix("convert", "ptb", data / "trees.ptb", "-o", data / "quasi.jsonl")
    for kind in ("vpe", "sluice"):
        trees = data / f"{kind}.ptb"
        trees.write_text(TREES * 3)
        spanmix("convert", "ptb", trees, "--kind", kind, "-o", data / f"generated-{kind}.jsonl")

    categories = ("world-knowledge", "context-dependent")
    ids = question_ids(data / "isnotes.json")
    labels = "".join(f"{name}\t{categories[i % 2]}\n" for i, name in enumerate(ids))
    (data / "isnotes-categories.tsv").write_text("id\tcategory\n" + labels)

    rng = np.random.default_rng(0)
    words = (small_bert / "vocab.txt").read_text().split()[5:]
    lines = [" ".join([word, *(f"{x:.3f}" for x in rng.normal(size=16))]) for word in words]
    (data / "glove.840B.300d.txt").write_text("\n".join(lines))
    return [f"--set=data={data}", f"--set=model={small_bert}", "--set=threads=1"]


def count_arms(plan):
    return sum(" 0 of " in line for line in plan.splitlines())


def test_every_recipe_is_listed():
    names = {path.stem for path in RECIPES.glob("*.json")}
    assert names == {*SIZES, "ellipsis-base", "bridging-base"}


@pytest.mark.parametrize("name", SIZES)
def test_a_recipe_plans_a_row_for_each_published_figure(stand_ins, name):
    done = launch("sweep", RECIPES / f"{name}.json", "--dry-run", *stand_ins)
    n_arms, n_runs = SIZES[name]
    assert count_arms(done.stdout) == n_arms and f"\n{n_runs} run(s)" in done.stdout
    assert "warning" not in done.stderr


def run_recipe(name, folder, *options):
    """Checks that the report prints each published figure, and returns the runs trained."""
    done = sweep(RECIPES / f"{name}.json", folder, "--jobs=2", "--set=seeds=[1]", *options)
    published = json.loads((RECIPES / f"{name}.json").read_text())["published"]
    assert len(manifest_of(folder)["published"]) == len(published)
    for figure in published:
        assert f"{figure['value']:.2f}" in done.stdout, (figure, done.stdout)
    return trained_in(done)


@pytest.mark.long
def test_the_bridging_tables_share_their_runs(stand_ins, tmp_path):
    assert len(run_recipe("bridging-table2", tmp_path, *stand_ins)) == 2 + 2 * 5
    for table in (3, 4, 5):
        assert run_recipe(f"bridging-table{table}", tmp_path, *stand_ins) == []


@pytest.mark.long
def test_the_ellipsis_figure_reuses_the_tables_runs(stand_ins, tmp_path):
    small = [
        *stand_ins,
        "--set=epochs=0.25",
        '--set=drqa={"hidden_size": 16}',
        '--set=qanet={"hidden_size": 16, "attention_heads": 2, "model_blocks": 1}',
    ]
    assert len(run_recipe("ellipsis-table2", tmp_path, *small)) == 18
    assert len(run_recipe("ellipsis-figure2", tmp_path, *small)) == 40 - 6


@pytest.mark.parametrize(
    ("name", "n_arms", "n_runs"),
    [("open-ellipsis", 6, 12), ("open-bridging", 3, 11), ("open-vpe-base", 1, 1)],
)
def test_the_open_experiments(tmp_path, small_bert, name, n_arms, n_runs):
    configs = shutil.copytree(ROOT / "configs", tmp_path / "configs")
    for task in (*TASKS, "quasi"):
        copy_task(task if task in TASKS else "bridging", tmp_path / "data/open-five-task" / task)
    plan = launch(
        "sweep", configs / f"{name}.json", "--dry-run", f"--set=model={small_bert}"
    ).stdout
    assert count_arms(plan) == n_arms and f"\n{n_runs} run(s)" in plan


@pytest.mark.long
def test_our_arms_stand_beside_the_runs_of_the_tables(stand_ins, tmp_path):
    assert len(run_recipe("bridging-table3", tmp_path, *stand_ins)) == 2
    assert len(run_recipe("bridging-ours", tmp_path, *stand_ins)) == 10 - 2
    assert "against paper" in (tmp_path / "report.md").read_text()


@pytest.mark.long
def test_the_study_runs_from_end_to_end(data, small_bert, tmp_path):
    """On the start of each real corpus, with a random model and one update for each run."""
    subprocess.run([ROOT / "scripts/prepare-english", tmp_path / "data"], check=True)
    for path in (tmp_path / "data").iterdir():
        n_articles = 1 if "links" in path.name else 3
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:n_articles]))
    small = [f"--set=model={small_bert}", "--set=steps=1", "--set=first_stage.steps=1"]
    subprocess.run([ROOT / "scripts/study", tmp_path, "--jobs=2", *small], check=True)
    assert len(list(tmp_path.glob("*/report.md"))) == 4 + 3 * 2


@pytest.mark.long
def test_the_open_quasi_bridging_pairs_hold_no_dev_or_test_document(data, tmp_path):
    script = ROOT / "scripts" / "prepare-open-suite"
    subprocess.run([script, data, tmp_path], check=True, capture_output=True)

    def titles(name):
        return {article["title"] for article in json.loads((tmp_path / name).read_bytes())["data"]}

    quasi = titles("quasi/train.json")
    assert len(quasi & titles("bridging/train.json")) > 100
    assert not quasi & (titles("bridging/dev.json") | titles("bridging/test.json"))
