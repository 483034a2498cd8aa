"""Recall from a real streaming replica."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from psycopg.conninfo import make_conninfo

from reticent import Forbidden, InvalidInput, Reticent
from reticent.db import database
from reticent.search import database_search, replica
from tests.support import clusters, interfaces, postgres, texts

pytestmark = pytest.mark.slow

SEARCHING = {"gather", "vectors", "compare"}


@pytest.fixture(scope="module")
def primary():
    with clusters.primary() as cluster:
        # Background writes would put the replica behind at moments that no test chose.
        for setting in ("autovacuum = off", "wal_writer_delay = '10s'"):
            postgres.query(cluster.url, f"ALTER SYSTEM SET {setting}")
        cluster.value("SELECT pg_reload_conf()")
        with postgres.hosted_database(cluster.url) as hosted:
            Reticent(hosted).close()
            yield clusters.Cluster(cluster.home, postgres.as_superuser(hosted), owner_url=hosted)


@pytest.fixture(scope="module")
def standby(primary):
    with clusters.replica_of(primary) as cluster:
        yield cluster


@pytest.fixture
def store(open_store, primary, standby, monkeypatch):
    monkeypatch.setattr(replica, "_RETRY_SECONDS", 3600)
    return open_store(primary.owner_url, replica_url=standby.owner_url)


@pytest.fixture
def plain(open_store, primary):
    """Another process, which knows of no replica."""
    return open_store(primary.owner_url)


@pytest.fixture
def ran(monkeypatch):
    """The names of the statements that each server is sent."""
    names, run = {"primary": [], "replica": []}, database.run

    def noting(connection, query, /, **arguments):
        is_standby = connection.info.parameter_status("in_hot_standby") == "on"
        names["replica" if is_standby else "primary"].append(query)
        return run(connection, query, **arguments)

    for module in (database, replica):
        monkeypatch.setattr(module, "run", noting)
    return names


@pytest.fixture
def served(ran, primary, standby):
    """Say whether the replica, once it has caught up, does all of a recall's searching."""

    def recall(scope):
        standby.catch_up_with(primary)
        for names in ran.values():
            names.clear()
        scope.recall("anything")
        return "gather" in ran["replica"] and SEARCHING.isdisjoint(ran["primary"])

    # The primary may flush something of its own between the two steps.
    return lambda scope: any(recall(scope) for _ in range(5))


