"""Notes or messages, one to a row, in CSV, Excel, JSON Lines or a JSON list."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal
from unicodedata import normalize

from reticent.core.fields import MessageRole
from reticent.errors import InvalidInput, ReticentError
from reticent.files.source import Source
from reticent.imports.models import DateOrder, ImportRequest
from reticent.imports.readers import entries
from reticent.imports.readers.columns import Columns
from reticent.imports.readers.date_order import DateOrderFinder
from reticent.imports.readers.entries import labels, text_of, unpacked
from reticent.imports.readers.records import MessageRecord, NoteRecord, Record, Skipped
from reticent.imports.readers.sorting import in_order
from reticent.imports.readers.timestamps import read_moment

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".jsonl", ".ndjson")
_SHARED = ("text", "at", "time", "metadata")
_OF_MESSAGES = (*_SHARED, "speaker", "role", "session", "conversation", "id")
_OF_NOTES = (*_SHARED, "type", "tags", "key", "source", "confidence", "valid_until", "expires_at")
_TIMES = ("at", "time", "valid_until", "expires_at")
_ROLES: dict[str, MessageRole] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}


@dataclass(frozen=True, slots=True)
class _Row:
    place: str
    fields: dict[str, Any]
    metadata: dict[str, Any]
    # For a message that names no conversation. A note has none.
    conversation: str | None


def recognises(source: Source) -> bool:
    """A table whose names are unusual counts too, so that reading it can say which flag is needed."""
    if source.suffix in _SUFFIXES:
        return True
    with suppress(ReticentError):
        columns = Columns({})
        names = entries.first_names(source, columns.is_text)
        return any(map(columns.is_text, names)) or (bool(names) and format_of(source) != "csv")
    return False


def format_of(source: Source) -> Literal["csv", "excel", "jsonl"]:
    return entries.container(source)


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    """Notes come as in the file. Messages come by conversation and time, since a table may be sorted any way."""
    columns = Columns(options.columns)
    names = _names(source, columns)
    order = options.date_order or _date_order(_rows(source, columns, names))
    records = in_order(_keyed(_record(row, options.timezone, order) for row in _rows(source, columns, names)))
    yield from _numbered(records)


def _numbered(records: Iterator[Record]) -> Iterator[Record]:
    """Tell equal messages apart. Those with a time are neighbours by now, so their counts need not be kept."""
    timed: Counter[str] = Counter()
    untimed: Counter[str] = Counter()
    conversation, at = None, None
    for record in records:
        if not isinstance(record, MessageRecord):
            yield record
            continue
        if record.conversation != conversation:
            untimed.clear()
        if record.conversation != conversation or record.at not in (None, at):
            timed.clear()
            conversation, at = record.conversation, record.at
        copies = timed if record.at else untimed
        copies[record.identity] += 1
        yield replace(record, identity=f"{record.identity}:{copies[record.identity]}")


def _names(source: Source, columns: Columns) -> list[str]:
    names: dict[str, None] = {}
    for sheet in entries.sheets(source, columns.is_text):
        names.update(dict.fromkeys(sheet.columns or (name for _, entry in sheet.entries for name in entry)))
    if not names:
        raise InvalidInput("It is empty. Export it again.")
    columns.check(list(names))
    return list(names)


def _rows(source: Source, columns: Columns, names: list[str]) -> Iterator[_Row]:
    unnamed = 0
    for sheet in entries.sheets(source, columns.is_text):
        matched = columns.match(sheet.columns or names)
        conversation = None
        if "text" in matched and ("speaker" in matched or "role" in matched):
            # The first sheet's name is left out, so that its CSV gives the same messages.
            conversation, unnamed = sheet.name if unnamed else "messages", unnamed + 1
        wanted = _OF_MESSAGES if conversation else _OF_NOTES
        # Objects may each spell a name their own way, but a table's second choice is another column.
        choices = {
            field: matched[field][: 1 if sheet.columns else None] for field in wanted if field in matched
        }
        for place, entry in sheet.entries:
            if not entry:
                continue
            rest = {name: text_of(cell) for name, cell in entry.items()} if sheet.columns else entry
            fields = {}
            for field, candidates in choices.items():
                if (name := next((name for name in candidates if name in rest), None)) is not None:
                    fields[field] = rest.pop(name)
            if (given := unpacked(fields.get("metadata"))) is not None:
                mergeable = isinstance(given, dict) and not given.keys() & rest.keys()
                rest |= given if mergeable else {"metadata": given}
            yield _Row(place, fields, rest, conversation)


def _date_order(rows: Iterator[_Row]) -> DateOrder:
    finder = DateOrderFinder()
    for row in rows:
        for field in _TIMES if "text" in row.fields else ():
            value = text_of(row.fields.get(field))
            # Beside a date, 10.30.15 is a time of day.
            if field != "time" or len(value) > len("10.30.15"):
                finder.see(value, row.place)
    return finder.order()


def _record(row: _Row, zone: str, order: DateOrder) -> Record:
    if not (text := text_of(row.fields.get("text"))).strip():
        return Skipped("no text")

    def moment(field: str, clock: Any = None) -> datetime | None:
        if (value := row.fields.get(field)) is None:
            return None
        fix = f", or give --column {field}=COLUMN ({field}=- for none)"
        return read_moment(value, row.place, zone, order, clock=clock, fix=fix)

    at = moment("at", row.fields.get("time")) or moment("time")
    if row.conversation:
        return _said(row, row.conversation, text, at)
    fields: dict[str, Any] = {
        **{field: text_of(row.fields.get(field)) for field in ("type", "key", "source")},
        **{field: moment(field) for field in ("valid_until", "expires_at")},
        "tags": labels(row.fields.get("tags")),
        "metadata": row.metadata,
    }
    fields = {field: value for field, value in fields.items() if value}
    if "confidence" in row.fields:
        fields["confidence"] = _confidence(text_of(row.fields["confidence"]), row.place)
    return NoteRecord(row.place, text, at, fields)


def _said(row: _Row, unnamed: str, text: str, at: datetime | None) -> MessageRecord | Skipped:
    speaker, written_role, session, conversation, id = (
        text_of(row.fields.get(field)).strip()
        for field in ("speaker", "role", "session", "conversation", "id")
    )
    role = _ROLES.get(written_role.casefold())
    if role == "system":
        return Skipped("system")
    kept = {"id": id, "role": "" if role else written_role, "conversation": conversation if session else ""}
    name = "/".join(filter(None, (conversation, session))) or unnamed
    # The text counts: every file numbers its rows from 1, so an id and a day may be another message's too.
    marks = [name, id, at.isoformat() if at else None, speaker, role, text]
    return MessageRecord(
        row.place,
        name,
        hashlib.sha256(json.dumps([mark and normalize("NFC", mark) for mark in marks]).encode()).hexdigest()[
            :32
        ],
        text,
        at,
        speaker=speaker or None,
        role=role or "user",
        is_session=bool(session),
        metadata={field: value for field, value in kept.items() if value} | row.metadata,
    )


def _keyed(records: Iterator[Record]) -> Iterator[tuple[tuple[str, float], Record]]:
    # A message without a time stays behind the row above it.
    when = float("-inf")
    for record in records:
        if isinstance(record, MessageRecord):
            when = record.at.timestamp() if record.at else when
            yield (record.conversation, when), record
        else:
            yield ("", 0), record


def _confidence(written: str, place: str) -> float:
    with suppress(ValueError):
        number = float(written.removesuffix("%").replace(",", ".")) / (100 if written.endswith("%") else 1)
        if 0 <= number <= 1:
            return number
    raise InvalidInput(
        f"The confidence {written[:60]!r} at {place} is not from 0 to 1. "
        "Correct it, or keep the column as metadata with --column confidence=-."
    )
