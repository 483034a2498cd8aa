"""Limits each tenant's share of the pool, so that one that waits for locks cannot take every connection."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from reticent.db.database import Connection, Database
from reticent.errors import DatabaseDown

T = TypeVar("T")

_WAIT_SECONDS = 5


class Shares:
    """Once `common` connections are in use, the rest go only to tenants that hold none."""

    def __init__(self, common: int) -> None:
        self._common = common
        self._held: Counter[str] = Counter()
        self._changed = threading.Condition()

    @contextmanager
    def one_for(self, tenant: str) -> Iterator[None]:
        held = self._held
        with self._changed:
            if not self._changed.wait_for(
                lambda: tenant not in held or held.total() < self._common, _WAIT_SECONDS
            ):
                raise DatabaseDown(
                    f"No database connection came free for this tenant in {_WAIT_SECONDS} seconds. Try again, or "
                    "raise RETICENT_POOL_SIZE."
                )
            held[tenant] += 1
        try:
            yield
        finally:
            with self._changed:
                held[tenant] -= 1
                if not held[tenant]:
                    del held[tenant]
                self._changed.notify_all()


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
