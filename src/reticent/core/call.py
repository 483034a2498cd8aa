"""What an operation is given: who calls, the database, and the call's record for the access log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reticent.core.call_record import CallRecord
from reticent.core.credentials import Credential
from reticent.core.idempotency import IdempotencyKey
from reticent.core.operations import Operation
from reticent.core.principal import Principal
from reticent.db.database import Database, Row

if TYPE_CHECKING:
    from reticent.core.caller import Caller


@dataclass
class Call:
    caller: "Caller"
    operation: Operation[Any]
    principal: Principal
    record: CallRecord
    database: Database
    idempotency_key: IdempotencyKey | None = None
    is_finished: bool = False

    @property
    def credential(self) -> Credential:
        return self.principal.credential

    @property
    def tenant(self) -> str:
        return self.principal.tenant

    def rows(
        self, query: str, /, *, projects: list[str] | str | None = None, **arguments: object
    ) -> list[Row]:
        """Run a named query with the call's `scope`. `projects` widens that to other projects."""
        return self.database.rows(query, scope=self.principal.to_sql(projects), **arguments)

    @contextmanager
    def write_once(self) -> Iterator[None]:
        """Commit the block's writes together with the idempotency key. If the key was used, raise `Repeat`."""
        if self.idempotency_key is None:
            yield
            return
        outer = self.database
        try:
            with outer.transaction() as self.database:
                self.idempotency_key.claim(self.database)
                yield
        finally:
            self.database = outer

    def save_for_replay(self, saved: object = None) -> None:
        """Within `write_once`, store what the operation's replay will be given."""
        if self.idempotency_key is not None:
            self.idempotency_key.save(self.database, saved)
