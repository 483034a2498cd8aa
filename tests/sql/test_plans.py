"""A small change of a query can make the planner read a whole scope. This counts rows, and never time."""

from collections import Counter

import pytest

from reticent import Reticent
from reticent.db.database import Database, run
from reticent.search.binary_index import Key
from reticent.store import application_of
from tests.support import interfaces, postgres

COPIES = 30_000
ROWS_READ = """
    SELECT coalesce(indrelid, c.oid)::regclass::text, pg_stat_get_xact_tuples_returned(c.oid)
    FROM pg_class c LEFT JOIN pg_index ON indexrelid = c.oid WHERE relnamespace = 'reticent'::regnamespace"""

COPY_MEMORY = """
    INSERT INTO reticent.memories SELECT copy.* FROM reticent.memories m JOIN reticent.entries e ON e.entry <> m.entry,
    jsonb_populate_record(m, jsonb_build_object(
        'entry', e.entry, 'id', gen_random_uuid(), 'metadata', jsonb_build_object('shelf', e.entry))) copy"""


@pytest.fixture(scope="module")
def large(url):
    with postgres.database(url) as own, Reticent(own) as store:
        ana = store.scope(user="ana")
        ana.remember("Buy milk and bread")
        postgres.copy_index_rows(own, store.tenant, COPIES)
        postgres.query(own, COPY_MEMORY)
        postgres.query(own, "UPDATE reticent.tallies SET entries = %s, length = 3 * %s", [COPIES + 1] * 2)
        ana.add_messages(
            {
                "content": f"The roofers mended roof number {n}",
                "speaker": "Ben",
                "metadata": {"roof": n},
                "at": f"2024-03-{n % 28 + 1:02}",
            }
            for n in range(600)
        )
        postgres.query(own, "ANALYZE")
        cache = application_of(store).vector_cache
        interfaces.wait_for(lambda: ana.recall("roof") and any(isinstance(key, Key) for key in cache.items()))
        yield store


def recall_and_count_rows(store, monkeypatch, query, filters):
    statements, rows = [], Database.rows

    def noted(database, name, /, **arguments):
        statements.append((name, arguments))
        return rows(database, name, **arguments)

    monkeypatch.setattr(Database, "rows", noted)
    hits = store.scope(user="ana").recall(query, **filters)
    monkeypatch.undo()
    assert {"gather", "compare", "fetch"} <= {name for name, _ in statements}

    def counted(connection):
        read = Counter()
        for table, count in connection.execute(ROWS_READ):
            read[table] += count
        return read

    def replayed(connection):
        before = counted(connection)
        for name, arguments in statements:
            run(connection, name, **arguments)
        return counted(connection) - before

    return hits, application_of(store).pool.transact(replayed, dry_run=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "filters"),
    [
        ("Who mended the roof?", {}),
        ("What did Ben say of the roof in March 2024?", {}),
        ("Who mended the roof?", {"kinds": ["message"]}),
        ("Who mended the roof?", {"as_of": "2024-04-01", "neighbours": 2}),
    ],
)
def test_recall_in_a_large_scope_reads_a_small_part_of_it(large, monkeypatch, query, filters):
    hits, read = recall_and_count_rows(large, monkeypatch, query, filters)
    assert len(hits) == 10
    assert 0 < max(read.values()) < COPIES / 3, read


@pytest.mark.slow
@pytest.mark.parametrize(
    "where", [{"roof": 7}, {"$or": [{"roof": {"$in": [7, -1]}}, {"a.b": "c"}], "roof": {"$gt": 0}}]
)
def test_selective_where_reads_few_memories(large, monkeypatch, where):
    hits, read = recall_and_count_rows(large, monkeypatch, "Who mended the roof?", {"where": where})
    assert [hit.memory.metadata for hit in hits] == [{"roof": 7}]
    assert 0 < read["reticent.memories"] < COPIES / 6, read
    assert large.scope(user="ben").recall("Who mended the roof?", where=where) == []
