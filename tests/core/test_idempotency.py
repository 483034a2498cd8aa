"""A write with an Idempotency-Key is applied once, and its repeat tells nothing that is gone."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psycopg
import pytest

from reticent import Unavailable
from reticent.core import idempotency
from reticent.core.credentials import RIGHTS
from reticent.store import application_of
from tests.support import chat_model, interfaces, postgres

SAID = {"user": "ana", "messages": [{"content": "My wombat is ill"}]}
WHY = {"reason": "They asked", "legal_basis": "Art. 17"}
CSV = b"speaker,text,at\nAna,A wombat,2024-01-13\nAna,A gate,2024-01-14"


@pytest.fixture
def api(server, store):
    with interfaces.client(server, store.keys.create("tests", rights=RIGHTS).secret) as client:
        yield client


def keyed(api, route, body=None, key=None, **options):
    """Return a function that sends this request, with the same key each time."""
    headers = {"Idempotency-Key": key or str(uuid.uuid4())}
    return lambda: api.request(*route.split(), json=body, headers=headers, **options)


def is_replay(response):
    return response.headers.get("Idempotent-Replayed") == "true"


def texts(scope):
    return [memory.text for memory in scope.memories()]


def waiters(url):
    waiting = (
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ '_write|_mark_key'"
    )
    return postgres.value(url, waiting)


@pytest.mark.slow
def test_repeat_gets_the_first_answer(api, villa):
    ana = {"user": "ana", "project": "villa"}
    note = f"/v1/memories/{villa.scope(**ana).remember('Tea', visibility='team').id}"
    many = [{"content": f"Line {n}", "user": "ben" if n % 2 else "cat"} for n in range(70)]
    file = {"data": {"user": "ana"}, "files": {"file": ("a.csv", CSV)}}
    upload = keyed(api, "POST /v1/documents", data={"user": "ana"}, files={"file": ("a.md", b"It is green.")})
    assert upload().is_success
    for route, body, options in [
        ("POST /v1/memories", {**ana, "text": "Coffee"}, {}),
        (
            "POST /v1/memories",
            {**ana, "text": "Then", "valid_from": "2020-01-01", "valid_until": "2021-01-01"},
            {},
        ),
        ("POST /v1/memories/batch", {"service": True, "notes": ["One", "Two", "One"]}, {}),
        ("POST /v1/messages", {"service": True, "messages": many}, {}),
        ("POST /v1/messages", {"chat": "owners", "messages": [{"content": "Hi", "user": "ben"}]}, {}),
        ("POST /v1/messages", SAID, {}),
        ("PUT /v1/sessions/default/ttl", {"user": "ana", "ttl": 10**6}, {}),
        (f"PATCH {note}", {**ana, "text": "Green tea"}, {}),
        (f"POST {note}/revert", ana, {}),
        (f"POST {note}/rate", {**ana, "stars": 1}, {}),
        (f"POST {note}/links", {**ana, "name": "see", "url": "https://example.com/"}, {}),
        (f"DELETE {note}", None, {"params": ana}),
        (f"POST {note}/restore", ana, {}),
        ("POST /v1/branches", {**ana, "name": "plan"}, {}),
        ("DELETE /v1/branches/plan", None, {"params": ana}),
        ("DELETE /v1/documents/a.md", None, {"params": {"user": "ana"}}),
        ("POST /v1/imports", None, file),
        ("PUT /v1/users/dan", {"role": "employee"}, {}),
        ("PUT /v1/users/dan/aliases/telegram:1", None, {}),
        ("PUT /v1/chats/owners/participants/dan", None, {}),
        ("DELETE /v1/projects/villa/members/eli", None, {}),
        ("PUT /v1/agents/bot", {"quota": 5}, {}),
        ("PUT /v1/prices/small", {"input": 1, "output": 2}, {}),
        ("DELETE /v1/prices/small", None, {}),
        ("POST /v1/holds", {"user": "eli", "reason": "A dispute"}, {}),
        ("POST /v1/erasures", {"user": "cat", **WHY}, {}),
    ]:
        send = keyed(api, route, body, **options)
        first, second = send(), send()
        assert first.is_success, (route, first.text)
        assert (second.status_code, second.text) == (first.status_code, first.text), route
        assert (is_replay(first), is_replay(second)) == (False, True), route
    assert len(villa.scope(user="ben").messages("default")) == 35
    assert len(villa.scope(**ana).history(note.rpartition("/")[2])) == 3
    assert (len(villa.privacy.holds()), len(villa.privacy.list().items)) == (1, 1)


def test_repeated_upload_lists_the_document_as_the_first_did(api, villa):
    for user, content, listed in [
        ("ana", b"It is green.", "new"),
        ("ana", b"It is green.", "unchanged"),
        ("ana", b"It is red.", "changed"),
        ("eli", b"It is blue.", "changed"),
    ]:
        fields = {"user": user, "visibility": "team", "replace": "true"}
        send = keyed(api, "POST /v1/documents", data=fields, files={"file": ("a.md", content)})
        first, second = send().json(), send()
        assert (first[listed], is_replay(second)) == (["a.md"], True)
        assert second.json() == first | {"embedded": 0}


@pytest.mark.parametrize("is_erased", [False, True])
def test_unfinished_import_goes_on_unless_there_was_an_erasure(api, store, is_erased):
    # Each owner's notes are one transaction, and the quota has room for only the first.
    store.agents.put("bot", quota=1)
    notes = [{"memory": "A wombat", "user_id": "ana"}, {"memory": "A gate", "user_id": "ben"}]
    form = {
        "data": {"agent": "bot", "format": "mem0", "service": "true"},
        "files": {"file": ("a.json", json.dumps(notes))},
    }
    send, ana = keyed(api, "POST /v1/imports", **form), store.scope(user="ana")
    assert (send().status_code, texts(ana)) == (422, ["A wombat"])
    store.agents.put("bot", quota=9)
    if is_erased:
        store.privacy.erase(user="ana", immediately=True)
        refusal = send()
        assert (refusal.status_code, is_replay(refusal), texts(ana)) == (409, False, [])
        assert "new key" in refusal.json()["detail"]
    else:
        first, second = send(), send()
        assert (first.json()["added"], is_replay(first), is_replay(second)) == (1, False, True)
        assert (second.json(), texts(store.scope(user="ben"))) == (first.json(), ["A gate"])


def test_own_export_is_imported_once(api, store, open_store):
    origin = open_store(tenant=f"origin-{uuid.uuid4()}")
    origin.users.put("ana", aliases=["telegram:1"])
    origin.scope(user="ana").remember("A wombat")
    send = keyed(
        api,
        "POST /v1/imports",
        data={"service": "true"},
        files={"file": ("a.json", b"".join(origin.privacy.export(user="ana")))},
    )
    first, second = send(), send()
    assert (first.json()["added"], second.json(), is_replay(second)) == (1, first.json(), True)
    assert texts(store.scope(user="ana")) == ["A wombat"]


def test_import_that_stored_nothing_leaves_its_key_free(api):
    for content, status in ((b"", 400), (CSV, 200)):
        send = keyed(
            api, "POST /v1/imports", key="k", data={"user": "ana"}, files={"file": ("a.csv", content)}
        )
        assert send().status_code == status


def test_crew_routes_are_applied_once(api, store):
    store.agents.put("bot")
    written = {"crewId": "bot", "content": "The gate is green", "memoryType": "insight"}
    send = keyed(api, "POST /memories/write", written)
    first, second = send(), send()
    assert (first.status_code, is_replay(second)) == (201, True), first.text
    assert first.json()["memoryId"] == second.json()["memoryId"]
    clear = keyed(api, "DELETE /memories/expired", {"crewId": "bot"})
    assert clear().json() == clear().json()


def test_late_repeat_undoes_no_later_change(api, store, ana):
    put = keyed(api, "PUT /v1/users/dan", {"role": "admin"})
    note = ana.remember("Tea")
    forget = keyed(api, f"DELETE /v1/memories/{note.id}?user=ana")
    put(), forget()
    store.users.put("dan", role="client")
    ana.restore(note.id)
    assert (put().status_code, forget().status_code) == (200, 204)
    assert (store.users.get("dan").role, texts(ana)) == ("client", ["Tea"])


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("POST /v1/keys", {"name": "new"}),
        ("POST /v1/exports", {"user": "ana"}),
        ("POST /v1/users/cat/merge", {"into": "ben"}),
        ("POST /v1/jobs/run", None),
    ],
)
def test_answer_that_cannot_be_rebuilt_is_a_conflict_that_says_it_succeeded(api, villa, route, body):
    send = keyed(api, route, body)
    first, keys, second = send(), villa.keys.list(), send()
    assert (first.is_success, second.status_code, is_replay(second)) == (True, 409, True)
    assert "succeeded before" in second.json()["detail"]
    assert villa.keys.list() == keys


def test_repeat_tells_nothing_forgotten_or_closed(api, villa):
    room = {"user": "ben", "chat": "owners"}
    sends = [
        keyed(api, "POST /v1/memories", {**where, "text": "A wombat"}) for where in ({"user": "ana"}, room)
    ]
    own, _ = (send().json() for send in sends)
    villa.scope(user="ana").forget(own["id"])
    villa.chats.remove("owners", "ben")
    for answer in (send() for send in sends):
        assert (answer.status_code, is_replay(answer), "wombat" in answer.text) == (409, True, False)
    assert texts(villa.scope(user="ana")) == []


def test_repeat_brings_back_nothing_erased(api, store, url):
    sends = [
        keyed(api, "POST /v1/messages", SAID),
        keyed(api, "PUT /v1/users/ana", {"goal": "A wombat"}),
        keyed(api, "POST /v1/imports", data={"user": "ana"}, files={"file": ("a.csv", CSV)}),
        keyed(api, "POST /v1/documents", data={"user": "ana"}, files={"file": ("a.md", b"A wombat digs.")}),
    ]
    assert all(send().is_success for send in sends)
    store.privacy.erase(user="ana", immediately=True)
    for answer in (send() for send in sends):
        assert (is_replay(answer), "wombat" in answer.text) == (True, False)
    for table in ("memories", "users", "pseudonyms"):
        assert (
            postgres.value(url, f"SELECT count(*) FROM reticent.{table} WHERE tenant = '{store.tenant}'") == 0
        )


def test_repeated_execution_answers_with_the_erasure(api, store, ana):
    ana.remember("Tea")
    id = api.post("/v1/erasures", json={"user": "ana", **WHY}).json()["id"]
    store.privacy.approve(id)
    send = keyed(api, f"POST /v1/erasures/{id}/execute", {"immediately": True})
    assert [send().json()["status"] for _ in range(2)] == ["purged", "purged"]


@pytest.mark.parametrize(("immediately", "status"), [(False, "executed"), (True, "purged")])
def test_repeated_erasure_of_mentions_answers_with_the_same_erasure(api, store, ana, immediately, status):
    store.users.put("robert")
    note = ana.remember("Robert is in hospital")
    id = store.privacy.erase(user="robert").id
    body = {"memories": [note.id], "immediately": immediately}
    send = keyed(api, f"POST /v1/erasures/{id}/mentions/erase", body)
    first, second = send(), send()
    assert [(one.status_code, is_replay(one)) for one in (first, second)] == [(201, False), (201, True)]
    assert (second.json()["id"], second.json()["status"]) == (first.json()["id"], status)
    assert texts(ana) == []


def test_key_is_one_requests_and_one_credentials(api, server, store, ana):
    keyed(api, "POST /v1/messages", SAID, "k")()
    other = keyed(api, "POST /v1/messages", {**SAID, "session": "two"}, "k")()
    assert (other.status_code, other.json()["error"], is_replay(other)) == (422, "InvalidInput", False)
    with interfaces.client(server, store.keys.create("other", rights=["write"]).secret) as second:
        send = keyed(second, "POST /v1/messages", SAID, "k")
        assert [(one.status_code, is_replay(one)) for one in (send(), send())] == [(201, False), (201, True)]
    assert len(texts(ana)) == 2
    assert keyed(api, "POST /v1/messages", SAID, "k" * 257)().status_code == 400


def test_errors_and_dry_runs_are_not_remembered(api, villa):
    send = keyed(api, "POST /v1/memories", {"text": "Tea", "project": "barn", "service": True})
    assert send().status_code == 404
    villa.projects.put("barn")
    assert ((answer := send()).status_code, is_replay(answer)) == (201, False)
    preview = keyed(api, "POST /v1/users/cat/merge", {"into": "ben", "dry_run": True})
    assert [is_replay(preview()) for _ in range(2)] == [False, False]


def test_duplicate_waits_and_applies_what_a_killed_first_did_not(api, store, ana, url, connect):
    send, blocker = keyed(api, "POST /v1/messages", SAID), connect(url)
    with ThreadPoolExecutor(3) as threads:
        with blocker.transaction():
            blocker.execute("SELECT reticent._lock_tenant(%s, true)", [store.tenant])
            first = threads.submit(send)
            blocked = f"SELECT pid FROM pg_stat_activity WHERE {blocker.info.backend_pid} = ANY (pg_blocking_pids(pid))"
            [(pid,)] = interfaces.wait_for(lambda: postgres.query(url, blocked))
            duplicates = [threads.submit(send) for _ in range(2)]
            interfaces.wait_for(lambda: waiters(url) >= 3)
            postgres.value(url, f"SELECT pg_terminate_backend({pid})")
            assert first.result().status_code == 503
        answers = [one.result() for one in duplicates]
    assert sorted(map(is_replay, answers)) == [False, True]
    assert answers[0].json() == answers[1].json()
    assert len(texts(ana)) == 1


def test_mark_lasts_a_day_and_is_then_dropped(api, store, ana, url):
    def age(hours):
        with psycopg.connect(url) as connection:
            older = "UPDATE reticent.idempotency_keys SET marked_at = now() - %s * interval '1 hour' WHERE tenant = %s"
            return connection.execute(older, [hours, store.tenant]).rowcount

    send = keyed(api, "POST /v1/messages", SAID)
    send(), age(23)
    idempotency.drop_expired_keys(application_of(store).pool)
    assert is_replay(send())
    age(25)
    assert [is_replay(send()) for _ in range(2)] == [False, True]
    age(25)
    idempotency.drop_expired_keys(application_of(store).pool)
    assert (age(0), len(texts(ana))) == (0, 2)


@pytest.mark.slow
def test_another_server_knows_the_key_and_pays_no_model_twice(url, server, store, ana):
    key = store.keys.create("tests").secret
    with (
        chat_model.serving() as model,
        interfaces.serving(url, RETICENT_LLM_URL=model.url, RETICENT_LLM_MODEL="plain") as second,
        interfaces.client(server, key) as here,
        interfaces.client(second, key) as there,
    ):
        assert [is_replay(keyed(api, "POST /v1/messages", SAID, "k")()) for api in (here, there)] == [
            False,
            True,
        ]
        for stream in (False, True):
            ask = keyed(there, "POST /v1/ask", {"user": "ana", "prompt": "What now?", "stream": stream})
            first, again = ask(), ask()
            assert (first.status_code, again.status_code) == (200, 409), first.text
    assert (len(model.requests), len(texts(ana))) == (2, 5)


def test_mcp_call_is_applied_once(api, ana):
    call = {"name": "remember", "arguments": {"text": "Tea"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    api.headers.update({"Accept": "application/json, text/event-stream", "Content-Type": "application/json"})
    send = keyed(api, "POST /mcp?user=ana", content=body)
    assert send().is_success
    ana.forget(next(iter(ana.memories())).id)
    assert (is_replay(send()), texts(ana)) == (True, [])


@pytest.mark.parametrize("losses", [1, 2])
def test_connect_sends_again_once_when_an_answer_is_lost(
    open_remote, store, ana, monkeypatch, tmp_path, losses
):
    remote, send, sent = open_remote(store).scope(user="ana"), httpx2.Client.send, []

    def losing(client, request, **options):
        response = send(client, request, **options)
        sent.append(request)
        if sent.count(request) <= losses:
            raise httpx2.ReadError("lost")
        return response

    monkeypatch.setattr(httpx2.Client, "send", losing)
    (tmp_path / "a.csv").write_bytes(CSV)
    if losses == 1:
        assert remote.add_messages(SAID["messages"])[0].text == "My wombat is ill"
        assert remote.import_file(tmp_path / "a.csv").added == 2
    else:
        with pytest.raises(Unavailable, match="may have taken effect"):
            remote.add_messages(SAID["messages"])
    assert len(texts(ana)) == (3 if losses == 1 else 1)


def test_repeat_follows_audiences_and_tells_a_newcomers_room_nothing(api, villa):
    for_cat = {
        "service": True,
        "messages": [{"content": "Hi", "user": "ben"}],
        "audience": {"users": ["cat"]},
    }
    send = keyed(api, "POST /v1/messages", for_cat)
    first, second = send(), send()
    assert (second.json(), is_replay(second)) == (first.json(), True)

    send = keyed(api, "POST /v1/messages", {**SAID, "chat": "staff"})
    assert send().is_success
    villa.chats.add("staff", "ben")
    assert "wombat" not in send().text
    assert texts(villa.scope(user="eli", project="villa")) == ["My wombat is ill"]
