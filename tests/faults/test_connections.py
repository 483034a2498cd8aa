"""Connections that are cut in mid-request, and a database that restarts. The store is never opened anew."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest

from reticent import Conflict, Reticent, Unavailable
from reticent.db import connection, private
from reticent.db.pool import Pool
from tests.faults.processes import own_home
from tests.faults.proxy import in_front_of
from tests.support import interfaces, postgres, workers

UNSURE = "may or may not have been made"


@pytest.fixture
def proxy(url):
    with in_front_of(url) as proxy:
        yield proxy


@pytest.fixture
def store(proxy, open_store):
    return open_store(proxy.url)


def texts(scope):
    return sorted(memory.text for memory in scope.memories())


@pytest.mark.parametrize("applied", [False, True])
def test_write_that_is_cut_says_that_its_fate_is_unknown_and_a_retry_stores_it_once(proxy, ana, applied):
    message = [{"content": "The gate is green", "ref": "1"}]
    proxy.cut_at("is green", applied=applied)
    with pytest.raises(Unavailable, match=UNSURE):
        ana.add_messages(message, session="talk")
    assert texts(ana) == ["The gate is green"] * applied
    ana.add_messages(message, session="talk")
    assert texts(ana) == ["The gate is green"]


@pytest.mark.parametrize(("at", "stored"), [("note 39", 0), ("COMMIT", 40)])
def test_batch_that_is_cut_is_there_whole_or_not_at_all(proxy, store, ana, at, stored):
    proxy.cut_at(at, applied=True)
    with pytest.raises(Unavailable, match=UNSURE):
        ana.remember_many(f"note {number}" for number in range(40))
    assert len(texts(ana)) == stored
    assert store.debug.drift(full=True).findings == []


def test_write_whose_vector_is_cut_succeeds_and_gets_it_later(proxy, store, ana):
    proxy.cut_at("_store_vectors", applied=False)
    ana.remember("My puppy hates thunder")
    assert proxy.trap is None
    assert store.jobs.run("embed") == {"embed": {"embedded": 1}}


@pytest.mark.slow
def test_refused_connection_is_not_called_a_write_of_unknown_fate(proxy, ana):
    ana.remember("I like tea")
    proxy.is_refusing = True
    proxy.cut_all()
    interfaces.wait_for(lambda: not proxy.clients)
    with pytest.raises(Unavailable, match="Cannot reach the database") as refused:
        ana.remember("I like rum")
    assert UNSURE not in str(refused.value)
    proxy.is_refusing = False
    assert texts(ana) == ["I like tea"]


@pytest.mark.slow
@pytest.mark.parametrize("is_connected", [False, True])
def test_silent_database_opens_the_breaker_until_it_answers(proxy, monkeypatch, is_connected):
    monkeypatch.setattr(connection, "_CANCEL_SECONDS", 0.5)
    callers, connect = [], connection.LimitedConnection.connect

    def noted(*arguments, **options):
        callers.append(threading.current_thread())
        return connect(*arguments, **options)

    def answers():
        with suppress(Unavailable):
            return pool.value("ping")

    with closing(Pool(proxy.url, Path(), 1, timeout=2)) as pool:
        if is_connected:
            interfaces.wait_for(answers)
        proxy.answering.clear()
        with pytest.raises(Unavailable, match=UNSURE if is_connected else "Cannot reach the database"):
            pool.value("ping")
        monkeypatch.setattr(connection.LimitedConnection, "connect", noted)
        for _ in range(20):
            with pytest.raises(Unavailable, match="Cannot reach the database"):
                pool.value("ping")
        assert threading.current_thread() not in callers
        proxy.answering.set()
        interfaces.wait_for(answers)


@pytest.fixture
def cut_job(proxy, store, monkeypatch):
    """The job `expire` has lost the database in mid-run, and the database is back."""

    def work(run):
        proxy.is_refusing = True
        proxy.cut_all()
        return {"cooled": run.count("cool")}

    with monkeypatch.context() as patch:
        workers.replace_work(patch, store, work)
        with pytest.raises(Unavailable, match="The job expire failed"):
            store.jobs.run("expire")
    proxy.is_refusing = False


@pytest.mark.slow
def test_job_that_lost_the_database_runs_again_at_once(store, cut_job):
    assert store.jobs.run("expire") == {"expire": {"expired": 0, "purged": 0}}


@pytest.mark.slow
def test_job_that_lost_the_database_leaves_a_later_claim_alone(store, url, cut_job):
    taken_over = "UPDATE reticent.job_runs SET started_at = now() WHERE tenant = %s"
    postgres.query(url, taken_over, [store.tenant])
    with pytest.raises(Conflict, match="under way"):
        store.jobs.run("expire")


@pytest.mark.slow
def test_restart_fails_the_call_in_flight_and_the_next_call_works():
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with own_home() as home, ThreadPoolExecutor(1) as pool:
        url = private.ensure_running(home)
        with Reticent(url) as outside, Reticent(home=home) as own, closing(psycopg.connect(url)) as other:
            ana = outside.scope(user="ana")
            ana.remember("I like tea")
            other.execute("LOCK reticent.memories IN EXCLUSIVE MODE")
            # More than one chunk, so it cannot commit without its client.
            in_flight = pool.submit(ana.remember_many, [f"note {number}" for number in range(40)])
            interfaces.wait_for(lambda: postgres.value(url, waiting))
            private.stop(home)
            with pytest.raises(Unavailable, match=UNSURE):
                in_flight.result()
            with pytest.raises(Unavailable, match="Cannot reach the database"):
                ana.recall("tea")
            # A store on the private server starts it again.
            assert texts(own.scope(user="ana")) == ["I like tea"]
            assert [hit.memory.text for hit in ana.recall("tea")] == ["I like tea"]
