"""The shortcuts that large scopes take, against exact search."""

import math
import random
import statistics
import uuid
from collections import Counter
from unittest import mock

import numpy as np
import psycopg
import pytest
from psycopg.types.json import Jsonb

from reticent import Reticent
from reticent.providers.onnx import OnnxEmbedder
from reticent.search import database_search
from reticent.search.binary_index import Key
from reticent.settings import DEFAULT_EMBEDDER
from reticent.store import application_of
from tests.support import interfaces, postgres, texts

PEOPLE = ["my sister", "the plumber", "our landlord", "a colleague", "the vet", "grandpa", "the new intern"]
DEEDS = ["repaired", "sold", "painted", "lost", "ordered", "photographed", "cleaned", "borrowed", "measured"]
THINGS = "bicycle piano roof passport aquarium telescope sofa boiler kayak laptop tent violin".split()  # noqa: SIM905
PLACES = ["in Lisbon", "at the market", "after the storm", "for the wedding", "near the lake", "on the ferry"]
SIZE = 1_800

pytestmark = pytest.mark.slow


def indexes_of(store):
    return {
        key: item for key, item in application_of(store).vector_cache.items().items() if isinstance(key, Key)
    }


def sentence(chance):
    return " ".join(
        [chance.choice(PEOPLE), chance.choice(DEEDS), "the", chance.choice(THINGS), chance.choice(PLACES)]
    )


@pytest.fixture(scope="module", autouse=True)
def _smaller_limit():
    """A scope counts as large sooner, so that there is less to load."""
    with mock.patch.object(database_search, "WHOLE_SCOPE", 1_500):
        yield


@pytest.fixture(scope="module")
def large(url):
    chance = random.Random(3)
    with Reticent(url, tenant=f"large-{uuid.uuid4()}") as store:
        ana = store.scope(user="ana")
        ana.add_messages(
            {
                "content": f"{sentence(chance)}, number {n}",
                "session": f"s{n // 12}",
                "at": f"2024-{n // 150 + 1:02}-{n // 12 % 12 + 1:02}",
                "metadata": {"n": n},
            }
            for n in range(SIZE)
        )
        interfaces.wait_for(lambda: ana.recall("warm") and indexes_of(store))
        yield store


@pytest.fixture
def ana(large):
    return large.scope(user="ana")


def exactly():
    return mock.patch.object(database_search, "WHOLE_SCOPE", 10**6)


def test_indexed_path_finds_what_ranking_the_whole_scope_does(ana):
    chance = random.Random(4)
    queries = [
        f"who {chance.choice(DEEDS)} a {chance.choice(THINGS)} {chance.choice(PLACES)}?" for _ in range(30)
    ]
    queries += [vector.tolist() for vector in OnnxEmbedder(DEFAULT_EMBEDDER).embed(queries[:10])]

    indexed = [set(texts(ana.recall(query))) for query in queries]
    with exactly():
        exact = [set(texts(ana.recall(query))) for query in queries]

    assert statistics.fmean(len(a & b) / 10 for a, b in zip(indexed, exact, strict=True)) >= 0.9


def test_index_suggests_the_nearest_vectors(large, url):
    (key, index), *_ = indexes_of(large).items()
    rows = postgres.query(
        url, "SELECT entry, embedding::real[] FROM reticent.vectors WHERE space = %s", [key.space]
    )
    entries, vectors = np.array([row[0] for row in rows]), np.array([row[1] for row in rows])
    chance = random.Random(5)
    queries = OnnxEmbedder(DEFAULT_EMBEDDER).embed(
        [f"news of a {chance.choice(THINGS)} {chance.choice(PLACES)}" for _ in range(30)]
    )

    found = [
        np.isin(entries[np.argsort(-vectors @ query)[:10]], index.nearest(query, 160, None)).mean()
        for query in queries
    ]

    assert np.mean(found) >= 0.97


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({"where": {"n": {"$lt": 7}}}, 7),
        ({"session": "s40"}, 10),
        ({"until": "2024-02-01"}, 10),
        ({"types": ["x"]}, 0),
    ],
)
def test_narrow_filter_is_applied_before_the_limit(ana, filters, count):
    hits = ana.recall("what about the kayak?", **filters)
    with exactly():
        exact = ana.recall("what about the kayak?", **filters)
    assert len(hits) == count
    assert len(set(texts(hits)) & set(texts(exact))) >= 0.8 * count


