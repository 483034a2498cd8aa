"""Debugging's queries. Each runs as the debug role, whose policies keep it within the credential's reach."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from reticent.core.call_record import CallRecord
from reticent.core.paging import Cursors, Page
from reticent.core.principal import Described, Principal
from reticent.core.validation import Input
from reticent.db.database import Database, Row
from reticent.diagnostics.inspection_models import (
    Hidden,
    Inspected,
    InspectedVersion,
    Inspection,
    InspectionQuery,
    Paging,
)
from reticent.diagnostics.statistics_models import AccessQuery, AccessReport, MostRead
from reticent.privacy.audit_models import AccessEntry
from reticent.redaction import Redactor

_MEMORY_CURSORS = Cursors("T", "16s")
_VERSION_CURSORS = Cursors("q")
_LOG_CURSORS = Cursors("q", "T")
_LOG_LABELS = ("area", "subject", "source", "workflow", "feature")


class Obstacle(NamedTuple):
    """A row of the SQL function _debug_why."""

    kind: Any
    clause: str
    detail: str | None
    person: str | None
    pseudonym: str | None
    inherited: bool
    at: datetime | None


@dataclass(frozen=True)
class Inspector:
    """One debug call. `asker` is the credential's own scope, and `access` is told whose text was shown."""

    database: Database
    principal: Principal
    redactor: Redactor
    access: CallRecord

    @property
    def may_read(self) -> bool:
        return "read" in self.principal.credential.rights

    def rows(self, query: str, choice: Input | None = None, /, **arguments: object) -> list[Row]:
        caller = {**self.principal.described("*"), "may_read": self.may_read}
        return self.database.rows(query, caller=caller, choice=dict(choice or ()), **arguments)

    def page(self, query: InspectionQuery) -> Page[Inspected]:
        before, id = (None, None) if query.cursor is None else _MEMORY_CURSORS.read(query.cursor)
        rows = self.rows("debug_list", query, before=before, id=id and UUID(bytes=id))
        items = [self._inspected(row) for row in rows[: query.limit]]
        if len(rows) <= query.limit:
            return Page(items, None)
        return Page(items, _MEMORY_CURSORS.made(rows[query.limit - 1][0], UUID(items[-1].id).bytes))

    def inspection(self, id: str, paging: Paging) -> Inspection:
        [before] = [None] if paging.cursor is None else _VERSION_CURSORS.read(paging.cursor)
        memory = self._inspected(self.rows("debug_memory", id=id)[0])
        self.access.memory_ids = [id]
        rows = self.rows("debug_versions", id=id, before=before, limit=paging.limit)
        versions = [InspectedVersion(*row[3:], **self._words(*row[1:3])) for row in rows[: paging.limit]]
        following = _VERSION_CURSORS.made(rows[paging.limit - 1][0]) if len(rows) > paging.limit else None
        return Inspection(memory, Page(versions, following))

    def access_report(self, query: AccessQuery) -> AccessReport:
        number, before = (None, None) if query.cursor is None else _LOG_CURSORS.read(query.cursor)
        rows = self.rows("debug_log", query, before=before, number=number)
        operations, failures, reads, uses, most_read = self.rows("debug_log_totals", query)[0]
        return AccessReport(
            sum(operations.values()),
            operations,
            failures,
            reads,
            uses,
            [MostRead(**one) for one in most_read],
            [self._entry(AccessEntry(*row[1:])) for row in rows[: query.limit]],
            _LOG_CURSORS.made(*rows[query.limit - 1][:2]) if len(rows) > query.limit else None,
        )

    def obstacles(
        self, id: str, scope: Described, view: dict[str, Any], tests: dict[str, Any]
    ) -> tuple[bool, list[Obstacle]]:
        """Return whether the caller may read the memory, and what keeps it from the scope."""
        first, *rest = self.rows("debug_why", scope=scope, id=id, view=view, tests=tests)
        return first[1] == "true", [Obstacle(*row) for row in rest]

    def redacted(self, text: str | None) -> str | None:
        return text and self.redactor.text(text)

    def _inspected(self, row: Row) -> Inspected:
        _, owner, is_open, words, *fields = row
        fields[2] = self.redacted(fields[2])
        memory = Inspected(*fields, **self._words(is_open, words))
        if is_open:
            self.access.memory_ids.append(memory.id)
        if owner is not None:
            self.access.owners.add(owner)
        return memory

    def _words(self, is_open: bool, words: dict[str, Any]) -> dict[str, Any]:
        details = {
            name: self.redactor.value(one) if is_open else Hidden(**one) for name, one in words.items()
        }
        return {"text": details.pop("text"), "details": details}

    def _entry(self, entry: AccessEntry) -> AccessEntry:
        labels: dict[str, Any] = {name: self.redacted(getattr(entry, name)) for name in _LOG_LABELS}
        return replace(entry, **labels)
