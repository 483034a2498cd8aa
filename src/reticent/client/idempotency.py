"""A store whose writes are applied once for an idempotency key. None of it is part of the public library."""

import hmac
import json
from dataclasses import replace

from reticent.client.runtime import Runtime
from reticent.client.store import Reticent
from reticent.db import idempotency
from reticent.db.database import Connection
from reticent.db.idempotency import AlreadyApplied, KeyReused

__all__ = ["AlreadyApplied", "KeyReused", "Once", "keep_marks_tidy"]

_TIDY_SECONDS = 600


class _Marked(Runtime):
    def __init__(self, runtime: Runtime, claim: idempotency.Claim) -> None:
        marking = idempotency.Marking(runtime.database, claim)
        # A job that the request starts is no part of its write.
        vars(self).update(vars(runtime), _database=marking, start_job=runtime.start_job)


class Once:
    """`request` is a hash of all that was asked. Without `can_replay`, a repeat is refused as AlreadyApplied."""

    def __init__(self, store: Reticent, bearer: str, key: str, request: bytes, *, can_replay: bool) -> None:
        self._caller = caller = store._caller
        credential = caller.credential
        # A token is renewed, and stays its user's. With a key's secret in the hashes, no one can test a guess at them.
        holder = credential.bound["user"] if credential.id == "token" else bearer
        secret = json.dumps([credential.id, holder, key]).encode()
        digest, request = (hmac.digest(secret, part, "sha256") for part in (b"key", request))
        self._claim = idempotency.Claim(credential.tenant, digest, request, can_replay=can_replay)

    @property
    def is_repeat(self) -> bool:
        return self._claim.earlier is not None

    def look(self) -> None:
        """Learn early of a repeat, so that no work is spent on it."""
        self._claim.look(self._caller.runtime.database)

    def store(self) -> Reticent:
        runtime = _Marked(self._caller.runtime, self._claim)
        return Reticent._on(replace(self._caller, runtime=runtime), is_view=True)

    def finish(self, counts: list[int]) -> list[int]:
        """Mark work of many transactions, which is safe to run again until it ends. Return the first end's counts."""

        def work(connection: Connection) -> list[int]:
            self._claim.mark(connection)
            if self._claim.earlier is not None:
                return list(self._claim.earlier[0])
            self._claim.keep(connection, counts)
            return counts

        return self._caller.runtime.database.transact(work)


def keep_marks_tidy(store: Reticent) -> None:
    """Drop marks past their 24 hours in the background, until the store is closed."""
    runtime = store._runtime

    def tidy() -> None:
        while idempotency.drop_old_marks(runtime.database) and not runtime.stopping.is_set():
            pass

    def repeat() -> None:
        runtime.background.start("tidy marks", tidy)
        while not runtime.stopping.wait(_TIDY_SECONDS):
            runtime.background.start("tidy marks", tidy)

    runtime.background.start("marks", repeat)
