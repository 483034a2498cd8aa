"""What a busy server does. Requests are held by locks and events, and nothing is timed."""

import asyncio
import json
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, suppress

import pytest

from reticent.db import tenant_shares
from reticent.http import admission
from reticent.privacy.api import Privacy
from reticent.providers.onnx import OnnxModel
from reticent.settings import Settings
from tests.support import chat_model, in_process, interfaces, platforms, postgres

NOTE = {"user": "ana", "text": "Tea"}
QUERY = {"user": "ana", "query": "tea"}


@pytest.fixture
def threads():
    with ThreadPoolExecutor(64) as pool:
        yield pool


@pytest.fixture
def serve(open_store):
    """Runs a server in this process, with a client for the test's tenant (`own`) and one for another."""

    def start(**settings):
        store = open_store(**settings)
        at = stack.enter_context(in_process.serving(store))
        at.stranger = open_store(tenant=f"other-{uuid.uuid4()}")
        at.own, at.other = (
            stack.enter_context(interfaces.client(at, one.keys.create("tests").secret))
            for one in (store, at.stranger)
        )
        return at

    with ExitStack() as stack:
        yield start


@pytest.fixture
def locked(url):
    return lambda *stores: postgres.tenants_locked(url, *(store.tenant for store in stores))


def connected(server):
    host, port = server.address.removeprefix("http://").split(":")
    return socket.create_connection((host, int(port)), timeout=60)


def answer_without_a_body(api, server):
    with connected(server) as connection:
        key = api.headers["Authorization"]
        head = f"POST /v1/memories HTTP/1.1\r\nHost: x\r\nAuthorization: {key}\r\nContent-Length: 999\r\n\r\n"
        connection.sendall(head.encode())
        return connection.recv(4096).decode().lower()


def statuses(futures):
    return {future.result().status_code for future in futures}


