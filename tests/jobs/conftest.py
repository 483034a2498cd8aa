"""These tests move the clock, so they share a database that no others use."""

import pytest

from tests.support import clock as clocks
from tests.support import postgres


@pytest.fixture(scope="session")
def clock(url):
    with postgres.database(url) as own, clocks.injected(own) as injected:
        yield injected


@pytest.fixture
def store(open_store, clock):
    return open_store(clock.url)


@pytest.fixture
def use(store, ana, clock):
    """Count uses of one of Ana's notes. All but the last go straight to SQL, which is quicker."""

    def count(note, times):
        boost = (
            "SELECT reticent._boost(%s, ARRAY[%s::uuid], NULL, reticent._now()) FROM generate_series(2, %s)"
        )
        postgres.query(clock.url, boost, [store.tenant, note.id, times])
        ana.recall(note.text, limit=1, use=True)
        return ana.get(note.id)

    return count
