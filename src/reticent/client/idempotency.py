"""A store whose writes are applied once for an idempotency key. None of it is part of the public library."""

import hmac
import json

from reticent.client import views
from reticent.client.store import Reticent
from reticent.db import idempotency
from reticent.db.database import Connection
from reticent.db.idempotency import AlreadyApplied, KeyReused

__all__ = ["AlreadyApplied", "KeyReused", "Once", "keep_marks_tidy"]

_TIDY_SECONDS = 600


class Once:
    """`request` is a hash of all that was asked. Without `can_replay`, a repeat is refused as AlreadyApplied.

    Work `in_steps` takes many transactions, and is run again until one attempt calls `finish`.
    """

    def __init__(
        self, store: Reticent, bearer: str, key: str, request: bytes, *, can_replay: bool, in_steps: bool
    ) -> None:
        self._store, self._database = store, store._runtime.database
        credential = store._caller.credential
        # A token is renewed, and stays its user's. With a key's secret in the hashes, no one can test a guess at them.
        holder = credential.bound["user"] if credential.id == "token" else bearer
        secret = json.dumps([credential.id, holder, key]).encode()
        digest, request = (hmac.digest(secret, part, "sha256") for part in (b"key", request))
        self._claim = idempotency.Claim(
            credential.tenant, digest, request, can_replay=can_replay, in_steps=in_steps
        )

    @property
    def is_repeat(self) -> bool:
        return self._claim.earlier is not None

    def look(self) -> None:
        """Learn early of a repeat, so that no work is spent on it."""
        self._claim.look(self._database)

    def store(self) -> Reticent:
        return views.seeing(self._store, idempotency.Marking(self._database, self._claim))

    def wrote_new_document(self) -> bool:
        """Say whether the earlier attempt's document replaced no other."""
        return bool(self._database.value("wrote_new_document", **self._claim.key))

    def finish(self, counts: list[int]) -> list[int]:
        """End work in steps, and return the counts of the attempt that ended first."""

        def work(connection: Connection) -> list[int]:
            self._claim.mark(connection)
            if self._claim.earlier is not None:
                return list(self._claim.earlier[0])
            self._claim.keep(connection, counts)
            return counts

        return self._database.transact(work)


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
