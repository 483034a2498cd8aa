"""A connection whose statements end at their time limit, or when their client has gone.

The client enforces the limit with a cancel request. Unlike `statement_timeout`, that needs no session state and no
round trip, can differ for each call, and also ends the wait for a server that has frozen.
"""

import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self, TypeVar

import psycopg

from reticent.db import adapters, queries, time_limits
from reticent.db.database import Row, run
from reticent.errors import DatabaseDown, Unavailable

T = TypeVar("T")

_CANCEL_SECONDS = 5


class Unanswered(DatabaseDown):
    """The server confirmed neither a statement nor its cancellation."""


class _PoolerPipeline(psycopg.Pipeline):
    """Ends with Sync. psycopg adds a Flush, which has no answer, so PgBouncer would reserve a connection for it."""

    def _fetch_gen(self, *, flush: bool) -> Generator[Any, Any, None]:
        return super()._fetch_gen(flush=False)


class LimitedConnection(psycopg.Connection[Row]):
    timeout = time_limits.DEFAULT_SECONDS
    _is_maintenance = False
    _watches_each_statement = False

    def configure(self, timeout: float, *, is_maintenance: bool) -> Self:
        """Have the server notice if this process dies. It would otherwise finish the statement first."""
        self.timeout, self._is_maintenance = timeout, is_maintenance
        adapters.install(self.adapters)
        # A pooler reports a made-up process id, and keeps neither settings nor prepared statements.
        has_pooler = run(self, "backend")[0][0] != self.info.backend_pid
        # A server on Windows cannot watch its clients.
        with suppress(psycopg.errors.InvalidParameterValue):
            run(self, "watch_client", is_local=has_pooler)
            # Maintenance sends scripts and VACUUM, which a pipeline does not take.
            self._watches_each_statement = has_pooler and not is_maintenance
        if not (has_pooler or is_maintenance):
            self.prepare_threshold = 1
        return self

    def execute(self, *arguments: Any, **options: Any) -> psycopg.Cursor[Row]:
        if not self._watches_each_statement:
            return super().execute(*arguments, **options)
        # A pipeline is one round trip and one transaction, for which the local setting lasts.
        self._pipeline = _PoolerPipeline(self)
        with self.pipeline():
            super().execute(queries.load_query("watch_client"), {"is_local": True})
            return super().execute(*arguments, **options)

    def wait(self, gen: Generator[Any, Any, T], *arguments: Any, **options: Any) -> T:
        return super().wait(self._within_limits(gen), *arguments, **options)

    def _within_limits(self, steps: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        """psycopg resumes `steps` when the socket is ready, and with a false value after each idle 0.1 seconds."""
        began = time.monotonic()
        try:
            wanted = next(steps)
            while (ready := (yield wanted)) or (reason := self._reason_to_stop(began)) is None:
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
        with suppress(psycopg.Error):
            self.cancel_safe(timeout=_CANCEL_SECONDS)
            cancelled_at = time.monotonic()
            try:
                while time.monotonic() - cancelled_at < _CANCEL_SECONDS:
                    wanted = steps.send((yield wanted))
            except psycopg.errors.QueryCanceled:
                raise Unavailable(f"A statement was cancelled and rolled back, because {reason}.") from None
            except StopIteration:
                # No success is reported, since the cancellation may have cut short the wait for a synchronous replica.
                pass
        self.pgconn.finish()
        raise Unanswered(
            f"A statement was given up, because {reason}. If this call was a change, it may or may not have been made."
        )

    def _reason_to_stop(self, began: float) -> str | None:
        limits = time_limits.current.get()
        if self._is_maintenance:
            limits = replace(limits, is_maintenance=True)
        return limits.reason_to_stop(time.monotonic() - began, self.timeout)
