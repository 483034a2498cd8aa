"""Due purges in programs that never run the jobs."""

import asyncio
import subprocess
import sys
import threading

import pytest

from reticent import AsyncReticent
from reticent.jobs import purging
from reticent.jobs.scheduler import Scheduler
from reticent.store import application_of
from tests.support import postgres
from tests.support.interfaces import wait_for


@pytest.fixture
def stored(clock, tenant):
    query = "SELECT text FROM reticent.memories WHERE tenant = %s"
    return lambda: {text for (text,) in postgres.query(clock.url, query, [tenant])}


@pytest.fixture
def hidden(store, ana):
    ana.remember("Kept")
    ana.forget(ana.remember("Forgotten").id)
    store.scope(user="ben").remember("Erased")
    return store.privacy.erase(user="ben")


def use_and_close(store):
    with store:
        store.users.list()


def test_short_program_purges_what_is_due_and_nothing_earlier(hidden, store, open_store, clock, stored):
    clock.advance(days=29)
    use_and_close(open_store(clock.url))
    assert stored() == {"Kept", "Forgotten", "Erased"}
    clock.advance(days=2)
    use_and_close(open_store(clock.url))
    assert stored() == {"Kept"}
    assert store.privacy.receipt(hidden.id).complete


def test_expired_memory_is_purged_after_its_grace(ana, open_store, clock, stored):
    ana.add_messages([{"content": "Brief"}], session="quick")
    ana.set_session_ttl("quick", 60)
    clock.advance(days=6)
    use_and_close(open_store(clock.url))
    assert stored() == {"Brief"}
    clock.advance(days=2)
    use_and_close(open_store(clock.url))
    assert stored() == set()


@pytest.mark.slow
@pytest.mark.usefixtures("hidden")
def test_program_that_never_closes_its_store_purges_before_it_exits(clock, tenant, stored):
    clock.advance(days=31)
    program = f"import reticent; reticent.Reticent({clock.url!r}, tenant={tenant!r}).users.list()"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (stored(), ran.stderr) == ({"Kept"}, "")


@pytest.mark.usefixtures("hidden")
def test_async_store_purges(clock, tenant, stored):
    async def program():
        async with AsyncReticent(clock.url, tenant=tenant) as store:
            await store.users.list()

    clock.advance(days=31)
    asyncio.run(program())
    assert stored() == {"Kept"}


@pytest.mark.slow
@pytest.mark.usefixtures("hidden")
def test_commands_purge_but_a_dry_run_of_the_jobs_does_not(cli, monkeypatch, clock, stored):
    monkeypatch.setenv("RETICENT_DATABASE_URL", clock.url)
    clock.advance(days=31)
    assert cli.json("jobs", "run", "expire", "--dry-run")["expire"]["purged"] == 1
    assert "Forgotten" in stored()
    cli("users", "list")
    assert stored() == {"Kept"}


def test_long_running_program_purges_without_holding_up_its_calls(open_store, clock, stored, monkeypatch):
    monkeypatch.setattr(purging, "CHECK_SECONDS", 0)
    started, may_go_on, run = threading.Event(), threading.Event(), Scheduler.run

    def held_up(*arguments):
        started.set()
        may_go_on.wait()
        return run(*arguments)

    monkeypatch.setattr(Scheduler, "run", held_up)
    ana = open_store(clock.url).scope(user="ana")
    ana.forget(ana.remember("Forgotten").id)
    clock.advance(days=31)
    try:
        wait_for(lambda: not ana.recall("Forgotten") and started.is_set())
        ana.remember("Kept")
        assert stored() == {"Kept", "Forgotten"}
    finally:
        may_go_on.set()
    wait_for(lambda: stored() == {"Kept"})


@pytest.mark.slow
def test_legal_hold_stops_the_purge(store, ana, open_store, clock, stored):
    ana.forget(ana.remember("Forgotten").id)
    store.privacy.hold(user="ana", reason="Case 7")
    clock.advance(days=31)
    use_and_close(open_store(clock.url))
    assert stored() == {"Forgotten"}


@pytest.mark.usefixtures("hidden")
def test_server_that_leaves_jobs_to_a_worker_does_not_purge(open_store, clock, stored):
    clock.advance(days=31)
    application_of(server := open_store(clock.url)).worker.start(with_scheduled_jobs=False)
    use_and_close(server)
    assert stored() == {"Kept", "Forgotten", "Erased"}
