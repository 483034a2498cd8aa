import gzip
import inspect
import io
import os
import socket
import subprocess
import sys
import traceback
from datetime import UTC, datetime, timedelta

import httpx2
import numpy as np
import pytest

import reticent
from reticent import Forbidden, InvalidInput, LimitExceeded, ReticentError, Scope, Unavailable
from reticent.core import limits
from tests.support import chat_model, interfaces

METHODS = [name for name in dir(Scope) if not name.startswith("_")]
UNKNOWN = "00000000-0000-0000-0000-000000000000"


@pytest.fixture
def remote(store, open_remote):
    return open_remote(store).scope(user="ana")


def test_scope_takes_the_same_arguments_as_the_librarys():
    assert inspect.signature(reticent.RemoteReticent.scope) == inspect.signature(reticent.Reticent.scope)


@pytest.mark.slow
def test_it_loads_no_driver_model_or_server(server, store):
    code = """if True:
        import os, sys, reticent
        with reticent.connect(sys.argv[1], os.environ["KEY"]) as store:
            assert store.scope(user="ana").recall("coffee") == []
        print(*{"psycopg", "onnxruntime", "tokenizers", "numpy", "fastapi", "reticent.application"} & set(sys.modules))
    """
    env = {**os.environ, "KEY": store.keys.create("app").secret, "no_proxy": "*"}
    ran = subprocess.run(
        [sys.executable, "-c", code, server.address], env=env, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout.strip()) == (0, ""), ran.stderr


@pytest.mark.slow
def test_results_equal_the_librarys(ana, remote):
    note = remote.remember(
        "Coffee\0 black \ud800", tags=("a",), valid_from=datetime(2020, 1, 1), metadata={"n": 2}
    )
    assert note == ana.get(note.id)
    assert note.valid_from == datetime(2020, 1, 1, tzinfo=UTC)
    remote.add_messages({"content": text} for text in ("Hello", "Tea?"))
    assert remote.set_session_ttl(None, timedelta(days=1)) == remote.set_session_ttl(None, None) == 2
    assert remote.rate(note.id, 5).id == note.id
    for call in (
        lambda scope: [hit.memory for hit in scope.recall(np.ones(384, np.float32))],
        lambda scope: scope.recall("coffee").degraded,
        lambda scope: scope.context("coffee").sources,
        lambda scope: scope.page(where={"n": {"$gte": 2}}),
        lambda scope: scope.changes("2020-01-01"),
        lambda scope: scope.reviews(),
        lambda scope: scope.readers(until="2020-01-01"),
    ):
        assert call(remote) == call(ana)
        assert type(call(remote)) is type(call(ana))


@pytest.mark.parametrize("name", ["types", "kinds", "layers", "sources", "tags", "statuses", "projects"])
def test_empty_list_means_what_it_does_in_the_library(ana, remote, name):
    ana.remember("Coffee, black", type="taste", tags=["food"], source="chat")
    assert remote.page(**{name: []}) == ana.page(**{name: []})


@pytest.mark.parametrize(
    "call",
    [
        lambda scope: scope.recall("coffee", tag=["a"]),
        lambda scope: scope.context("coffee", user="ben"),
        lambda scope: scope.page(user="ben"),
        lambda scope: scope.page(tags=[""]),
        lambda scope: scope.get(".."),
        lambda scope: scope.get("a\0"),
        lambda scope: scope.remember("x", metadata={"at": datetime(2020, 1, 1)}),
        lambda scope: scope.remember_many("one"),
        lambda scope: scope.approve(UNKNOWN),
        lambda scope: scope.reject("no id"),
        lambda scope: scope.ask("Why?"),
        lambda scope: scope.extract(["I like tea"]),
        lambda scope: scope.ingest("missing.md"),
        lambda scope: scope.ingest(io.BytesIO(b"No name")),
        lambda scope: scope.ingest(io.BytesIO(b""), name="empty.md"),
        lambda scope: scope.import_file("missing.csv"),
    ],
)
def test_errors_equal_the_librarys(ana, remote, call):
    with pytest.raises(ReticentError) as expected:
        call(ana)
    with pytest.raises(ReticentError) as got:
        call(remote)
    assert (got.type, str(got.value)) == (expected.type, str(expected.value))


@pytest.mark.parametrize("name", [".", "..", "a/../b c", "%2F?#", "{id}", 'é"\\\n'])
def test_any_id_reaches_its_own_thing(remote, name):
    remote.add_messages([{"content": "Hello"}], session=name)
    assert remote.set_session_ttl(name, 60) == 1
    file = io.BytesIO(b"The gate is green.")
    file.name = "gate.txt"
    assert remote.ingest(file, name=name).new == [name]
    assert remote.read_document(name) == "The gate is green."


