"""What an erasure takes out of the access log, and how much of the log `readers` reads."""

import psycopg
import pytest
from psycopg.types.json import Jsonb

from reticent.jobs.runs import JobRun
from tests.support import postgres

LABELS = ("workflow", "feature", "request_id", "trace_id")


def labelled(store, user, word):
    store.scope(user=user, **dict.fromkeys(LABELS, word)).recall("tea", policy="default", source=word)


def rows_with(word, store):
    rows = "SELECT count(*) FROM reticent.access_log l WHERE tenant = %s AND strpos(l::text, %s) > 0"
    return postgres.value(store.database_url, rows, [store.tenant, word])


@pytest.mark.slow
def test_purge_blanks_the_labels_of_their_own_calls_and_keeps_the_rows(store):
    store.users.put("merged")
    for user in ("ana", "telegram:7", "merged"):
        labelled(store, user, "wombat")
    labelled(store, "ben", "badger")
    store.users.add_alias("ana", "telegram:7")
    store.users.merge("merged", "ana")

    receipt = store.privacy.receipt(store.privacy.erase(user="ana", immediately=True).id)

    assert (receipt.found["access_log"], receipt.complete) == (3, True)
    assert (rows_with("wombat", store), rows_with("badger", store)) == (0, 1)
    assert len(store.audit.log(operation="recall").items) == 4


def test_purge_ends_though_its_subject_has_become_anothers_alias(store):
    labelled(store, "telegram:7", "wombat")
    erasure = store.privacy.erase(user="telegram:7")
    store.users.add_alias("ana", "telegram:7")
    assert store.privacy.execute(erasure.id, immediately=True).status == "purged"
    assert rows_with("wombat", store) == 0


def test_labels_stay_through_a_narrowed_erasure_and_one_that_is_restored(store):
    labelled(store, "ana", "wombat")
    store.privacy.erase(user="ana", types=["error"], immediately=True)
    erasure = store.privacy.erase(user="ana")
    labelled(store, "ana", "wombat")
    store.privacy.restore(erasure.id)
    assert rows_with("wombat", store) == 2


def test_call_during_or_after_the_purge_brings_no_label_back(store, ana, monkeypatch):
    ana.remember("I like tea")
    count, during = JobRun.count, []

    def meanwhile(run, name, **arguments):
        if name == "finish_purge":
            labelled(store, "ana", "wombat")
            during.append(rows_with("wombat", store))
        return count(run, name, **arguments)

    monkeypatch.setattr(JobRun, "count", meanwhile)
    store.privacy.erase(user="ana", immediately=True)
    labelled(store, "ana", "wombat")
    assert (during, rows_with("wombat", store)) == ([0], 0)


@pytest.mark.parametrize(
    ("user", "change"),
    [("ana", "cost = 1"), ("ana", "workflow = 'other'"), ("ben", "cost = cost")],
)
def test_log_allows_no_other_change_than_a_purges(store, user, change):
    store.users.put("ana")
    labelled(store, user, "wombat")
    blanks = ", ".join(f"{name} = NULL" for name in (*LABELS, "source") if name not in change)
    store.privacy.erase(user="ana")
    purging = "UPDATE reticent.erasures SET status = 'purging' WHERE tenant = %s"
    postgres.query(store.database_url, purging, [store.tenant])
    update = f"UPDATE reticent.access_log SET {blanks}, {change} WHERE tenant = %s AND operation = 'recall'"
    with pytest.raises(psycopg.Error, match="append-only"):
        postgres.query(store.database_url, update, [store.tenant])


def test_readers_reads_only_as_far_back_as_it_must(store, ana, clock):
    old = ana.remember("I like tea")
    ana.get(old.id)
    copies = """
        INSERT INTO reticent.access_log SELECT copy.* FROM reticent.access_log l, generate_series(1, 3000) n,
            jsonb_populate_record(l, jsonb_build_object('number', -n)) copy
        WHERE l.tenant = %s AND l.operation = 'get'"""
    postgres.query(clock.url, copies, [store.tenant])
    clock.advance(days=40)
    new = ana.remember("I like coffee")
    # The moved clock does not reach this column.
    postgres.query(clock.url, "UPDATE reticent.memories SET arrived_at = recorded_at WHERE id = %s", [new.id])
    for _ in range(3):
        ana.get(new.id)
    postgres.query(clock.url, "ANALYZE reticent.access_log")

    for id, most in ((None, 3), (new.id, 50)):
        with psycopg.connect(clock.url) as connection:
            scope = Jsonb({"tenant": store.tenant, "user": "ana"})
            found = connection.execute(
                "SELECT FROM reticent._readings(%s, %s, NULL, NULL, %s)", [scope, id, most]
            ).rowcount
            [read] = connection.execute(
                """SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
                   WHERE starts_with(relname, 'access_log_')"""
            ).fetchone()
        assert (found, read < 1000) == (3, True), read
    assert [one.memory_ids for one in ana.readers(limit=5)] == [[new.id]] * 3 + [[old.id]] * 2
    assert len(ana.readers(old.id, until=new.recorded_at, limit=200)) == 200
