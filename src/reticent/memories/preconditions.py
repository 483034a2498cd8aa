"""A condition that is checked inside each write's transaction, so that it still holds when the write commits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from reticent.db.database import Connection, Database

T = TypeVar("T")
Check = Callable[[Connection], None]


class GuardedDatabase(Database):
    """Runs `check` at the end of each `transact`, which is rolled back if that raises. Other queries are unchecked."""

    def __init__(self, database: Database, check: Check) -> None:
        self._database = database
        self._check = check

    def attempt(self, work: Callable[[Connection], T]) -> T:
        return self._database.attempt(work)

    def transact(self, work: Callable[[Connection], T], *, dry_run: bool = False) -> T:
        def checked(connection: Connection) -> T:
            result = work(connection)
            # The check comes last. If it took a shared lock first, work that needs the exclusive one would deadlock.
            self._check(connection)
            return result

        return self._database.transact(checked, dry_run=dry_run)

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        with self._database.transaction() as transaction:
            yield GuardedDatabase(transaction, self._check)


# TRANSITIONAL: all below. Give the caller a GuardedDatabase instead.
_check: ContextVar[Check | None] = ContextVar("precondition", default=None)


@contextmanager
def requiring(check: Check) -> Iterator[None]:
    """Within this block, a guarded write is rolled back if `check` raises."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def guarded(work: Callable[[Connection], T]) -> Callable[[Connection], T]:
    if (check := _check.get()) is None:
        return work

    def checked(connection: Connection) -> T:
        with connection.transaction():
            result = work(connection)
            # Last, since a check that took a shared lock first would deadlock work that needs that lock alone.
            check(connection)
            return result

    return checked
