"""The benchmark's awkward shapes, at small sizes. This counts the rows and buffers read, and never time."""

import logging
from itertools import islice
from types import SimpleNamespace

import pytest
from psycopg.conninfo import conninfo_to_dict

from benchmarks import growth
from reticent import Reticent
from reticent.providers import embedding
from reticent.search.database_search import Selection
from tests.support import postgres


@pytest.fixture(scope="module")
def own_url(url):
    """The counters are the whole database's, so no other test may use it."""
    with postgres.database(url) as own:
        # Tables this small would be scanned whole, which real ones are not.
        postgres.query(own, f"ALTER DATABASE {conninfo_to_dict(own)['dbname']} SET enable_seqscan = off")
        yield own


@pytest.fixture
def cost(own_url, tenant, caplog):
    caplog.set_level(logging.ERROR)

    def measure(shape, size):
        with Reticent(own_url, tenant=f"{tenant}-{size}", pool_size=1) as store:
            calls = shape(store, size)
            postgres.query(own_url, "ANALYZE")
            # The least of three, since the first fills caches, and background work may read beside any.
            costs = [growth.cost_of(store, call) for call in islice(calls, 3)]
        return growth.Cost(*map(min, zip(*costs, strict=True)))

    return measure


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [
        growth.revise_with_many_versions,
        growth.edit_a_message_with_many_versions,
        growth.remember_under_a_much_used_key,
    ],
)
def test_new_version_rewrites_none_of_the_old_ones(cost, shape):
    few, many = cost(shape, 10), cost(shape, 100)
    assert 0 < many.buffers < few.buffers + 90 * 5
    assert many.rows - few.rows < 90 * 16


@pytest.mark.slow
def test_write_reads_nothing_of_the_users_other_chats(cost):
    few, many = cost(growth.remember_in_many_chats, 10), cost(growth.remember_in_many_chats, 100)
    assert 0 < many.buffers < few.buffers + 90
    assert many.rows < few.rows + 90


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        (growth.recall_in_many_chats, 10),
        (growth.put_a_chat_with_many_participants, 200),
        (growth.consolidate_many_projects, 6),
        (growth.forget_a_source_of_many_messages, 20),
    ],
)
def test_call_that_touches_everything_reads_each_thing_a_few_times(cost, shape, size):
    few, many = cost(shape, size), cost(shape, 10 * size)
    assert 0 < many.buffers < 2 * growth.EVERYTHING * few.buffers


def test_recall_in_a_session_of_numbered_messages_fetches_few_of_them(store, monkeypatch):
    recall, fetched, fetch = next(growth.recall_in_a_numbered_session(store, 300)), [], Selection.fetch
    monkeypatch.setattr(
        Selection, "fetch", lambda own, entries: fetched.extend(entries) or fetch(own, entries)
    )
    assert len(recall()) == 10
    assert 10 <= len(fetched) < 200


def test_long_run_of_han_characters_reaches_the_splitter_in_short_lines(monkeypatch):
    text, given, splitter = "".join(map(chr, range(0x4E00, 0x4E00 + 9000))), [], embedding._splitter(600)
    noting = SimpleNamespace(chunks=lambda whole: given.append(whole) or splitter.chunks(whole))
    monkeypatch.setattr(embedding, "_splitter", lambda _: noting)
    assert "".join(embedding.split(text)) == text
    assert max(map(len, given[0].splitlines())) == 2000
