"""A multi-host URL, when the replica takes the primary's place."""

from contextlib import suppress

import pytest

from reticent import Reticent, Unavailable
from reticent.search.binary_index import Key
from reticent.store import application_of
from tests.support import clusters, interfaces, postgres, texts

pytestmark = pytest.mark.slow


@pytest.fixture
def old():
    with clusters.primary() as cluster:
        Reticent(cluster.url).close()
        yield cluster


@pytest.fixture
def new(old):
    with clusters.replica_of(old) as cluster:
        yield cluster


def test_store_follows_a_promotion_with_no_restart(open_store, old, new, caplog):
    # The replica comes first, and is passed over.
    ana = open_store(clusters.either_of(new, old), replica_url=new.url).scope(user="ana")
    ana.remember("before")
    new.catch_up_with(old)
    assert texts(ana.recall("before")) == ["before"]

    old.stop()
    with pytest.raises(Unavailable):
        ana.remember("between")
    new.promote()

    ana.remember("after")
    assert sorted(texts(ana.recall("before and after"))) == ["after", "before"]
    assert "no replica of this database" in caplog.text


@pytest.mark.parametrize("first_call", ["write", "read"])
def test_demoted_server_is_left_and_what_it_still_holds_is_not_said(open_store, old, new, first_call):
    ana = open_store(clusters.either_of(old, new)).scope(user="ana")
    secret = ana.remember("The secret")
    new.catch_up_with(old)
    new.promote()
    postgres.query(old.url, "ALTER SYSTEM SET default_transaction_read_only = on")
    old.value("SELECT pg_reload_conf()")
    interfaces.wait_for(lambda: old.value("SHOW default_transaction_read_only") == "on")
    open_store(new.url).scope(user="ana").forget(secret.id)

    if first_call == "read":
        with suppress(Unavailable):
            assert ana.recall("secret") == []
    ana.remember("after")

    assert texts(ana.recall("secret")) == ["after"]
    assert new.value("SELECT count(*) FROM reticent.memories WHERE text = 'after'") == 1


def test_nothing_kept_outlives_a_promotion_that_lost_writes(open_store, old, new, monkeypatch):
    url = clusters.either_of(old, new)
    store = open_store(url, result_cache=True)
    ana, ben = store.scope(user="ana"), store.scope(user="ben")
    for scope in (ana, ben):
        scope.remember("The first")
    new.catch_up_with(old)
    new.promote()
    # Both servers go on from the same number, so every lost entry gets a namesake.
    for cluster in (old, new):
        cluster.value("SELECT setval(pg_get_serial_sequence('reticent.memories', 'entry'), 1000)")

    def write(store, first, second):
        store.scope(user="ana").remember_many([first, second])
        store.scope(user="ben").remember_many(f"{(first, second)[n % 2]} {n}" for n in range(300))

    def found(scope):
        return [(hit.memory.text, hit.score) for hit in scope.recall("dog", now="2030-01-01")]

    monkeypatch.setattr("reticent.search.database_search.WHOLE_SCOPE", 100)
    write(open_store(old.url), "Puppies bark", "Roofs leak")
    for _ in range(200):
        old.value("SELECT pg_current_xact_id()")
    assert found(ana)[0][0] == "Puppies bark"
    cache = application_of(store).vector_cache
    interfaces.wait_for(
        lambda: ben.recall("warm", neighbours=1) and any(isinstance(key, Key) for key in cache.items())
    )
    old.stop()

    fresh = open_store(new.url)
    write(fresh, "Roofs leak", "Puppies bark")
    assert found(ana) == found(fresh.scope(user="ana"))
    assert found(ben) == found(fresh.scope(user="ben"))


def test_replica_of_the_old_primary_is_not_believed(open_store, old, new, caplog):
    open_store(old.url).scope(user="ana").remember("before")
    with clusters.replica_of(old) as left_behind:
        new.catch_up_with(old)
        new.promote()
        # Its position is far past the new primary's.
        old.value("SELECT pg_switch_wal()")
        left_behind.catch_up_with(old)
        ana = open_store(new.url, replica_url=left_behind.url).scope(user="ana")
        ana.remember("after")
        assert sorted(texts(ana.recall("before and after"))) == ["after", "before"]
    assert "no replica of this database" in caplog.text
