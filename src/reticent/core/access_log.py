"""Writes the access log. Rows that cannot be written during an outage wait in memory."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from reticent.core import stages
from reticent.core.call_record import CallRecord
from reticent.core.prices import PriceTable
from reticent.core.principal import LABELS, Principal
from reticent.core.validation import without_nulls
from reticent.db.database import Database
from reticent.errors import DatabaseDown, ReticentError, public_name

log = logging.getLogger("reticent")

_MAX_PENDING = 10_000
_FLUSH_BATCH = 20


class AccessLog:
    """Each write also reads the tenant's count of erasures. If that has changed, `on_erasure` is called."""

    def __init__(self, database: Database, prices: PriceTable, on_erasure: Callable[[], object]) -> None:
        self._database = database
        self._prices = prices
        self._on_erasure = on_erasure
        self._erasures: dict[str, int] = {}
        self._pending: deque[tuple[dict[str, Any], dict[str, Any]]] = deque()

    def write(self, principal: Principal, record: CallRecord, failure: BaseException | None) -> None:
        """If a call that returns memories cannot be logged, raise. Other calls' rows are written later."""
        if record.spending:
            record.total_costs(self._prices.of(principal.tenant))
        _note_failure(record, failure)
        if record.is_written:
            return
        if record.is_offline or isinstance(failure, DatabaseDown):
            self._postpone(principal, record)
            return
        try:
            record.pseudonym, record.logged_at = self._insert(principal.to_sql(), log_row(principal, record))
        except ReticentError as error:
            # A write has already committed, so it must not be reported as failed. Only reads fail here.
            must_fail = failure is None and record.returns_memories
            _note_failure(record, error if must_fail else None)
            self._postpone(principal, record)
            if must_fail:
                raise
            log.warning("A row of the access log waits to be written. %s", error)
        else:
            self.flush(_FLUSH_BATCH)

    @contextmanager
    def background_work(self, principal: Principal, operation: str) -> Iterator[CallRecord]:
        """Record background work. It is logged only if it calls a paid model or writes a memory."""
        record = CallRecord(operation, "job")
        token = stages.current.set(record)
        try:
            yield record
        except Exception as error:
            record.outcome = public_name(error)
            raise
        finally:
            stages.current.reset(token)
            if record.spending or record.memory_ids:
                record.total_costs(self._prices.of(principal.tenant))
                self._postpone(principal, record)
                self.flush()

    def flush(self, most: int = _MAX_PENDING) -> None:
        """Write the pending rows, and stop at the first failure."""
        for _ in range(min(most, len(self._pending))):
            try:
                row = self._pending.popleft()
                self._insert(*row)
            except IndexError:
                return  # Another thread took the last.
            except ReticentError:
                self._pending.append(row)
                return

    def close(self) -> None:
        self.flush()
        if lost := len(self._pending):
            self._pending.clear()
            log.error(
                "The store was closed before pending access-log rows could be written. Rows lost: %s.", lost
            )

    def check_for_erasures(self) -> None:
        """Poll the counts of erasures. An idle process writes no log rows, so it would not see them change."""
        for tenant, erasures in self._database.rows("erasure_counts", tenants=list(self._erasures)):
            self._compare_erasures(tenant, erasures)

    def _postpone(self, principal: Principal, record: CallRecord) -> None:
        if len(self._pending) < _MAX_PENDING:
            self._pending.append(
                (principal.to_sql(), {**log_row(principal, record), "at": datetime.now(UTC)})
            )
        else:
            log.error("A row of the access log is lost: %s already wait for the database.", _MAX_PENDING)

    def _insert(self, scope: dict[str, Any], row: dict[str, Any]) -> tuple[str | None, datetime]:
        """Return the user's pseudonym, and the database's time."""
        pseudonym, erasures, at, *_ = self._database.rows(
            "log", scope=scope, facts=row, tenant=scope["tenant"]
        )[0]
        self._compare_erasures(scope["tenant"], erasures or 0)
        return pseudonym, at

    def _compare_erasures(self, tenant: str, erasures: int) -> None:
        # The count falls if a failover loses an erasure.
        if self._erasures.setdefault(tenant, erasures) != erasures:
            self._erasures[tenant] = erasures
            self._on_erasure()


def log_row(principal: Principal, record: CallRecord) -> dict[str, Any]:
    labels = {name: getattr(principal.fields, name) for name in LABELS}
    row = {**vars(record), **labels, "credential": principal.credential.id, "stages": None}
    return without_nulls(row)


def is_logged(error: BaseException) -> bool:
    return "is_logged" in vars(error)


def _note_failure(record: CallRecord, failure: BaseException | None) -> None:
    if failure is not None:
        record.outcome = public_name(failure)
        vars(failure)["is_logged"] = True
