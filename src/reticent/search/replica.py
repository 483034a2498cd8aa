"""A streaming replica, which does a recall's searching whenever it has all that the primary has acknowledged.

It only suggests entries. The primary reads what is said, and takes over whatever the replica cannot do.
"""

import logging
import time
from collections.abc import Callable, Hashable
from datetime import datetime
from typing import NamedTuple, TypeVar

import psycopg

from reticent.core.principal import Described
from reticent.db import failures
from reticent.db.database import Connection, Row, run
from reticent.db.pool import Pool
from reticent.errors import Conflict, DatabaseDown, ReticentError, Unavailable

log = logging.getLogger("reticent")

T = TypeVar("T")

_REST_SECONDS = 10.0


class Position(NamedTuple):
    """Where the primary stood at one moment."""

    started_at: datetime
    # The cluster, the database and the timeline.
    lineage: str
    flushed: str
    inserted: str
    at: datetime


class Replica:
    """`later` runs a chore in the background, unless one with the same key is under way."""

    def __init__(
        self, primary: Pool, standby: Pool, later: Callable[[Hashable, Callable[[], object]], object]
    ) -> None:
        self._primary = primary
        self._standby = standby
        self._later = later
        self._failed_at: float | None = None

    def position(self) -> Position | None:
        """Return what the replica must have replayed to serve a call that starts now. None while it rests."""
        if (failed_at := self._failed_at) is not None:
            if time.monotonic() - failed_at >= _REST_SECONDS:
                # Not in the call, which would wait for a server that may not answer.
                self._later("replica", self._try_again)
            return None
        try:
            return self._read_position()
        except DatabaseDown:
            raise
        except Unavailable as error:
            self._rest(error)
            return None

    def rows(
        self, position: Position, query: str, /, scope: Described, **arguments: object
    ) -> list[Row] | None:
        """Return None if the primary must answer instead."""

        def if_caught_up(connection: Connection) -> list[Row] | None:
            if not _can_serve(connection, position, scope):
                return None
            return run(connection, query, scope=scope, **arguments)

        try:
            return self._on_standby(if_caught_up)
        except (Unavailable, Conflict) as error:
            self._rest(error)
        except ReticentError:
            pass  # A refusal is the primary's to give.
        return None

    def close(self) -> None:
        self._standby.close()

    def _read_position(self) -> Position:
        return Position(*self._primary.rows("primary_position")[0])

    def _on_standby(self, work: Callable[[Connection], T]) -> T:
        def once(connection: Connection) -> T:
            try:
                # One transaction, since a pooler or a balancer may give the next to another replica.
                with connection.transaction():
                    return work(connection)
            except psycopg.Error as error:
                # Here, or a query that replay cancelled would be tried again as if it had lost a deadlock.
                raise failures.translated(error) from None

        return self._standby.attempt(once)

    def _try_again(self) -> None:
        try:
            position = self._read_position()
            self._on_standby(lambda connection: _standing(connection, position))
        except ReticentError:
            self._failed_at = time.monotonic()
        else:
            self._failed_at = None
            log.info("Recall uses the replica again.")

    def _rest(self, error: ReticentError) -> None:
        if self._failed_at is None:
            cause = str(error).replace("RETICENT_DATABASE_URL", "RETICENT_REPLICA_URL")
            log.warning("Recall goes without the replica (RETICENT_REPLICA_URL) until it works. %s", cause)
        self._failed_at = time.monotonic()


def _standing(connection: Connection, position: Position) -> tuple[bool, bool]:
    """Say whether the replica has replayed what the primary had flushed, and all that it had written."""
    follows, has_flushed, has_all, *_ = run(connection, "replica_standing", **position._asdict())[0]
    if not follows:
        raise Unavailable("It is no replica of this database, or has made no restart point since a failover.")
    return has_flushed, has_all


def _can_serve(connection: Connection, position: Position, scope: Described) -> bool:
    has_flushed, has_all = _standing(connection, position)
    # Vectors are committed without a flush, so those that the replica lacks may be on the primary already.
    return has_flushed and (
        has_all or not run(connection, "scope_lacks_vectors", tenant=scope["tenant"], scope=scope)[0][0]
    )
