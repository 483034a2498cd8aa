"""Writing and reading the access log."""

import logging
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from reticent.db.cursors import Cursors
from reticent.db.database import Database
from reticent.model.access import Access, AccessEntry, LogQuery, Period, Reading
from reticent.model.errors import ReticentError
from reticent.model.memory import Page
from reticent.model.scope import LABELS, Asker

log = logging.getLogger("reticent")

_MOST_WAITING = 10_000
_AT_ONCE = 20
_CURSORS = Cursors("q", "T")


class AccessLog:
    def __init__(self, database: Database, on_erasure: Callable[[], object]) -> None:
        self._on_erasure = on_erasure
        self._erasures: dict[str, int] = {}
        # The database's time at each tenant's latest row.
        self.written_at: dict[str, datetime] = {}
        self._database = database
        self._waiting: deque[tuple[dict[str, Any], dict[str, Any]]] = deque()

    def write(self, asker: Asker, access: Access) -> str | None:
        """Return the user's pseudonym."""
        pseudonym = self._insert(asker.described(), facts_of(asker, access))
        self.catch_up(_AT_ONCE)
        return pseudonym

    def postpone(self, asker: Asker, access: Access) -> None:
        """Keep a row that cannot be written now, for when the database is back."""
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append((asker.described(), {**facts_of(asker, access), "at": datetime.now(UTC)}))
        else:
            log.error("A row of the access log is lost: %s already wait for the database.", _MOST_WAITING)

    def catch_up(self, most: int = _MOST_WAITING) -> None:
        for _ in range(min(most, len(self._waiting))):
            try:
                row = self._waiting.popleft()
                self._insert(*row)
            except IndexError:
                return  # Another thread took the last.
            except ReticentError:
                self._waiting.append(row)
                return

    def close(self) -> None:
        self.catch_up()
        if lost := len(self._waiting):
            self._waiting.clear()
            log.error("The store is closed, and the access log loses the rows that still waited: %s.", lost)

    def look_for_erasures(self) -> None:
        """Each call hears of other processes' erasures as it is logged. An idle process must ask."""
        for tenant, erasures in self._database.rows("erasure_counts", tenants=list(self._erasures)):
            self._notice(tenant, erasures)

    def _insert(self, scope: dict[str, Any], facts: dict[str, Any]) -> str | None:
        tenant = scope["tenant"]
        row = self._database.rows("log", scope=scope, facts=facts, tenant=tenant)[0]
        pseudonym: str | None = row[0]
        self.written_at[tenant] = row[2]
        self._notice(tenant, row[1] or 0)
        return pseudonym

    def _notice(self, tenant: str, erasures: int) -> None:
        # The count falls if a failover loses an erasure.
        if self._erasures.setdefault(tenant, erasures) != erasures:
            self._erasures[tenant] = erasures
            self._on_erasure()


def facts_of(asker: Asker, access: Access) -> dict[str, Any]:
    labels = {name: getattr(asker.fields, name) for name in LABELS}
    facts = {**vars(access), **labels, "credential": asker.credential.id, "stages": None}
    return {name: value for name, value in facts.items() if value is not None}


def page(database: Database, tenant: str, query: LogQuery) -> Page[AccessEntry]:
    number, before = (0, None) if query.cursor is None else _CURSORS.read(query.cursor)
    rows = database.rows("log_page", tenant=tenant, number=number, before=before, **dict(query))
    following = _CURSORS.made(*rows[query.limit - 1][:2]) if len(rows) > query.limit else None
    return Page([AccessEntry(*row[1:]) for row in rows[: query.limit]], following)


def identify(database: Database, tenant: str, pseudonym: str) -> str | None:
    return next((id for (id,) in database.rows("identify", tenant=tenant, pseudonym=pseudonym)), None)


def readings(database: Database, asker: Asker, id: str | None, period: Period) -> list[Reading]:
    return [
        Reading(*row) for row in database.rows("readings", scope=asker.described(), id=id, **dict(period))
    ]
