"""A streaming replica, which serves a search whenever it has replayed all that the primary has acknowledged.

It only finds entry numbers. The texts come from the primary, which also takes over whenever the replica fails.
"""

import logging
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from reticent.core.background import Background
from reticent.db.database import Connection, Database, Row, run
from reticent.db.pool import Pool
from reticent.errors import Conflict, DatabaseDown, ReticentError, Unavailable

log = logging.getLogger("reticent")

_RETRY_SECONDS = 10.0


class Position(NamedTuple):
    """The primary's position in its write-ahead log at one moment."""

    started_at: datetime
    # Identifies the cluster, the database and the timeline.
    lineage: str
    flushed: str
    inserted: str
    at: datetime


class Replica:
    def __init__(self, primary: Database, standby: Pool, background: Background) -> None:
        self._primary = primary
        self._standby = standby
        self._background = background
        self._failed_at: float | None = None

    def position(self) -> Position | None:
        """Return what the replica must have replayed to serve a call that starts now. None while it is suspended."""
        if (failed_at := self._failed_at) is not None:
            if time.monotonic() - failed_at >= _RETRY_SECONDS:
                # In the background, so that no call waits for a server that may not answer.
                self._background.start("replica", self._check_health)
            return None
        try:
            return self._read_position()
        except DatabaseDown:
            raise
        except Unavailable as error:
            self._suspend(error)
            return None

    def rows(self, position: Position, query: str, /, **arguments: Any) -> list[Row] | None:
        """Run a query that takes a `scope`. Return None if the primary must run it instead."""

        def run_if_caught_up(connection: Connection) -> list[Row] | None:
            if not _is_caught_up(connection, position, arguments["scope"]):
                return None
            return run(connection, query, **arguments)

        try:
            # One transaction, because a pooler or a load balancer may send the next one to another replica.
            return self._standby.transact_once(run_if_caught_up)
        except (Unavailable, Conflict) as error:
            self._suspend(error)
        except ReticentError:
            pass  # Only the primary may refuse a call.
        return None

    def close(self) -> None:
        self._standby.close()

    def _read_position(self) -> Position:
        return Position(*self._primary.rows("primary_position")[0])

    def _check_health(self) -> None:
        try:
            position = self._read_position()
            self._standby.transact_once(lambda connection: _replay_status(connection, position))
        except ReticentError:
            self._failed_at = time.monotonic()
        else:
            self._failed_at = None
            log.info("Recall uses the replica again.")

    def _suspend(self, error: ReticentError) -> None:
        if self._failed_at is None:
            cause = str(error).replace("RETICENT_DATABASE_URL", "RETICENT_REPLICA_URL")
            log.warning("Recall goes without the replica (RETICENT_REPLICA_URL) until it works. %s", cause)
        self._failed_at = time.monotonic()


@dataclass
class ReadRouter:
    """Sends one search's queries to the replica. After one falls back to the primary, so do all the later ones."""

    primary: Database
    replica: Replica | None
    position: Position | None

    def row(self, query: str, /, **arguments: object) -> Row:
        if self.replica is not None and self.position is not None:
            if (rows := self.replica.rows(self.position, query, **arguments)) is not None:
                return rows[0]
            self.position = None
        return self.primary.rows(query, **arguments)[0]


def _replay_status(connection: Connection, position: Position) -> tuple[bool, bool]:
    """Return whether the replica has replayed what the primary had flushed, and whether all that it had written."""
    is_replica, has_flushed, has_all, *_ = run(connection, "replica_status", **position._asdict())[0]
    if not is_replica:
        raise Unavailable("It is no replica of this database, or has made no restart point since a failover.")
    return has_flushed, has_all


def _is_caught_up(connection: Connection, position: Position, scope: dict[str, Any]) -> bool:
    has_flushed, has_all = _replay_status(connection, position)
    # Vectors are committed without a flush, so the primary may already have those that the replica lacks.
    return has_flushed and (
        has_all or not run(connection, "scope_lacks_vectors", tenant=scope["tenant"], scope=scope)[0][0]
    )
