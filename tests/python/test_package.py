"""The Python package gives the program's answers, and behaves as Python does."""

import json
import multiprocessing
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from program import ROOT, spanmix
from resolving import LINKS, REWRITTEN, TEXT, records, story

pytestmark = pytest.mark.unsanitized

STORIES = [f"𝄞 {story(random.Random(seed), 3)}" for seed in range(6)]


def place(mention):
    return {"start": mention.start, "end": mention.end, "text": mention.text}


def test_a_text_is_resolved(model):
    found = model.resolve(TEXT)
    assert [(x.kind, x.anaphor.text, x.antecedent.text) for x in found.links] == LINKS
    assert found.resolved_text == REWRITTEN
    assert [mention.text for mention in found.clusters[0]] == ["Ann", "She"]
    assert found.clusters[0].representative.text == "Ann"
    assert [TEXT[slice(*found.words[first])] for first in found.sentences[:2]] == ["Ann", "The"]
    assert [link.kind for link in model.resolve(TEXT, kinds=["vpe"]).links] == ["vpe"]
    assert model.resolve(TEXT, min_score=1).links == []
    assert model.resolve("").clusters == [] and model.resolve([]) == []


def test_a_batch_gets_the_programs_results(model, resolver, tmp_path):
    texts = tmp_path / "texts.jsonl"
    lines = [json.dumps({"id": i, "text": text}) for i, text in enumerate(STORIES, 1)]
    texts.write_text("\n".join(lines))
    printed = spanmix("resolve", texts, "--model", resolver).stdout
    documents = model.resolve(iter(STORIES))
    assert "".join(found.render("jsonl") for found in documents) == printed
    for found, record in zip(documents, records(printed), strict=True):
        assert [list(map(place, cluster)) for cluster in found.clusters] == record["clusters"]
        assert [place(x.antecedent) for x in found.links] == [
            x["antecedent"] for x in record["links"]
        ]


def test_answers_are_the_programs(package, resolver, tmp_path):
    model, output = package.load(resolver, "fp32"), tmp_path / "p.jsonl"
    start = TEXT.index("did")
    for spans, options in [
        (model.answer("Who saw?", TEXT), ["--text", TEXT, "--question", "Who saw?"]),
        (
            model.antecedents(TEXT, start, start + 3, "vpe"),
            ["--text", TEXT.replace("did", "<ref>did</ref>"), "--kind=vpe"],
        ),
    ]:
        spanmix("predict", "--model", resolver, *options, "-o", output)
        expected = json.loads(output.read_text())["spans"]
        for span, theirs in zip(spans, expected, strict=True):
            assert {**place(span), "score": pytest.approx(span.score, abs=1e-4)} == theirs
    best = [spans[0].text for spans in model.answer(["Who?", "What?"], STORIES[:2])]
    assert best[1] == model.answer("What?", STORIES[1])[0].text


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda model: model.resolve("a\0b"), ValueError, "NUL character at 1"),
        (lambda model: model.resolve(b"Ann"), TypeError, "not bytes"),
        (lambda model: model.resolve([None]), TypeError, "not NoneType"),
        (lambda model: model.resolve("Ann", kinds="corf"), ValueError, "corf"),
        (lambda model: model.answer(["a", "b"], ["c"]), ValueError, "2 questions, but 1"),
        (lambda model: model.answer("a", "b", max_len=3), TypeError, "max_len"),
        (lambda model: model.antecedents("Ann", 0, 2**32 + 1, "vpe"), ValueError, "out of range"),
        (lambda model: model.antecedents("Ann", 0, 3, "vpe", context="all"), ValueError, "all"),
        (lambda model: type(model)("no/such/folder"), FileNotFoundError, "no/such/folder"),
        (lambda model: type(model)(model.folder, "fp8"), ValueError, "fp8"),
    ],
)
def test_bad_input_raises(model, call, error, cause):
    with pytest.raises(error, match=cause):
        call(model)
    assert model.resolve(TEXT).resolved_text == REWRITTEN


def test_a_signal_interrupts_a_call(package, resolver):
    """The timer's thread can run only if the call has released the GIL."""
    model, library = package.load(resolver, threads=1), package._native.library
    outcomes, resolve = [], library.spanmix_resolve

    def resolve_and_interrupt(*arguments):
        main = threading.main_thread().ident
        threading.Timer(0.05, signal.pthread_kill, [main, signal.SIGUSR2]).start()
        outcomes.append(resolve(*arguments))
        return outcomes[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "spanmix_resolve", resolve_and_interrupt)
        before = signal.signal(signal.SIGUSR2, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            model.resolve([TEXT * 100] * 300)
        signal.signal(signal.SIGUSR2, before)
    assert outcomes == [None]
    assert model.resolve(TEXT).resolved_text == REWRITTEN


def test_threads_forks_and_pickles_get_the_same_results(model):
    expected = model.resolve(STORIES)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(model.resolve, STORIES)) == expected
    assert pickle.loads(pickle.dumps(model)).resolve(STORIES) == expected
    forks = multiprocessing.get_context("fork")
    results = forks.Queue()
    forks.Process(target=lambda: results.put(model.resolve(STORIES)), daemon=True).start()
    assert results.get(timeout=120) == expected


def test_a_notebook_shows_text_as_text(model):
    frame = model.resolve('Ann saw "><script>alert(1)</script>.')._repr_html_()
    assert frame.startswith("<iframe sandbox") and frame.count("<") == 2
    assert "Ann" in frame and "&lt;script&gt;alert" not in frame


def test_a_hub_id_loads_from_the_hubs_cache(package, resolver, tmp_path):
    cached = tmp_path / "models--someone--stories"
    shutil.copytree(resolver, cached / "snapshots" / ("a" * 40))
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("a" * 40)
    script = (
        f"import spanmix; print(spanmix.load('someone/stories').resolve({TEXT!r}).resolved_text)"
    )
    env = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    env["PYTHONPATH"] = os.path.dirname(package.__path__[0])
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == (
        REWRITTEN + "\n"
    )


@pytest.mark.long
def test_pip_installs_it_for_use_outside_the_checkout(resolver, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", f"{ROOT}[spacy]"], check=True)
    script = f"""import spacy
nlp = spacy.blank("en")
nlp.add_pipe("spanmix", config={{"model": {str(resolver)!r}}})
print(nlp({TEXT!r})._.resolved_text)"""
    assert subprocess.check_output([python, "-c", script], cwd=tmp_path, text=True) == (
        REWRITTEN + "\n"
    )
    (library,) = tmp_path.glob("venv/lib/*/site-packages/spanmix/libspanmix.so")
    needed = subprocess.check_output(["readelf", "--dynamic", library], text=True)
    assert "libarchive" in needed and "libglib" not in needed  # auditwheel would leave GLib out