def test_what_http_cannot_carry_is_refused_and_nothing_is_stored(remote, tmp_path, monkeypatch):
    with pytest.raises(LimitExceeded, match="notes has more than 1,000"):
        remote.remember_many(f"Note {n}" for n in range(1001))
    with pytest.raises(LimitExceeded, match="16 MB"):
        remote.add_messages([{"content": "x" * 200_000}] * 90)
    with pytest.raises(LimitExceeded, match="where takes the query string"):
        remote.page(where={"a": "é" * 20_000})
    with pytest.raises(InvalidInput, match="projects cannot be"):
        remote.page(projects=["*"])
    for options in ({"prune": True}, {"rules": [{"path": "a", "skip": True}]}):
        with pytest.raises(InvalidInput, match="rules and prune"):
            remote.ingest(tmp_path, **options)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2**20)
    with pytest.raises(LimitExceeded, match=r"big\.txt: It is past the limit of 1 MB"):
        remote.ingest(io.BytesIO(b"x" * (2**20 + 1)), name="big.txt")
    assert remote.page().items == []


def test_folder_gives_the_librarys_report(store, remote, tmp_path):
    (folder := tmp_path / "docs" / "sub").mkdir(parents=True)
    for name, text in {"a.md": "# Gate\nIt is green.", ".hidden.md": "Secret", "empty.md": ""}.items():
        (folder / name).write_text(text)
    (folder / "link.md").symlink_to(folder / "a.md")
    got, expected = remote.ingest(folder.parent), store.scope(user="ben").ingest(folder.parent)
    assert got.new == ["docs/sub/a.md"]
    assert vars(got) | {"embedded": 0} == vars(expected) | {"embedded": 0}


def test_stream_of_unknown_length_is_uploaded_whole(remote, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"Gate " * 99 + b"end."))
    with gzip.open(tmp_path / "a.gz") as file:
        file.name = "a.txt"
        remote.ingest(file)
    assert remote.read_document("a.txt").endswith("Gate end.")


def test_each_write_has_a_fresh_idempotency_key(remote, monkeypatch):
    keys, send = [], httpx2.Client.send

    def noting(client, request, **options):
        keys.append(request.headers.get("Idempotency-Key"))
        return send(client, request, **options)

    monkeypatch.setattr(httpx2.Client, "send", noting)
    remote.recall("tea")
    remote.remember("Tea")
    remote.forget(remote.remember("Tea").id)
    assert keys[0] is None
    assert len({*keys[1:]} - {None}) == 3


def test_network_failure_is_unavailable_and_names_no_key(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    key = "rk_secret"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with reticent.connect(f"http://127.0.0.1:{deaf.getsockname()[1]}", key, timeout=0.2) as store:
            with pytest.raises(Unavailable, match="Check the URL") as refused:
                store.scope().recall("tea")
            deaf.listen()
            with pytest.raises(Unavailable, match="may have taken effect"):
                store.scope().remember("Tea")
    assert key not in "".join(traceback.format_exception(refused.value)) + repr(store)
    with pytest.raises(Unavailable, match="closed"):
        store.scope().recall("tea")


def test_bad_address_or_key_is_refused_unshown(server):
    with pytest.raises(InvalidInput, match="url must be") as swapped:
        reticent.connect("rk_secret", server.address)
    with pytest.raises(Forbidden) as broken:
        reticent.connect(server.address, "rk_secret\nmore")
    assert "rk_secret" not in f"{swapped.value}{broken.value}"


def test_keys_rights_and_rate_limit_hold(store, open_remote):
    with pytest.raises(Forbidden):
        open_remote(store, rights=["read"]).scope().remember("Tea")
    scope = open_remote(store, rate_limit=1).scope()
    with pytest.raises(LimitExceeded) as limited:
        [scope.page() for _ in range(5)]
    assert limited.value.retry_after >= 1


@pytest.mark.slow
def test_answers_come_whole_or_in_pieces(url, store, open_remote):
    with (
        chat_model.serving() as model,
        interfaces.serving(url, RETICENT_LLM_URL=model.url, RETICENT_LLM_MODEL="plain") as server,
    ):
        scope, model.says = open_remote(store, server).scope(user="ana"), "Black\u2028\n\ncoffee."
        note = scope.remember("I take my coffee black")
        answer = scope.ask("How do I take my coffee?")
        assert (answer.text, answer.hits[0].memory) == (model.says, note)
        with scope.ask("And tea?", stream=True) as stream:
            assert stream.answer is None
            assert list(stream) == [model.says[:4], model.says[4:]]
        assert scope.get(stream.answer.id).text == model.says
        model.script = ["late error"]
        with pytest.raises(Unavailable):
            list(scope.ask("And milk?", stream=True))