def test_limit_of_200_is_filled_and_a_named_month_is_found(ana):
    assert len(ana.recall("piano", limit=200)) == 200
    assert ana.recall("what happened to the piano in March 2024?")[0].memory.valid_from.month == 3


def test_what_is_written_or_forgotten_after_the_index_counts_at_once(large, ana, open_store):
    elsewhere = open_store(tenant=large.tenant).scope(user="ana")
    note = elsewhere.remember("My puppy hates thunder")
    assert ana.recall("dog afraid of lightning")[0].memory == note

    (index,) = indexes_of(large).values()
    elsewhere.remember_many(f"filler {n}" for n in range(210))
    interfaces.wait_for(
        lambda: ana.recall("warm") and len(next(iter(indexes_of(large).values()))) > len(index)
    )
    assert ana.recall("dog afraid of lightning")[0].memory == note

    elsewhere.forget(note.id)
    assert note.text not in texts(ana.recall("dog afraid of lightning"))


def test_index_of_another_persons_space_gives_nothing(large):
    ben = large.scope(user="ben")
    ben.remember("tea")
    (index,) = indexes_of(large).values()
    hints = {"spaces": np.empty(0, np.int64), "snapshots": [], "suggested": index.columns["entry"]}
    with (
        mock.patch.object(database_search, "WHOLE_SCOPE", 0),
        mock.patch.object(database_search.DatabaseSearch, "_index_suggestions", return_value=hints),
    ):
        assert texts(ben.recall("piano")) == ["tea"]


def as_scope(connection, **scope):
    connection.execute("SET LOCAL search_path = reticent")
    connection.execute(f"SET LOCAL ROLE {connection.execute('SELECT _scope_role()').fetchone()[0]}")
    connection.execute("SELECT _enter(%s)", [Jsonb(scope)])


def test_bm25_in_sql_agrees_with_a_plain_implementation(store, url):
    chance = random.Random(6)
    words = [f"w{n}" for n in range(40)]
    notes = [chance.choices(words, weights=range(40, 0, -1), k=chance.randint(1, 30)) for _ in range(80)]
    store.scope(user="ana").add_messages({"content": " ".join(note)} for note in notes)
    store.scope(user="ben").remember_many(words)
    mean = statistics.fmean(map(len, notes))

    def bm25(note, query):
        counts = Counter(note)
        having = {word: sum(word in other for other in notes) for word in query}
        return sum(
            math.log(1 + (len(notes) - having[word] + 0.5) / (having[word] + 0.5))
            * counts[word]
            * 2.2
            / (counts[word] + 1.2 * (0.25 + 0.75 * len(note) / mean))
            for word in query
        )

    with psycopg.connect(url) as connection:
        as_scope(connection, tenant=store.tenant, user="ana")
        for query in (chance.sample(words, 3) for _ in range(10)):
            scores = connection.execute(
                """SELECT score FROM (SELECT ARRAY(SELECT term FROM _terms(%s)) AS terms) q,
                   (SELECT sum(entries)::bigint AS size, sum(length)::float8 AS length FROM tallies) t,
                   _by_words(terms, _term_counts(terms), size, length / size, 1000, 1000)""",
                [" ".join(query)],
            ).fetchall()
            expected = sorted((score for note in notes if (score := bm25(note, query))), reverse=True)
            assert [score for (score,) in scores] == pytest.approx(expected)


def test_search_reads_no_rows_of_others_however_many_they_have(empty_database):
    with Reticent(empty_database, tenant="ours") as store, Reticent(empty_database, tenant="theirs") as other:
        other.scope(user="ana").remember("roof repair")
        store.scope(user="ben").remember("roof repair")
        for tenant, copies in (("theirs", 100_000), ("ours", 30_000)):
            postgres.copy_index_rows(empty_database, tenant, copies)
        ana = store.scope(user="ana")
        mine = ana.remember_many([f"shopping list {number} for the roof" for number in range(12)])

        for whole in (0, database_search.WHOLE_SCOPE):
            with mock.patch.object(database_search, "WHOLE_SCOPE", whole):
                assert len({hit.memory for hit in ana.recall("roof repair")} & set(mine)) == 10
            with psycopg.connect(empty_database) as connection:
                scope = Jsonb({"tenant": "ours", "user": "ana"})
                connection.execute(
                    "SELECT reticent._gather(%s, '{}', 'roof repair', '', NULL, %s, 40)", [scope, whole]
                )
                read = connection.execute(
                    """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                       WHERE relnamespace = 'reticent'::regnamespace"""
                ).fetchone()[0]
            assert 12 <= read < 500
