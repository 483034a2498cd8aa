"""Limits each tenant's share of the pool, so that one that waits for locks cannot take every connection."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from reticent.db import time_limits
from reticent.db.database import Connection, Database
from reticent.errors import DatabaseDown

T = TypeVar("T")

_WAIT_SECONDS = 5
# Shorter than the wait for a connection, so that a call which finds the pool stuck is still served.
_STUCK_SECONDS = 3


class Shares:
    """Once `common` of the `size` connections are in use, the rest go only to tenants that hold none.

    If stuck calls hold all of them, the tenant that holds the most loses one.
    """

    def __init__(self, common: int, size: int) -> None:
        self._common = common
        self._size = size
        self._held: Counter[str] = Counter()
        self._taken_at: dict[object, float] = {}
        self._changed = threading.Condition()

    @contextmanager
    def one_for(self, tenant: str) -> Iterator[None]:
        held, loan = self._held, object()
        with self._changed:
            if not self._changed.wait_for(
                lambda: tenant not in held or held.total() < self._common, _WAIT_SECONDS
            ):
                raise DatabaseDown(
                    f"No database connection came free for this tenant in {_WAIT_SECONDS} seconds. Try again, or "
                    "raise RETICENT_POOL_SIZE."
                )
            held[tenant] += 1
            self._taken_at[loan] = time.monotonic()
        try:
            with time_limits.stopping_when(partial(self._reason_to_yield, tenant, loan)):
                yield
        finally:
            with self._changed:
                self._taken_at.pop(loan, None)
                held[tenant] -= 1
                if not held[tenant]:
                    del held[tenant]
                self._changed.notify_all()

    def _reason_to_yield(self, tenant: str, loan: object, seconds: float) -> str | None:
        if seconds < _STUCK_SECONDS or time_limits.current.get().is_maintenance:
            return None
        with self._changed:
            stuck = sum(time.monotonic() - at >= _STUCK_SECONDS for at in self._taken_at.values())
            if stuck < self._size or self._held[tenant] < max([2, *self._held.values()]):
                return None
            # No other statement need end for the same reason.
            self._taken_at.pop(loan, None)
        return "slow calls held every connection, and this tenant held the most. Try again"


class TenantDatabase(Database):
    """The pool, limited to one tenant's share."""

    def __init__(self, database: Database, shares: Shares, tenant: str) -> None:
        self._database = database
        self._shares = shares
        self._tenant = tenant

    def attempt(self, work: Callable[[Connection], T]) -> T:
        with self._shares.one_for(self._tenant):
            return self._database.attempt(work)

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        with self._shares.one_for(self._tenant), self._database.transaction() as transaction:
            yield transaction
