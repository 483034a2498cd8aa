"""Applying a write once: a key's mark commits in the transaction of the write, or neither does.

A repeat runs the same code as the first attempt. Each statement that would write is answered from the mark instead.
So each query that writes for a request must be in one of three lists here, and a test checks that it is.
"""

import uuid
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast

import psycopg
from psycopg.types.json import Jsonb

from reticent.db import queries
from reticent.db.database import Connection, Database, Row, run
from reticent.db.views import View
from reticent.model.errors import Conflict, InvalidInput

T = TypeVar("T")

_DROPPED_AT_ONCE = 5_000


class _Reading(NamedTuple):
    """The query that stands in for a write, and which columns of the write it needs. None of them holds text."""

    query: str
    columns: tuple[int, ...] = ()


_READ_AGAIN = {
    "write": _Reading("written_again", (0,)),
    "revise": _Reading("changed_again", (0,)),
    "revert": _Reading("changed_again", (0,)),
    "rate": _Reading("rated_again"),
    "crew_write": _Reading("crew_written_again", (2, 0)),
    "crew_clear": _Reading("cleared_again", (0, 1, 2)),
    "write_document": _Reading("document_again", (0, 1, 2)),
    "set_document_forgotten": _Reading("value_again", (0,)),
    "withdraw_document": _Reading("value_again", (0,)),
    "forget": _Reading("value_again", (0,)),
    "narrow_import": _Reading("import_changed_again", (0,)),
    "set_import_forgotten": _Reading("import_changed_again", (0,)),
    "set_session_ttl": _Reading("value_again", (0,)),
    "merge_branch": _Reading("value_again", (0,)),
    "set_link": _Reading("link_again"),
    "create_branch": _Reading("branch_again"),
    "request_erasure": _Reading("erasure_again", (0,)),
    "decide_erasure": _Reading("erasure_again", (0,)),
    "execute_erasure": _Reading("erasure_again", (0,)),
    "erase_mentions": _Reading("erasure_again", (0,)),
    "restore_erasure": _Reading("erasure_again", (0,)),
    "place_hold": _Reading("hold_again", (0,)),
    **dict.fromkeys(("set_forgotten", "drop_branch", "remove_price"), _Reading("value_again")),
}
# These set what the request says. A repeat runs them for the answer, and rolls them back.
_REHEARSED = {
    *(f"{verb}_{kind}" for verb in ("make", "put") for kind in ("user", "agent", "project", "chat", "tag")),
    *(f"{verb}_{kind}" for verb in ("add_to", "remove_from") for kind in ("project", "chat")),
    *("set_aliases", "restrict_tag", "apply_retention", "add_template", "pin", "unpin"),
    *("put_price", "set_redacted_kinds", "change_key", "revoke_key"),
}
# Their answers hold a secret, or tell of what is no longer there.
_TOLD_ONCE = {
    *("create_key", "create_login", "add_export", "release_hold", "merge_users", "move_memories", "judge"),
    *("match_import", "revise_imported", "add_to_import"),
    *("import_memories", "import_ties", "screen_import"),
}


class KeyReused(InvalidInput):
    """The key is marked for another request."""


class AlreadyApplied(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "The request with this Idempotency-Key succeeded before, and was not applied again. Its answer cannot "
            "be given twice, or what it wrote is gone or closed to this scope. Read to see how things stand."
        )


