"""Applies a write once for each Idempotency-Key. The key's record commits in the write's own transaction.

A record holds keyed hashes, ids and numbers, and no text, so a repeat's answer is read again under today's access rule.
"""

import hmac
import json
import uuid
from typing import Any

from reticent.core.credentials import Credential
from reticent.core.operations import Operation, Replay
from reticent.core.validation import adapter
from reticent.db.database import Database, Json
from reticent.errors import Conflict, InvalidInput

_DROPPED_AT_ONCE = 5_000

# The replay of operations that return this type and name none. Features add their own types.
DEFAULT_REPLAYS: dict[Any, Replay] = {
    kind: Replay(lambda call, request, saved: saved, lambda result: result)
    for kind in (None, int, bool, float)
}


class KeyReused(InvalidInput):
    """The key belongs to another request."""


class AlreadyApplied(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "The request with this Idempotency-Key succeeded before, and was not applied again. Its response "
            "cannot be replayed, or what it wrote was deleted or is no longer readable. Read the current state."
        )


class Repeat(Exception):
    """Ends an operation that an earlier attempt has applied. `saved` is empty if that saved nothing."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.saved = saved


def stored_result(kind: Any) -> Replay:
    """Return the replay for a result that holds only ids and numbers."""
    return Replay(lambda call, request, saved: adapter(kind).validate_python(saved), lambda result: result)


def replay_of(operation: Operation[Any]) -> Replay | None:
    return operation.replay or DEFAULT_REPLAYS.get(operation.result_type)


class IdempotencyKey:
    """One attempt at a request. `request` is a hash of its method, path, query, scope headers and body."""

    def __init__(self, credential: Credential, bearer: str, key: str, request: bytes) -> None:
        # A token may be renewed between attempts, so its user stands in for it. An API key salts the hashes, so
        # that a reader of the table cannot confirm a guessed request.
        holder = credential.bound["user"] if credential.id == "token" else bearer
        secret = json.dumps([credential.id, holder, key]).encode()
        self._record = {"tenant": credential.tenant, "digest": hmac.digest(secret, b"key", "sha256")}
        self._request = hmac.digest(secret, request, "sha256")
        self._attempt = str(uuid.uuid4())
        self.is_repeat = False

    @property
    def ref(self) -> str:
        """A message ref that is the same for each attempt."""
        return self._request.hex()[:32]

    def check(self, database: Database) -> None:
        """Raise `Repeat` if the key was used, before the handler does any costly work."""
        for row in database.rows("find_idempotency_key", **self._record):
            self._compare(*row, is_done=True)

    def claim(self, database: Database, *, in_steps: bool = False) -> None:
        """Record the key, after waiting for a concurrent attempt.

        With `in_steps`, an earlier attempt counts as done only if it saved its result.
        """
        attempt, request, results = database.rows(
            "claim_idempotency_key", request=self._request, attempt=self._attempt, **self._record
        )[0]
        self._compare(attempt, request, results, is_done=bool(results) or not in_steps)
        if attempt != self._attempt and self.predates_an_erasure(database):
            # The retry cannot tell what was never stored from what was erased.
            raise Conflict(
                "There has been an erasure since the first request with this Idempotency-Key, and continuing might "
                "store what was erased. If the data may still be stored, send it with a new key."
            )

    def save(self, database: Database, result: object) -> None:
        database.rows("save_idempotent_result", result=Json({"result": result}), **self._record)

    def release(self, database: Database) -> None:
        """Free the key, if this attempt claimed it and stored nothing."""
        database.rows("release_idempotency_key", attempt=self._attempt, **self._record)

    def predates_an_erasure(self, database: Database) -> bool:
        return bool(database.rows("erased_since_idempotency_key", **self._record))

    def _compare(self, attempt: str, request: bytes, results: list[Any], *, is_done: bool) -> None:
        if request != self._request:
            raise KeyReused(
                "This Idempotency-Key was used for another request. Use a new key for each write."
            )
        if attempt != self._attempt and is_done:
            self.is_repeat = True
            # Release 0.1.0 saved lists, from which no answer is rebuilt.
            raise Repeat(results[0] if results and isinstance(results[0], dict) else {})


def drop_expired_keys(database: Database) -> bool:
    """Delete a batch of keys older than 24 hours, and return whether there may be more."""
    return bool(database.value("drop_expired_idempotency_keys", most=_DROPPED_AT_ONCE) == _DROPPED_AT_ONCE)
