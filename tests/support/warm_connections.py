"""Passes a test's database connections on to the next test.

A new connection compiles and plans every SQL function that it calls, which takes longer than most tests do.
"""

from reticent.store import application_of


class _Holder:
    """Counts as a user of the connections while their store closes."""


def close_keeping_connections(store):
    """The next store with the same settings takes them over, as it would those of a store that was dropped."""
    pool, holder = application_of(store).pool, _Holder()
    if pool._connector.failure is None and not pool._closed:
        pool._set.users.add(holder)
    store.close()
    pool._set.users.discard(holder)
