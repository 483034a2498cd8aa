"""A transaction on the bot's tables and the directory. No state is in memory, so any server can take any event."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from reticent.access.directory import Directory
from reticent.core.caller import Caller
from reticent.db.database import Connection, Row, run

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Transaction:
    directory: Directory

    def rows(self, query: str, **arguments: object) -> list[Row]:
        return run(self.directory.connection, query, tenant=self.directory.credential.tenant, **arguments)

    def lock_tenant(self, *, exclusive: bool) -> None:
        self.rows("lock_tenant", alone=exclusive)


def transact(
    caller: Caller, step: Callable[Concatenate[Transaction, P], R], /, *args: P.args, **kwargs: P.kwargs
) -> R:
    """Run a step in a transaction of its own."""

    def work(connection: Connection) -> R:
        return step(Transaction(Directory(connection, caller.credential)), *args, **kwargs)

    return caller.database.transact(work)
