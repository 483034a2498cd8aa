"""A condition that is checked inside each write's transaction, so that it still holds when the write commits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from reticent.db.database import Connection

T = TypeVar("T")
Check = Callable[[Connection], None]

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
