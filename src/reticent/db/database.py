"""The interface through which features run their named queries. Importing it loads no database driver."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from reticent.db import queries

if TYPE_CHECKING:
    import psycopg

T = TypeVar("T")
Row = tuple[Any, ...]
Connection: TypeAlias = "psycopg.Connection[Row]"


@dataclass(frozen=True)
class Json:
    """Sends any value as jsonb. A dict needs no wrapper."""

    value: object


def run(connection: Connection, query: str, /, **arguments: object) -> list[Row]:
    """Run the query of this name, from a feature's queries.sql."""
    cursor = connection.execute(queries.load_query(query), arguments, binary=True)
    return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


class Database(ABC):
    """The pool, a tenant's share of it, or an open transaction."""

    @abstractmethod
    def attempt(self, work: Callable[[Connection], T]) -> T:
        """Lend `work` a connection, and call it again if it loses a deadlock."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager["Database"]:
        """Hold one connection. All that runs through the result commits together."""

    def rows(self, query: str, /, **arguments: object) -> list[Row]:
        return self.attempt(lambda connection: run(connection, query, **arguments))

    def value(self, query: str, /, **arguments: object) -> Any:
        return self.rows(query, **arguments)[0][0]

    def transact(self, work: Callable[[Connection], T], *, dry_run: bool = False) -> T:
        """Run `work` atomically. A dry run is rolled back."""

        def atomically(connection: Connection) -> T:
            with connection.transaction(force_rollback=dry_run):
                return work(connection)

        return self.attempt(atomically)


class PreparedOnUse(Database):
    """Calls `prepare` before each use, so that a store can connect and migrate on its first query."""

    def __init__(self, database: Database, prepare: Callable[[], None]) -> None:
        self._database = database
        self._prepare = prepare

    def attempt(self, work: Callable[[Connection], T]) -> T:
        self._prepare()
        return self._database.attempt(work)

    def transaction(self) -> AbstractContextManager[Database]:
        self._prepare()
        return self._database.transaction()
