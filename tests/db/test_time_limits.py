"""A statement ends at its limit, or with its client. Statements are held by a lock, and nothing is timed."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from reticent import Unavailable
from reticent.db.pool import Pool
from tests.support import clusters, interfaces, postgres

WAITS_FOR_THE_TENANT = """
import pathlib, sys
from reticent.db.pool import Pool
Pool(sys.argv[1], pathlib.Path(), 1).rows("lock_tenant", tenant=sys.argv[2], alone=False)
"""


@pytest.fixture(params=["direct", pytest.param("pooler", marks=pytest.mark.slow)])
def address(request, url):
    if request.param == "direct":
        yield url
    else:
        with clusters.pooler(url, size=4) as pooled:
            yield pooled


@pytest.mark.slow
def test_write_past_the_limit_is_rolled_back_and_maintenance_goes_on(address, url, open_store):
    store = open_store(address, statement_timeout=3)
    with ThreadPoolExecutor(1) as threads:
        with postgres.tenants_locked(url, store.tenant) as waiting:
            restricting = threads.submit(store.tags.restrict, "payroll")
            interfaces.wait_for(waiting)
            with pytest.raises(Unavailable, match=r"rolled back.*3 seconds.*RETICENT_STATEMENT_TIMEOUT"):
                store.scope(user="ana").remember("Tea")
        assert restricting.result().restricted
    store.scope(user="ana").remember("Coffee")
    assert [memory.text for memory in store.scope(user="ana").memories()] == ["Coffee"]


@pytest.mark.slow
def test_statement_ends_when_its_process_is_killed(address, url, tenant):
    with (
        postgres.tenants_locked(url, tenant) as waiting,
        subprocess.Popen([sys.executable, "-c", WAITS_FOR_THE_TENANT, address, tenant]) as client,
    ):
        try:
            interfaces.wait_for(waiting)
        finally:
            client.kill()
        interfaces.wait_for(lambda: not waiting())
        assert client.wait() < 0


@pytest.mark.slow
def test_no_setting_is_left_on_a_poolers_connection(url):
    with clusters.pooler(url, size=1) as pooled, closing(Pool(pooled, Path(), 1)) as pool:
        assert pool.value("ping")
        assert postgres.value(pooled, "SHOW client_connection_check_interval") == "0"


@pytest.mark.slow
def test_idle_client_holds_no_connection_of_a_pooler_that_answered_before_it_listened(url, monkeypatch):
    send = psycopg.Pipeline._communicate_gen

    def send_and_stall(pipeline):
        yield from send(pipeline)
        time.sleep(0.1)

    monkeypatch.setattr(psycopg.Pipeline, "_communicate_gen", send_and_stall)
    with clusters.pooler(url, size=1) as pooled, closing(Pool(pooled, Path(), 1)) as pool:
        assert pool.value("ping")
        assert postgres.value(pooled, "SELECT true")


def test_erasure_behind_a_slow_write_holds_up_no_writer_and_takes_what_they_wrote(store, ana, url):
    ana.remember("Tea")
    erasure = store.privacy.request(user="ana", reason="She asked", legal_basis="GDPR Art. 17")
    approve = "UPDATE reticent.erasures SET status = 'approved', decided_at = now() WHERE tenant = %s"
    postgres.query(url, approve, [store.tenant])
    with ThreadPoolExecutor(1) as threads:
        with postgres.tenants_locked(url, store.tenant, alone=False) as waiting:
            erasing = threads.submit(store.privacy.execute, erasure.id)
            interfaces.wait_for(waiting)
            store.scope(user="ben").remember("Rum")
            late = ana.remember("Coffee")
            assert not erasing.done()
        assert erasing.result().executed_at > late.recorded_at
    assert (list(ana.memories()), len(list(store.scope(user="ben").memories()))) == ([], 1)
