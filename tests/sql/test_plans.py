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


@pytest.fixture(scope="module")
def large(url):
    with postgres.database(url) as own, Reticent(own) as store:
        ana = store.scope(user="ana")
        ana.remember("Buy milk and bread")
        postgres.copy_index_rows(own, store.tenant, COPIES)
        postgres.query(own, "UPDATE reticent.tallies SET entries = %s, length = 3 * %s", [COPIES + 1] * 2)
        ana.add_messages(
            {
                "content": f"The roofers mended roof number {n}",
                "speaker": "Ben",
                "at": f"2024-03-{n % 28 + 1:02}",
            }
            for n in range(600)
        )
        postgres.query(own, "ANALYZE")
        cache = application_of(store).vector_cache
        interfaces.wait_for(lambda: ana.recall("roof") and any(isinstance(key, Key) for key in cache.items()))
        yield store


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
    statements, rows = [], Database.rows

    def noted(database, name, /, **arguments):
        statements.append((name, arguments))
        return rows(database, name, **arguments)

    monkeypatch.setattr(Database, "rows", noted)
    assert len(large.scope(user="ana").recall(query, **filters)) == 10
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

    read = application_of(large).pool.transact(replayed, dry_run=True)
    assert 0 < max(read.values()) < COPIES / 3, read