@pytest.fixture(params=["small", "large"])
def _any_scope(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(database_search, "WHOLE_SCOPE", 0)


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.usefixtures("_any_scope")
def test_replica_searches_and_the_primary_fetches_and_logs(store, ana, plain, served, ran, primary):
    ana.remember_many(["My puppy hates thunder", "The roof leaks"])
    store.scope(user="ben").remember("My dog is called Rex")

    assert served(ana)
    assert {"vectors", "compare"} & set(ran["replica"])
    assert {"fetch", "log"} <= set(ran["primary"]) - set(ran["replica"])
    logged = "SELECT count(*) FROM reticent.access_log WHERE tenant = %s AND operation = 'recall'"
    assert primary.value(logged, store.tenant) == 1
    assert ana.recall("dog") == plain.scope(user="ana").recall("dog")


def test_log_rows_of_recalls_do_not_put_the_replica_behind(ana, primary, standby, ran):
    ana.remember("tea")

    def serves_twice_without_replaying():
        standby.catch_up_with(primary)
        ran["replica"].clear()
        with standby.paused():
            ana.recall("tea")
            ana.recall("tea")
        return ran["replica"].count("gather") == 2

    assert any(serves_twice_without_replaying() for _ in range(10))


@pytest.mark.usefixtures("_any_scope")
@pytest.mark.parametrize("change", ["write", "forget", "revise", "join", "restrict", "erase"])
def test_lagging_replica_leaves_no_trace_in_hits_neighbours_or_scores(villa, plain, served, standby, change):
    elsewhere = plain.scope(user="ana", project="villa")
    margin = elsewhere.remember("The roof quote leaves us a 30% margin", visibility="team", tags=["money"])
    said = plain.scope(user="eli", chat="staff").add_messages(
        [{"content": f"About the roof: point {number}"} for number in range(3)], session="talk"
    )
    elsewhere.remember("The roofers come on 3 May", visibility="public")
    room = villa.scope(user="ana", chat="staff")
    asked = {"query": "roof margin", "neighbours": 1, "now": margin.recorded_at}
    before = room.recall(**asked)
    assert served(room)

    with standby.paused():
        {
            "write": lambda: elsewhere.remember("The margin on the roof has shrunk", visibility="team"),
            "forget": lambda: plain.scope(user="eli", chat="staff").forget(said[1].id),
            "revise": lambda: elsewhere.revise(margin.id, "The quote is withdrawn"),
            "join": lambda: plain.chats.add("staff", "ben"),
            "restrict": lambda: plain.tags.restrict("money"),
            "erase": lambda: plain.privacy.erase(user="eli", immediately=True),
        }[change]()
        assert before != room.recall(**asked) == plain.scope(user="ana", chat="staff").recall(**asked)
    assert served(room)


def test_writer_finds_its_note_by_meaning_before_the_vector_is_flushed(
    ana, plain, primary, standby, monkeypatch
):
    ana.remember("The roof leaks")
    rows, stack = database.Database.rows, ExitStack()

    def once_the_note_is_replayed(self, query, /, **arguments):
        if query == "store_vectors":
            standby.catch_up_with(primary)
            stack.enter_context(standby.paused())
        return rows(self, query, **arguments)

    monkeypatch.setattr(database.Database, "rows", once_the_note_is_replayed)
    with stack:
        ana.remember("My puppy hates thunder")
        assert standby.value("SELECT count(*) FROM reticent.unembedded") == 1
        assert ana.recall("dog in a storm") == plain.scope(user="ana").recall("dog in a storm")


def test_replica_whose_clock_is_behind_is_passed_over(ana, served, monkeypatch):
    ana.remember("tea")
    read = replica.Replica._read_position
    monkeypatch.setattr(
        replica.Replica,
        "_read_position",
        lambda self: (now := read(self))._replace(at=now.at + timedelta(hours=1)),
    )
    assert not served(ana)


def test_refusal_is_given_as_ever_and_does_not_rest_the_replica(villa, served, caplog):
    assert served(villa.scope(user="ana"))
    with pytest.raises(Forbidden):
        villa.scope(user="cat", chat="staff").recall("roof")
    assert served(villa.scope(user="ana"))
    assert warnings_in(caplog) == []


def test_cancelled_query_costs_no_error_and_the_replica_rests(
    ana, served, standby, ran, connect, monkeypatch
):
    ana.remember("tea")
    assert served(ana)
    run, holder = replica.run, connect(standby.url)

    def cancelled(connection, query, /, **arguments):
        if query == "gather":
            sleeping = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
            with ThreadPoolExecutor() as thread:
                thread.submit(interfaces.wait_for, lambda: holder.execute(sleeping).fetchall())
                connection.execute("SELECT pg_sleep(60)")
        return run(connection, query, **arguments)

    monkeypatch.setattr(replica, "run", cancelled)
    assert texts(ana.recall("tea")) == ["tea"]
    assert not served(ana)
    assert ran["replica"] == []


def test_replica_that_is_down_is_left_alone_until_it_is_back(ana, served, standby, ran, caplog, monkeypatch):
    ana.remember("tea")
    assert served(ana)
    standby.stop()
    try:
        ran["primary"].clear()
        assert [texts(ana.recall("tea")) for _ in range(5)] == [["tea"]] * 5
        assert ran["primary"].count("primary_position") == 1
    finally:
        standby.start()
    (warning,) = (one for one in warnings_in(caplog) if "replica" in one)
    assert "RETICENT_REPLICA_URL" in warning
    monkeypatch.setattr(replica, "_RETRY_SECONDS", 0)
    interfaces.wait_for(lambda: served(ana))


@pytest.mark.parametrize("other", ["the primary itself", "another server", "another database"])
def test_what_is_no_replica_of_this_database_is_ignored_with_a_warning(
    open_store, primary, standby, url, other, ran, caplog
):
    wrong = {
        "the primary itself": primary.url,
        "another server": url,
        "another database": make_conninfo(standby.url, dbname="postgres"),
    }
    ana = open_store(primary.owner_url, replica_url=wrong[other]).scope(user="ana")
    ana.remember("tea")
    assert [texts(ana.recall("tea")) for _ in range(2)] == [["tea"]] * 2
    (warning,) = warnings_in(caplog)
    assert "no replica of this database" in warning


def test_replica_of_another_primary_is_ignored(open_store, standby, url, caplog):
    ana = open_store(url, replica_url=make_conninfo(standby.url, dbname="reticent")).scope(user="ana")
    ana.remember("tea")
    assert texts(ana.recall("tea")) == ["tea"]
    assert "no replica of this database" in caplog.text


def test_recall_without_a_replica_makes_three_round_trips(plain, ran):
    ana = plain.scope(user="ana")
    ana.remember("tea")
    ana.recall("tea")
    ran["primary"].clear()
    ana.recall("coffee")
    assert [name for name in ran["primary"] if name != "backend"] == ["gather", "fetch", "log"]


def test_bad_replica_url_is_refused_by_name(open_store):
    with pytest.raises(InvalidInput, match="RETICENT_REPLICA_URL") as refused:
        open_store(replica_url="hunter2")
    assert "hunter2" not in str(refused.value)
