"""Downloads, from servers that these tests run on the loopback interface."""

import csv
import gzip
import hashlib
import json
import os
import runpy
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from program import ROOT, refusal, spanmix, the_message

MODEL = "owner/tiny-bert"
COMMIT = "c0ffee" + "0" * 34
FILES = {
    "config.json": b"{}",
    "vocab.txt": b"[UNK]\n[CLS]\n[SEP]\n",
    "tokenizer_config.json": b'{"do_lower_case": true}',
    "model.safetensors": b"weights" * 10000,
}
AT_ONCE = {"Retry-After": 0}


class Handler(BaseHTTPRequestHandler):
    """Answers from the server's table of path: (status, headers, body).

    A function in the table is given the request, and returns such an answer."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        route = self.server.routes.get(self.path, (404, {}, b"absent"))
        status, headers, body = route(self) if callable(route) else route
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
            self.close_connection = "Content-Length" in headers

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.routes, server.requests = {}, []
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


def publish(hub, name, body, status=200, **headers):
    git_id = hashlib.sha1(b"blob %d\0%s" % (len(body), body)).hexdigest()
    headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{git_id}"', **headers}
    for revision in ("main", COMMIT):
        hub.routes[f"/{MODEL}/resolve/{revision}/{name}"] = (status, headers, body)


@pytest.fixture
def hub(serve, tmp_path, monkeypatch):
    """A server with a model, which the environment names as the hub and as the corpus mirror."""
    server = serve()
    for name, body in FILES.items():
        publish(server, name, body)
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("SPANMIX_MIRROR", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return server


def fetch(*args, **options):
    return Path(spanmix("fetch", *args, **options).stdout.removesuffix("\n"))


def failure(*args, **options):
    return the_message(spanmix("fetch", *args, status=1, **options).stderr)


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_model_goes_to_the_hub_cache_and_then_needs_no_network(hub, tmp_path):
    cache = tmp_path / "cache/huggingface/hub/models--owner--tiny-bert"
    folder = fetch(MODEL)
    assert folder == cache / "snapshots" / COMMIT
    assert files_in(folder) == FILES
    assert (cache / "refs/main").read_text() == COMMIT
    assert (folder / "vocab.txt").resolve().parent == (cache / "blobs").resolve()
    hub.requests.clear()
    assert fetch(MODEL) == fetch(MODEL, env={"HF_HUB_OFFLINE": "1"}) == folder
    assert hub.requests == []


def test_another_architecture_is_refused_before_its_other_files_are_asked_for(hub):
    publish(hub, "config.json", b'{"model_type": "gpt2"}')
    for command in (["fetch", MODEL], ["shard", "pairs.json", "--model", MODEL, "-o", "shards"]):
        assert "unknown model_type 'gpt2'" in refusal(*command)
    assert {Path(path).name for _, path, _ in hub.requests} == {"config.json"}


def test_the_cache_variables(hub, tmp_path):
    assert fetch(MODEL, env={"HF_HOME": "my home"}).parts[:2] == ("my home", "hub")
    assert fetch(MODEL, env={"HF_HOME": "a", "HF_HUB_CACHE": "b"}).parts[0] == "b"


def test_a_model_with_pickled_weights_and_no_tokenizer_config(hub):
    publish(hub, "model.safetensors", b"", 404)
    publish(hub, "tokenizer_config.json", b"", 404)
    publish(hub, "pytorch_model.bin", b"pickle")
    assert sorted(files_in(fetch(MODEL))) == ["config.json", "pytorch_model.bin", "vocab.txt"]


def test_the_token_does_not_follow_a_redirect(hub, serve):
    store, weights = serve(), FILES["model.safetensors"]
    store.routes["/blob"] = (200, {"ETag": '"the store\'s own"'}, weights)
    tag = {"X-Linked-ETag": f'"{hashlib.sha256(weights).hexdigest()}"'}
    publish(hub, "model.safetensors", b"Found", 302, Location=f"{store.url}/blob", **tag)
    assert files_in(fetch(MODEL, env={"HF_TOKEN": "made-up"})) == FILES
    assert {token for *_, token in hub.requests} == {"Bearer made-up"}
    assert {token for *_, token in store.requests} == {None}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"Content-Length": 999}, "model.safetensors: "),
        ({"ETag": '"' + "a" * 64 + '"'}, "does not match its checksum"),
        ({"ETag": '"' + "a" * 40 + '"'}, "does not match its checksum"),
        ({"ETag": '"../../outside"'}, "no checksum"),
        ({"status": 503}, "status 503"),
        ({"Content-Length": 65 << 30}, "larger than the limit of 64 GiB"),
    ],
)
def test_a_broken_download_leaves_nothing_half_written(hub, tmp_path, fault, message):
    publish(hub, "model.safetensors", b"half", **fault, **AT_ONCE)
    assert message in failure(MODEL)
    assert set(files_in(tmp_path).values()) < {b"", *FILES.values()}
    publish(hub, "model.safetensors", FILES["model.safetensors"])
    hub.requests.clear()
    assert files_in(fetch(MODEL)) == FILES
    assert [method for method, *_ in hub.requests].count("GET") == 1


def serve_in_turn(hub, *answers):
    """Each GET of the weights takes the next function, which makes an answer from the first byte
    asked for. Returns the list that gets those."""
    path, starts, left = f"/{MODEL}/resolve/{COMMIT}/model.safetensors", [], list(answers)
    whole = hub.routes[path]

    def answer(request):
        if request.command == "HEAD":
            return whole
        starts.append(int(request.headers.get("Range", "bytes=0-")[6:-1]))
        return left.pop(0)(starts[-1])

    hub.routes[path] = answer
    return starts


def weights(n_sent=None, heeds_range=True, shift=0):
    def answer(start):
        whole = FILES["model.safetensors"]
        start = start + shift if heeds_range else 0
        headers = {"Content-Length": len(whole) - start, **AT_ONCE}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(whole) - 1}/{len(whole)}"
        return 206 if start else 200, headers, whole[start:][:n_sent]

    return answer


def error_page(status, headers=AT_ONCE):
    return lambda _: (status, headers, b"<html>an error</html>")


@pytest.mark.parametrize(
    ("answers", "starts"),
    [
        ([weights(100), error_page(503), weights()], [0, 100, 100]),
        ([weights(10)] * 8 + [weights()], list(range(0, 90, 10))),
        ([weights(100), weights(heeds_range=False)], [0, 100]),
        ([weights(100), weights(shift=3), weights()], [0, 100, 0]),
        ([weights(100), error_page(416), weights()], [0, 100, 0]),
        ([error_page(status) for status in (408, 429, 500, 502, 504)] + [weights()], [0] * 6),
    ],
    ids=["resumed", "slowly", "range ignored", "wrong range", "range refused", "busy"],
)
def test_a_download_goes_on_after_passing_faults(hub, answers, starts):
    asked = serve_in_turn(hub, *answers)
    assert files_in(fetch(MODEL)) == FILES
    assert asked == starts


@pytest.mark.parametrize(("status", "n_attempts"), [(503, 6), (400, 1)])
def test_retries_come_to_an_end(hub, status, n_attempts):
    asked = serve_in_turn(hub, *[error_page(status)] * 9)
    assert f"status {status}" in failure(MODEL)
    assert len(asked) == n_attempts


def test_the_wait_doubles_unless_the_server_names_one(hub):
    limit = {"RateLimit": '"resolvers";r=0;t=0'}
    pages = [error_page(503, limit), error_page(503, {}), error_page(429, limit)]
    serve_in_turn(hub, *pages, error_page(429, {"Retry-After": 1}), weights())
    lines = spanmix("fetch", MODEL).stderr.splitlines()
    waits = [line.partition("trying again in ")[2] for line in lines if "again" in line]
    assert waits == ["0.25 s", "0.5 s", "0 s", "1 s"]


@pytest.mark.parametrize(
    "names",
    [
        ["tokenizer.json"],
        ["vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"],
        ["vocab.txt", "tokenizer.json", "spanmix.json", "words.txt"],
    ],
)
def test_every_file_that_bears_on_the_answers_is_fetched(hub, names):
    publish(hub, "vocab.txt", b"", 404)
    for name in [*names, "README.md"]:
        publish(hub, name, name.encode())
    folder = fetch(MODEL)
    assert set(files_in(folder)) == set(FILES) - {"vocab.txt"} | set(names)
    hub.requests.clear()
    assert spanmix("fetch", MODEL).stderr == "" and hub.requests == []


def test_the_python_package_asks_for_the_same_files(hub):
    publish(hub, "model.safetensors", b"", 404)
    publish(hub, "pytorch_model.bin", b"pickle")  # the last resort, so all are asked for
    fetch(MODEL)
    asked = list(dict.fromkeys(Path(path).name for _, path, _ in hub.requests))
    package = runpy.run_path(ROOT / "python" / "spanmix" / "_hub.py")
    assert asked == ["config.json", *package["OPTIONAL_FILES"], *package["WEIGHT_FILES"]]


def publish_in_parts(hub, *names):
    publish(hub, "model.safetensors", b"", 404)
    index = {"weight_map": {f"tensor{i}": name for i, name in enumerate(names)}}
    publish(hub, "model.safetensors.index.json", json.dumps(index).encode())


def test_weights_in_several_files_are_whole_only_with_all_of_them(hub):
    first, second = (f"model-0000{i}-of-00002.safetensors" for i in (1, 2))
    publish_in_parts(hub, first, second, first)
    publish(hub, first, b"one")
    assert f"lacks {second}" in refusal("fetch", MODEL)
    publish(hub, second, b"two")
    folder = fetch(MODEL)
    assert [files_in(folder)[name] for name in (first, second)] == [b"one", b"two"]
    (folder / second).resolve().unlink()
    assert "not in the cache" in refusal("fetch", MODEL, env={"HF_HUB_OFFLINE": "1"})
    assert files_in(fetch(MODEL))[second] == b"two"


@pytest.mark.parametrize(
    "name", ["../a.safetensors", "/a.safetensors", "%2e%2e.safetensors", "config.json", "", 3]
)
def test_an_index_names_nothing_outside_the_snapshot(hub, name):
    publish_in_parts(hub, "good.safetensors", name)
    assert '"tensor1" is not a plain name' in refusal("fetch", MODEL)
    assert hub.requests[-1][1].endswith("index.json")


@pytest.fixture
def partial(hub):
    """A snapshot that works, from a program that noted nothing of the files it did not want."""
    folder = fetch(MODEL)
    shutil.rmtree(folder.parents[1] / ".no_exist")
    (folder / "tokenizer_config.json").unlink()
    hub.requests.clear()
    return folder


def test_a_partial_snapshot_is_completed_at_its_own_commit(hub, partial):
    assert files_in(fetch(MODEL)) == FILES
    assert (partial.parents[1] / ".no_exist" / COMMIT / "spanmix.json").read_bytes() == b""
    assert not any("/main/" in path or "safetensors" in path for _, path, _ in hub.requests)


@pytest.mark.parametrize("trouble", ["offline", "no network", "gone from the hub"])
def test_a_partial_snapshot_does_when_the_hub_cannot_help(hub, partial, monkeypatch, trouble):
    if trouble == "offline":
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    elif trouble == "no network":
        stop(hub)
    hub.routes.clear()
    done = spanmix("fetch", MODEL)
    assert done.stdout == f"{partial}\n"
    assert "may have more, such as tokenizer_config.json" in done.stderr
    assert not (partial.parents[1] / ".no_exist").exists()


@pytest.mark.parametrize(
    ("env", "sent"),
    [
        ({}, "stored"),
        ({"HF_TOKEN_PATH": "elsewhere"}, "other"),
        ({"HF_TOKEN": "given"}, "given"),
    ],
)
def test_the_token_of_a_login_is_the_fallback(hub, tmp_path, env, sent):
    (tmp_path / "token").write_text("stored\n")
    (tmp_path / "elsewhere").write_bytes(b"\xef\xbb\xbfother\r\n")
    fetch(MODEL, env={"HF_HOME": str(tmp_path), **env})
    assert {token for *_, token in hub.requests} == {f"Bearer {sent}"}


def test_a_commit_that_is_a_path_is_refused(hub, tmp_path):
    publish(hub, "config.json", b"{}", **{"X-Repo-Commit": "../../../../" + "a" * 28})
    assert "names no commit" in failure(MODEL)
    assert os.listdir(tmp_path) == []


def test_without_a_network_the_message_says_what_to_run(hub):
    assert f"spanmix fetch {MODEL}` on the login node" in refusal(
        "fetch", MODEL, env={"HF_HUB_OFFLINE": "true"}
    )
    assert hub.requests == []
    stop(hub)
    assert f"`spanmix fetch {MODEL}` on the login node" in failure(MODEL)


@pytest.mark.parametrize(
    "path", ["./model", "/no/model", "../x", "a/..", "a--b", "a/b/c", "runs/model", "", "é"]
)
def test_a_missing_path_is_not_taken_for_an_id(hub, tmp_path, path):
    (tmp_path / "runs").mkdir()
    assert f"{path}: no such folder" in refusal("fetch", path)
    assert hub.requests == []


def test_models_that_cannot_be_had(hub):
    assert "no such folder, and no such model at" in refusal("fetch", "owner/other")
    publish(hub, "vocab.txt", b"", 404)
    assert "has no vocab.txt" in refusal("fetch", MODEL)
    publish(hub, "config.json", b"", 401)
    assert "HF_TOKEN" in refusal("fetch", MODEL)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_sites_certificates_are_trusted_when_named(hub, serve):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out site.pem"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("site.pem", "key.pem")
    secure = serve(tls)
    secure.routes = hub.routes
    env = {"HF_ENDPOINT": secure.url, "CURL_CA_BUNDLE": "", "SSL_CERT_FILE": ""}
    assert "certificate" in failure(MODEL, env=env)
    for variable in ("CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        folder = fetch(MODEL, env={**env, variable: "site.pem", "HF_HOME": variable})
        assert files_in(folder) == FILES


def fill_mirror(mirror, data, folder):
    """Serve a corpus's files at the addresses that sources.tsv records."""
    with open(data / "sources.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["file"].startswith(folder + "/"):
                path = "/raw.githubusercontent.com/{github_repository}/{commit}/{path}".format(
                    **row
                )
                mirror.routes[path] = (200, {}, (data / row["file"]).read_bytes())


@pytest.mark.parametrize(
    ("name", "folder", "licence"),
    [
        ("gum", "gum", "CC BY 4.0"),
        ("litbank", "litbank", "CC BY 4.0"),
        ("opensubtitles", "ellipsis/opensub-sluice", "no licence is stated"),
    ],
)
def test_a_corpus_arrives_whole_with_its_licence(hub, data, tmp_path, name, folder, licence):
    fill_mirror(hub, data, folder)
    done = spanmix("fetch", "--corpus", name, env={"HF_TOKEN": "made-up"})
    assert done.stdout == f"{tmp_path}/cache/spanmix/{folder}\n"
    assert licence in done.stderr
    assert files_in(tmp_path / "cache/spanmix" / folder) == files_in(data / folder)
    assert {token for *_, token in hub.requests} == {None}
    stop(hub)
    assert spanmix("fetch", "--corpus", name).stdout == done.stdout


def test_ewt_arrives_unpacked(hub, data):
    files = {p.stem: gzip.decompress(p.read_bytes()) for p in (data / "ewt").glob("*.conllu.gz")}
    for name, content in files.items():
        path = f"/raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/15d613d/{name}"
        hub.routes[path] = (200, {}, content)
    assert files_in(fetch("--corpus", "ewt", "-o", "out")) == files


def test_a_changed_document_is_neither_taken_nor_overwritten(hub, data):
    fill_mirror(hub, data, "litbank")
    path = next(path for path in hub.routes if "persuasion" in path)
    hub.routes[path] = (200, {}, b"changed")
    assert "not the pinned" in failure("--corpus", "litbank", "-o", "out")
    assert os.listdir("out/litbank") == ["splits"]

    fill_mirror(hub, data, "litbank")
    edited = fetch("--corpus", "litbank", "-o", "out") / "conll" / Path(path).name
    edited.write_text("my edit")
    assert "differs from the pinned" in refusal("fetch", "--corpus", "litbank", "-o", "out")
    assert edited.read_text() == "my edit"


def test_squad_must_match_its_checksum(hub, tmp_path):
    assert "train-v1.1.json: the server answered with status 404" in failure("--corpus", "squad")
    hub.routes["/rajpurkar.github.io/SQuAD-explorer/dataset/train-v1.1.json"] = (200, {}, b"{}")
    assert "not the pinned 3527663986b8" in failure("--corpus", "squad")
    assert files_in(tmp_path) == {}


def test_a_list_of_documents_is_checked_before_its_names_are_used(hub, tmp_path):
    assert "status 404" in failure("--corpus", "litbank")
    ((_, path, _),) = hub.requests
    hub.routes[path] = (200, {}, b"../../../outside.tsv\n")
    assert "not the pinned" in failure("--corpus", "litbank")
    hub.routes[path] = (200, {"Content-Length": 2 << 30}, b"a.tsv\n")
    assert "larger than the limit of 1 GiB" in failure("--corpus", "litbank")
    assert {asked for _, asked, _ in hub.requests} == {path}
    assert files_in(tmp_path) == {}


def test_bad_usage(hub):
    assert "known: squad, gum, litbank, ewt, opensubtitles" in refusal("fetch", "--corpus", "wsj")
    assert "either a model or a corpus" in refusal("fetch")
    assert "either a model or a corpus" in refusal("fetch", MODEL, "--corpus", "gum")
    assert "-o is for corpora" in refusal("fetch", MODEL, "-o", "x")
