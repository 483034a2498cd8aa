"""A condition that is checked inside each write's transaction, so that it still holds when the write commits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
