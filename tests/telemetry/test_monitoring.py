"""The access log, JSON logs, metrics and traces."""

import json
import re

import psycopg
import pytest

from reticent import Forbidden, NotFound, ReticentError
from tests.support import interfaces, postgres
from tests.support.stand_in import answering

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.mark.slow
def test_row_has_the_calls_facts_and_no_text_or_names(store, url):
    store.projects.put("villa")
    store.chats.put("hush-room", participants=["hush-ana"], project="villa")
    labels = {"agent": "clerk", "workflow": "w", "feature": "f", "request_id": "r", "trace_id": "t"}
    room = store.scope(user="hush-ana", chat="hush-room", **labels)
    note = room.remember("hush note")
    [hit] = room.recall("hush query")

    row = store.audit.log(user="hush-ana", chat="hush-room").items[0]
    facts = {
        "operation": "recall",
        "outcome": "ok",
        "project": "villa",
        "source": "library",
        "tokens": 0,
        "cost": 0,
    }
    assert vars(row).items() >= (facts | labels).items()
    assert (row.memory_ids, row.scores, row.duration_ms > 0) == ([note.id], [pytest.approx(hit.score)], True)
    assert [store.audit.identify(name) for name in (row.user, row.chat)] == ["hush-ana", "hush-room"]
    rows = "SELECT string_agg(l::text, '') FROM reticent.access_log l WHERE tenant = %s"
    assert "hush" not in postgres.value(url, rows, [store.tenant])


def test_invalid_request_leaves_one_row(api, store):
    api.post("/v1/memories", content=b"{", headers={"X-Request-ID": "r", "Content-Type": "application/json"})
    api.post("/v1/recall", json={"query": "x", "limit": 0}, headers={"X-Request-ID": "r"})
    rows = store.audit.log(request_id="r").items
    assert [(row.operation, row.outcome) for row in rows] == [
        ("recall", "InvalidInput"),
        ("remember", "InvalidInput"),
    ]


def test_log_is_append_only_in_each_month(store, url):
    store.users.list()
    facts = {
        "at": "2001-02-28T23:59:59Z",
        "duration_ms": 0,
        "tokens": 0,
        "uses": 0,
        "operation": "get",
        "outcome": "ok",
    }
    facts |= {"credential": "database", "memory_ids": [], "scores": [], "owners": []}
    postgres.query(
        url, "SELECT reticent._log(%s, %s)", [json.dumps({"tenant": store.tenant}), json.dumps(facts)]
    )
    for table in ("reticent.access_log", "reticent.access_log_2001_02"):
        for change in (
            f"UPDATE {table} SET cost = 1",
            f"DELETE FROM {table} WHERE at < '2002-01-01'",
            f"TRUNCATE {table}",
        ):
            with pytest.raises(psycopg.Error, match="append-only"):
                postgres.query(url, change)
    assert [row.operation for row in store.audit.log(until="2002-01-01").items] == ["get"]


def test_users_see_who_read_their_own_memories_alone(villa, cli):
    note = villa.scope(user="ana").remember("roof", visibility="team")
    villa.scope(user="max").remember("roof too", visibility="team")
    villa.scope(user="eli", agent="clerk").recall("roof")
    [reading] = cli.json("readers", "--user", "ana")["items"]
    assert (reading["user"], reading["agent"], reading["memory_ids"]) == ("eli", "clerk", [note.id])
    with pytest.raises(NotFound):
        villa.scope(user="eli").readers(note.id)


@pytest.mark.slow
def test_project_bound_key_reads_only_its_projects_log(villa):
    for project in ("villa", "farm"):
        villa.scope(project=project).page()
    audit = villa.authenticate(villa.keys.create("k", project="villa", rights=["compliance"]).secret).audit
    assert [row.project for row in audit.log().items] == ["villa"]
    with pytest.raises(Forbidden):
        audit.log(project="farm")


@pytest.mark.slow
def test_logs_metrics_and_spans_tell_of_calls_without_names_or_text(store, url):
    secret = store.keys.create("k").secret
    with answering(b"") as (collector, batches):
        with (
            interfaces.serving(url, OTEL_EXPORTER_OTLP_ENDPOINT=collector) as server,
            interfaces.client(server, secret) as client,
        ):
            client.headers["traceparent"] = f"00-{TRACE}-00f067aa0ba902b7-01"
            client.post("/v1/memories", json={"text": "hush note", "user": "hush-ana"})
            client.post("/v1/recall", json={"query": "hush", "user": "hush-ana"})
            client.get("/v1/memories", params={"user": "hush-ana", "chat": "hush-room"})
            metrics, log = client.get("/metrics").text, server.log.read_text()
        spans = b"".join(batches)

    [row] = store.audit.log(operation="recall").items
    [line] = [line for line in map(json.loads, log.splitlines()) if line.get("stage") == "recall"]
    assert (line["user"], line["trace_id"], row.trace_id, line["duration_ms"] > 0) == (
        row.user,
        TRACE,
        TRACE,
        True,
    )
    assert 'reticent_calls_total{operation="list",outcome="NotFound"} 1.0' in metrics
    assert re.search(r"^reticent_cache_bytes [1-9]", metrics, re.MULTILINE)
    assert b"reticent.recall" in spans
    assert bytes.fromhex(TRACE) in spans
    assert b"hush" not in spans + (log + metrics).encode()


@pytest.mark.slow
def test_what_cannot_be_logged_is_not_told_and_its_row_waits(open_store, hosted_url, tenant):
    store = open_store(hosted_url)
    ana = store.scope(user="ana")
    ana.remember("tea")
    postgres.query(
        hosted_url,
        f"ALTER TABLE reticent.access_log ADD CONSTRAINT broken CHECK (tenant <> '{tenant}') NOT VALID",
    )
    with pytest.raises(ReticentError):
        ana.recall("tea")
    postgres.query(hosted_url, "ALTER TABLE reticent.access_log DROP CONSTRAINT broken")
    store.users.list()
    assert [row.outcome != "ok" for row in store.audit.log(operation="recall").items] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("is_mended", [True, False])
def test_closing_writes_the_rows_that_wait_or_says_that_they_are_lost(
    open_store, hosted_url, tenant, caplog, is_mended
):
    store, table = open_store(hosted_url), "ALTER TABLE reticent.access_log"
    postgres.query(hosted_url, f"{table} ADD CONSTRAINT broken CHECK (tenant <> '{tenant}') NOT VALID")
    store.scope(user="ana").remember("tea")
    if not is_mended:
        store.close()
    postgres.query(hosted_url, f"{table} DROP CONSTRAINT broken")
    store.close()

    assert len(open_store(hosted_url).audit.log(operation="remember").items) == is_mended
    assert ("Rows lost: 1" in caplog.text) != is_mended
