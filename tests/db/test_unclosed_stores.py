"""A program that opens a store for each request, and closes none."""

import gc
import weakref

import pytest

from reticent import Reticent
from reticent.store import application_of
from tests.support import interfaces, postgres

CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s"


def test_many_open_stores_share_connections_until_the_last_is_closed(url, tenant, open_store):
    stores = [open_store(f"{url}&application_name={tenant}", pool_size=1) for _ in range(12)]
    for store in stores:
        assert store.users.list() == []
    interfaces.wait_for(lambda: postgres.value(url, CONNECTIONS, [tenant]) == 4)
    for store in stores[:-1]:
        store.close()
    assert stores[-1].users.list() == []
    stores[-1].close()
    interfaces.wait_for(lambda: postgres.value(url, CONNECTIONS, [tenant]) == 0)


@pytest.mark.slow
def test_dropped_store_is_freed_and_the_next_one_takes_its_connections(url, tenant):
    named = f"{url}&application_name={tenant}"
    store = Reticent(named, tenant=tenant, pool_size=1)
    store.scope(user="ana").remember("Tea")
    pool = weakref.ref(application_of(store).pool)
    backend = pool().value("backend")
    del store
    interfaces.wait_for(lambda: (gc.collect(), pool() is None)[1])
    with Reticent(named, tenant=tenant, pool_size=1) as store:
        assert application_of(store).pool.value("backend") == backend
