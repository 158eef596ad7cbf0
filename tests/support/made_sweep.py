"""A sweep's folder written without training, so that a test decides every answer."""

import json
import random

from scoring import article, find, question, write_json, write_pairs, write_spans

CONTEXT = "Zoë 😀 <b>said</b> $x^2$ that Ann sold her café & left, and Bo did too."
RIGHT, WRONG = find(CONTEXT, "sold her café"), find(CONTEXT, "said")
ANAPHOR = find(CONTEXT, "did")
TRIGGERS = ("did", "$does$", "<i>can")
N_DOCUMENTS, PER_DOCUMENT = 24, 4
N_QUESTIONS = N_DOCUMENTS * PER_DOCUMENT


def write_gold(path, split="test"):
    def ask(number):
        fields = {"anaphor": ANAPHOR, "attributes": {"trigger": TRIGGERS[number % 3]}}
        return question(f"{split}{number}", CONTEXT, [RIGHT], **fields)

    firsts = range(0, N_QUESTIONS, PER_DOCUMENT)
    documents = [[ask(first + i) for i in range(PER_DOCUMENT)] for first in firsts]
    return write_pairs(
        path, *(article("vpe", CONTEXT, qas, title=qas[0]["id"]) for qas in documents)
    )


def write_answers(path, n_right, split="test", luck=0):
    """Exactly so many right answers; `luck` decides which."""
    right = set(random.Random(luck).sample(range(N_QUESTIONS), n_right))
    spans = {f"{split}{i}": [RIGHT if i in right else WRONG] for i in range(N_QUESTIONS)}
    return write_spans(path, CONTEXT, spans)


def arm(role, test, dev=None, auxiliary=(), updates=20, control=None):
    """`test` and `dev` hold the right answers for each seed. None in `test` is a waiting run."""
    plan = {"role": role, "auxiliary": list(auxiliary), "updates": updates}
    return plan | ({} if control is None else {"control": control}), {
        "test": test,
        "dev": dev or test,
    }


def write_log(folder, target, tasks, updates):
    with (folder / "log.jsonl").open("w") as log:
        for step in range(1, updates + 1):
            line = {"step": step, "stage": 1, "loss": 5 / step, "mixture": dict.fromkeys(tasks, 2)}
            print(json.dumps(line, separators=(",", ":")), file=log)
            if step % 10 == 0:
                scores = {target: {"dev": {"f1": step}}}
                line = {"evaluation": "periodic", "after_step": step, "scores": scores}
                print(json.dumps(line), file=log)


def make_sweep(folder, *arms, target="vpe", splits=("dev", "test"), published=(), title="Made"):
    folder.mkdir(exist_ok=True)
    for split in splits:
        write_gold(folder / f"{split}.json", split)
        write_answers(folder / f"baseline.{split}.jsonl", 12, split)
    runs, plans = [], []
    for plan, right in arms:
        plans.append(plan | {"target": 0, "variant": 0, "runs": []})
        for seed, n_right in enumerate(right["test"]):
            plans[-1]["runs"].append(len(runs))
            runs.append({"folder": f"runs/{len(runs)}", "seed": seed, "updates": plan["updates"]})
            if n_right is None:
                continue
            run = folder / runs[-1]["folder"]
            (run / "predictions").mkdir(parents=True)
            for split in splits:
                path = run / "predictions" / f"{target}.{split}.jsonl"
                write_answers(path, right[split][seed], split, luck=len(runs))
            write_log(run, target, [target, *plan["auxiliary"]], plan["updates"])
            write_json(run / "results.json", {})
    for plan in plans:  # an arm with one run shares it among the seeds
        plan["runs"] *= len(plans[0]["runs"]) // len(plan["runs"])
    files = {
        "gold": {split: f"{split}.json" for split in splits},
        "baseline": {split: f"baseline.{split}.jsonl" for split in splits},
    }
    manifest = {
        "format_version": 1,
        "title": title,
        "seeds": list(range(len(plans[0]["runs"]))),
        "targets": [{"name": target, "kind": "vpe", **files}],
        "variants": [{"label": "", "values": {}}],
        "runs": runs,
        "arms": plans,
        "published": [{"target": 0, "split": "test", "metric": "f1"} | f for f in published],
    }
    write_json(folder / "sweep.json", manifest)
    return folder
