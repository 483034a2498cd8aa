"""The TTL cache."""

import time

from reticent.core.cache import TtlCache


def test_oversized_item_stays_and_evicts_the_others():
    cache = TtlCache(10_000)
    cache.put("small", 1)
    cache.put("huge", 2, size=1_000_000)
    assert cache.items() == {"huge": 2}


def test_time_to_live_counts_from_when_the_data_was_read():
    cache = TtlCache(10_000, ttl=60)
    cache.put("old", 1, created_at=time.monotonic() - 61)
    cache.put("new", 2)
    assert cache.items() == {"new": 2}
