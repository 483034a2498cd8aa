"""Runs debug queries as the debug role, whose row-level security policies limit them to what the credential covers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from reticent.core.call import Call
from reticent.core.validation import Input
from reticent.db.database import Database, Row
from reticent.diagnostics.inspection_models import Hidden, Inspected, InspectedVersion
from reticent.errors import ReticentError

if TYPE_CHECKING:
    from reticent.redaction import Redactor
    from reticent.redaction.service import Redaction


@dataclass(frozen=True)
class Inspector:
    """One debug call. It redacts the text that it returns, and notes in the call's record whose text that was."""

    call: Call
    redactor: "Redactor"

    @property
    def database(self) -> Database:
        return self.call.database

    @property
    def may_read(self) -> bool:
        return "read" in self.call.credential.rights

    def rows(self, query: str, filters: Input | None = None, /, **arguments: object) -> list[Row]:
        # A request's `chats` belong to the scope under examination, and not to the caller's own.
        caller = {**replace(self.call.principal, chats=None).to_sql("*"), "may_read": self.may_read}
        return self.database.rows(query, caller=caller, filters=dict(filters or ()), **arguments)

    def redact(self, text: str | None) -> str | None:
        return text and self.redactor.text(text)

    def to_memory(self, row: Row) -> Inspected:
        _, owner, is_readable, texts, *fields = row
        fields[2] = self.redact(fields[2])  # The type is free text.
        memory = Inspected(*fields, **self._text_fields(is_readable, texts))
        if is_readable:
            self.call.record.memory_ids.append(memory.id)
        if owner is not None:
            self.call.record.owners.add(owner)
        return memory

    def to_version(self, row: Row) -> InspectedVersion:
        _, is_readable, texts, *fields = row
        return InspectedVersion(*fields, **self._text_fields(is_readable, texts))

    def _text_fields(self, is_readable: bool, texts: dict[str, Any]) -> dict[str, Any]:
        details = {
            name: self.redactor.value(value) if is_readable else Hidden(**value)
            for name, value in texts.items()
        }
        return {"text": details.pop("text"), "details": details}


@contextmanager
def open_inspector(call: Call, redaction: "Redaction", request: Input | None = None) -> Iterator[Inspector]:
    """Refuse a request that filters on an agent or a project outside the credential, and redact the block's errors."""
    call.credential.bind_filters(**{name: getattr(request, name, None) for name in ("agent", "project")})
    redactor = redaction.names.redactor(call.tenant)
    call.record.returns_memories = True
    try:
        yield Inspector(call, redactor)
    except ReticentError as error:
        error.args = (redactor.text(str(error)),)
        raise