@pytest.mark.slow
def test_overload_is_refused_before_the_body_and_health_still_answers(serve, store, locked, threads):
    at = serve(max_requests=4)
    with locked(store, at.stranger) as waiting:
        held = [threads.submit(at.own.post, "/v1/memories", json=NOTE) for _ in range(3)]
        interfaces.wait_for(lambda: waiting() == 3)
        answer = answer_without_a_body(at.own, at)
        assert (answer.split()[1], "retry-after: 1" in answer) == ("429", True)
        assert at.other.post("/v1/recall", json=QUERY).status_code == 200

        held.append(threads.submit(at.other.post, "/v1/memories", json=NOTE))
        interfaces.wait_for(lambda: waiting() == 4)
        answer = answer_without_a_body(at.other, at)
        assert (answer.split()[1], "retry-after: 5" in answer) == ("503", True)
        assert at.own.post("/memories/read", json={}).json()["memories"] == []
        assert [at.own.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
    assert statuses(held) == {201}
    assert at.own.post("/v1/recall", json=QUERY).status_code == 200


@pytest.mark.slow
def test_64_stuck_clients_get_no_error_and_hold_up_no_other_tenant(serve, store, locked, threads):
    at = serve()
    with locked(store) as waiting:
        held = [
            threads.submit(at.own.post, "/v1/memories", json={"user": f"user{n}", "text": "Tea"})
            for n in range(64)
        ]
        interfaces.wait_for(lambda: at.held() == 64 and waiting() >= 7)
        assert at.other.post("/v1/memories", json=NOTE).status_code == 201
        assert at.other.post("/v1/recall", json=QUERY).json()["hits"]
        assert (at.own.get("/readyz").status_code, waiting()) == (200, 7)
    assert statuses(held) == {201}


@pytest.mark.slow
def test_two_stuck_tenants_leave_connections_to_a_third(
    serve, store, open_store, locked, threads, monkeypatch
):
    monkeypatch.setattr(tenant_shares, "_WAIT_SECONDS", 120)
    at, third = serve(), open_store(tenant=f"third-{uuid.uuid4()}")
    with (
        locked(store, at.stranger) as waiting,
        interfaces.client(at, third.keys.create("tests").secret) as free,
    ):
        held = [threads.submit(at.own.post, "/v1/memories", json=NOTE) for _ in range(7)]
        interfaces.wait_for(lambda: waiting() == 7)
        held += [threads.submit(at.other.post, "/v1/memories", json=NOTE) for _ in range(7)]
        interfaces.wait_for(lambda: at.held() == 14 and waiting() > 7)
        assert free.post("/v1/memories", json=NOTE).status_code == 201
        assert free.post("/v1/recall", json=QUERY).json()["hits"]
        assert waiting() == 8
    assert statuses(held) == {201}


@pytest.mark.slow
def test_four_stuck_tenants_leave_a_turn_and_a_connection_to_a_fifth(
    serve, store, open_store, locked, threads, monkeypatch
):
    monkeypatch.setattr(tenant_shares, "_WAIT_SECONDS", 120)
    monkeypatch.setattr(tenant_shares, "_STUCK_SECONDS", 0.5)
    at, stuck = serve(), [store, *(open_store(tenant=f"stuck-{uuid.uuid4()}") for _ in range(3))]
    with ExitStack() as stack:
        apis = [stack.enter_context(interfaces.client(at, one.keys.create("k").secret)) for one in stuck]
        with locked(*stuck) as waiting:
            held = []
            for api, connections in zip(apis, (7, 8, 9, 9), strict=True):
                held += [threads.submit(api.post, "/v1/memories", json=NOTE) for _ in range(7)]
                interfaces.wait_for(lambda least=connections: waiting() >= least)
            interfaces.wait_for(lambda: any(future.done() for future in held[:7]))
            assert at.other.post("/v1/memories", json=NOTE).status_code == 201
            assert at.other.post("/v1/recall", json=QUERY).json()["hits"]
        assert statuses(held[:7]) == {201, 503}


def test_stuck_tenants_leave_room_in_the_queue_and_for_bulk_work():
    async def fill_and_come_last():
        server = admission.Admission(Settings.of({"max_requests": 256}))
        async with AsyncExitStack() as held:
            for tenant, bulk in zip("abc", (2, 2, 1), strict=True):
                for _ in range(bulk):
                    await held.enter_async_context(server.count_for_tenant(tenant, "bulk"))
                with suppress(admission.TenantOverloaded):
                    while True:
                        await held.enter_async_context(server.count_for_tenant(tenant, "quick"))
            async with asyncio.timeout(0), server.count_for_tenant("d", "bulk"):
                return server._held_by_tenants

    with ThreadPoolExecutor(1) as thread:
        assert 240 < thread.submit(asyncio.run, fill_and_come_last()).result() < 256


@pytest.mark.slow
def test_statement_ends_when_its_client_disconnects(serve, store, ana, locked):
    at, body = serve(statement_timeout=3600), json.dumps(NOTE)
    head = f"Host: x\r\nAuthorization: {at.own.headers['Authorization']}\r\nContent-Type: application/json"
    with locked(store) as waiting:
        with connected(at) as client:
            client.sendall(
                f"POST /v1/memories HTTP/1.1\r\n{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            interfaces.wait_for(waiting)
        interfaces.wait_for(lambda: not waiting() and not at.held())
    assert list(ana.memories()) == []


@pytest.mark.slow
def test_stuck_calls_to_a_model_take_no_more_than_the_tenants_connections(serve, store, locked, threads):
    with chat_model.serving() as model:
        at, asked = (
            serve(llm_url=model.url, llm_model="plain", pool_size=3),
            {"user": "ana", "prompt": "Tea?"},
        )
        with locked(store) as waiting:
            held = [threads.submit(at.own.post, "/v1/ask", json=asked) for _ in range(4)]
            interfaces.wait_for(lambda: at.held() == 4 and waiting() >= 2)
            assert at.other.post("/v1/memories", json=NOTE).status_code == 201
            assert waiting() == 2
        assert 200 in statuses(held)


@pytest.mark.slow
def test_dashboard_webhooks_and_downloads_are_refused_like_the_rest(serve, store, ana, locked, threads):
    at = serve(max_requests=4, telegram_secret=platforms.SECRET, telegram_token=platforms.TOKEN)
    ana.remember("Tea")
    link, key = store.privacy.export_link(user="ana").path, {"key": store.keys.create("page").secret}
    at.own.post("/ui/sign-in", data=key)

    def answers():
        secret = {"X-Telegram-Bot-Api-Secret-Token": platforms.SECRET}
        sent = (
            at.own.get("/ui/memories"),
            at.own.get(link),
            at.own.post("/webhooks/telegram", json={}, headers=secret),
        )
        return [(one.status_code, one.headers.get("Retry-After")) for one in sent]

    with locked(store, at.stranger) as waiting:
        held = [threads.submit(at.own.post, "/v1/memories", json=NOTE) for _ in range(3)]
        interfaces.wait_for(lambda: waiting() == 3)
        assert answers() == [(429, "1")] * 3
        held.append(threads.submit(at.other.post, "/v1/memories", json=NOTE))
        interfaces.wait_for(lambda: waiting() == 4)
        assert answers() == [(503, "5")] * 3
        assert at.own.post("/ui/sign-in", data=key).status_code == 503
    assert (statuses(held), answers()) == ({201}, [(200, None)] * 3)


@pytest.mark.slow
def test_download_counts_until_its_last_piece(serve, store, ana, threads, monkeypatch):
    at, begun, release, export = serve(max_requests=1), threading.Event(), threading.Event(), Privacy.export

    def slowly(pieces):
        begun.set()
        release.wait()
        yield from pieces

    ana.remember("Tea")
    monkeypatch.setattr(Privacy, "export", lambda *given, **wanted: slowly(export(*given, **wanted)))
    download = threads.submit(at.own.get, store.privacy.export_link(user="ana").path)
    try:
        interfaces.wait_for(begun.is_set)
        assert at.own.post("/v1/recall", json=QUERY).status_code == 503
    finally:
        release.set()
    assert "Tea" in download.result().text


@pytest.mark.slow
def test_request_that_waits_too_long_for_its_turn_is_not_begun(
    serve, store, ana, locked, threads, monkeypatch
):
    at = serve(pool_size=2)
    with locked(store) as waiting:
        first = threads.submit(at.own.post, "/v1/memories", json=NOTE)
        interfaces.wait_for(waiting)
        monkeypatch.setattr(admission, "_WAIT_SECONDS", 0)
        late = at.own.post("/v1/memories", json={**NOTE, "text": "Coffee"})
    assert (late.status_code, "Retry-After" in late.headers, statuses([first])) == (503, True, {201})
    assert [memory.text for memory in ana.memories()] == ["Tea"]


@pytest.mark.slow
def test_bulk_work_is_bounded_and_its_embedding_holds_up_no_query(serve, store, threads, monkeypatch):
    at, release, stuck, run = serve(), threading.Event(), threading.Event(), OnnxModel.run
    for api in (at.own, at.other):
        api.post("/v1/memories", json=NOTE)

    def stuck_on_long_texts(model, tokens, segments=None):
        if len(tokens) > 60:
            stuck.set()
            release.wait()
        return run(model, tokens, segments)

    def stored():
        return sum(bool(store.scope(user=f"user{n}").page(limit=1).items) for n in range(6))

    monkeypatch.setattr(OnnxModel, "run", stuck_on_long_texts)
    lines = [f"Line {n} " + "is about the garden gate " * 20 for n in range(40)]
    table = "speaker,text,at\n" + "".join(f"Ana,{line},2024-01-13\n" for line in lines)
    try:
        held = [
            threads.submit(at.own.post, "/v1/memories/batch", json={"user": f"user{n}", "notes": lines})
            if n % 2
            else threads.submit(
                at.own.post, "/v1/imports", data={"user": f"user{n}"}, files={"file": ("a.csv", table)}
            )
            for n in range(6)
        ]
        interfaces.wait_for(lambda: at.held() == 6 and stuck.is_set() and stored() >= 2)
        for api in (at.own, at.other):
            found = api.post("/v1/recall", json=QUERY).json()
            assert (len(found["hits"]), bool(found["degraded"])) == (1, False)
        assert (
            at.other.post(
                "/v1/documents", data={"user": "ana"}, files={"file": ("a.md", b"The gate")}
            ).status_code
            == 201
        )
        assert stored() == 2
    finally:
        release.set()
    assert (statuses(held), stored()) == ({200, 201}, 6)


@pytest.mark.slow
def test_calls_that_wait_for_a_model_hold_up_no_recall(serve, threads):
    with chat_model.serving() as model:
        at = serve(llm_url=model.url, llm_model="plain")
        model.by_model["plain"] = "hang"
        try:
            held = [
                threads.submit(at.own.post, "/v1/ask", json={"user": "ana", "prompt": "Tea?"})
                for _ in range(45)
            ]
            interfaces.wait_for(lambda: len(model.requests) == 45)
            assert at.own.post("/v1/recall", json=QUERY).status_code == 200
        finally:
            model.hanging.set()
        assert statuses(held) == {200}


@pytest.mark.slow
def test_sigterm_finishes_the_requests_in_flight(url, store, ana, locked, threads):
    def is_closed():
        try:
            connected(server).close()
        except ConnectionError:
            return True

    with (
        interfaces.serving(url) as server,
        interfaces.client(server, store.keys.create("tests").secret) as api,
    ):
        with locked(store) as waiting:
            held = [
                threads.submit(api.post, "/v1/memories", json={**NOTE, "text": f"Tea {n}"}) for n in range(3)
            ]
            interfaces.wait_for(lambda: waiting() == 3)
            server.process.terminate()
            interfaces.wait_for(is_closed)
            assert server.process.poll() is None
        assert statuses(held) == {201}
        assert server.process.wait(60) == 0
    assert len(list(ana.memories())) == 3