class Claim:
    """One attempt at a request. Once the mark turns out to be another attempt's, `earlier` has that one's results."""

    def __init__(
        self, tenant: str, digest: bytes, request: bytes, *, can_replay: bool, in_steps: bool
    ) -> None:
        self.in_steps = in_steps
        self._is_retry = False
        self.key = {"tenant": tenant, "digest": digest}
        self.earlier: list[Any] | None = None
        self._request = request
        self._attempt = str(uuid.uuid4())
        self._can_replay = can_replay

    def look(self, database: Database) -> None:
        for row in database.rows("find_mark", **self.key):
            self._meet(*row)

    def mark(self, connection: Connection) -> None:
        if self.earlier is None:
            self._meet(
                *run(connection, "mark_key", request=self._request, attempt=self._attempt, **self.key)[0]
            )

    def step(self, connection: Connection) -> None:
        """Mark one of many transactions. A retry cannot tell what was never stored from what was erased."""
        self.mark(connection)
        if self._is_retry:
            # So that an erasure is either over, or sees this step.
            run(connection, "lock_tenant", tenant=self.key["tenant"], alone=False)
            if run(connection, "erased_since_mark", **self.key):
                raise Conflict(
                    "There has been an erasure since the import with this Idempotency-Key began, and to go on might "
                    "store what was erased. If the file may still be stored, send it with a new key."
                )

    def keep(self, connection: Connection, numbers: object) -> None:
        run(connection, "keep_result", kept=Jsonb(numbers), **self.key)

    def _meet(self, attempt: str, request: bytes, results: list[Any]) -> None:
        self._is_retry = attempt != self._attempt
        if request != self._request:
            raise KeyReused(
                "This Idempotency-Key was used for another request. Use a new key for each write."
            )
        # Work in steps keeps a result only at its end, which any attempt may reach first.
        if results if self.in_steps else self._is_retry:
            self.earlier = results
            if not self._can_replay:
                raise AlreadyApplied


class Marking(View):
    def __init__(self, database: Database, claim: Claim) -> None:
        super().__init__(database)
        self._claim = claim
        self._replayed = 0

    def attempt(self, work: Callable[[Connection], T]) -> T:
        def marked(connection: Connection) -> T:
            marking = _MarkingConnection(connection, self._claim, self._replayed)
            with connection.transaction() as transaction:
                result = work(cast(Connection, marking))
                if marking.has_rehearsed:
                    raise psycopg.Rollback(transaction)
            self._replayed = marking.replayed
            return result

        return self._database.attempt(marked)


class _MarkingConnection:
    def __init__(self, connection: Connection, claim: Claim, replayed: int) -> None:
        self._connection = connection
        self._claim = claim
        self.replayed = replayed
        self.has_rehearsed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def execute(self, statement: bytes, arguments: Any = None, **options: Any) -> psycopg.Cursor[Row]:
        connection, claim = self._connection, self._claim
        if (name := _writes().get(statement)) is None:
            return connection.execute(statement, arguments, **options)
        if claim.in_steps:
            claim.step(connection)
            return connection.execute(statement, arguments, **options)
        claim.mark(connection)
        if claim.earlier is not None:
            return self._again(name, claim.earlier, arguments)
        cursor = connection.execute(statement, arguments, **options)
        if reading := _READ_AGAIN.get(name):
            rows = cursor.fetchall()
            claim.keep(connection, [[row[column] for column in reading.columns] for row in rows])
            if rows:
                cursor.scroll(0, "absolute")
        return cursor

    def _again(self, name: str, earlier: list[Any], arguments: dict[str, Any]) -> psycopg.Cursor[Row]:
        connection = self._connection
        if name in _REHEARSED and not run(connection, "erased_since_mark", **self._claim.key):
            self.has_rehearsed = True
            return connection.execute(queries.named(name), arguments, binary=True)
        if name not in _READ_AGAIN or self.replayed >= len(earlier):
            raise AlreadyApplied
        kept = earlier[self.replayed]
        self.replayed += 1
        statement = queries.named(_READ_AGAIN[name].query)
        cursor = connection.execute(statement, {**arguments, "kept": Jsonb(kept)}, binary=True)
        if cursor.rowcount != len(kept):
            raise AlreadyApplied
        return cursor


@cache
def _writes() -> dict[bytes, str]:
    return {queries.named(name): name for name in (*_READ_AGAIN, *_REHEARSED, *_TOLD_ONCE)}


def drop_old_marks(database: Database) -> bool:
    """Drop some, and say whether there may be more."""
    return bool(database.value("drop_old_marks", most=_DROPPED_AT_ONCE) == _DROPPED_AT_ONCE)
