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
from reticent.errors import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import DateOrder, ImportRequest
from reticent.imports.readers import entries
from reticent.imports.readers.columns import Columns
from reticent.imports.readers.date_order import DateOrderFinder
from reticent.imports.readers.entries import labels, parse_structure, text_of
from reticent.imports.readers.nesting import flatten, plain_value, unknown_format
from reticent.imports.readers.records import MessageRecord, NoteRecord, Record, Skipped
from reticent.imports.readers.sorting import external_sort
from reticent.imports.readers.timestamps import read_timestamp
from reticent.memories.drafts import Message
from reticent.memories.sdk_messages import messages_of

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".jsonl", ".ndjson")
_SHARED = ("text", "at", "time", "metadata")
_MESSAGE_FIELDS = (*_SHARED, "speaker", "role", "session", "conversation", "id")
_NOTE_FIELDS = (*_SHARED, "type", "tags", "key", "source", "confidence", "valid_until", "expires_at")
_PLAIN = ("text", "at", "speaker", "role", "session", "conversation", "id")
_TIMES = ("at", "time", "valid_until", "expires_at")
_ROLES: dict[str, MessageRole] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
# Speakers' names that are roles. They match only in lower case, since Ai is also a person's name.
_MODEL_NAMES = ("assistant", "ai", "gpt", "chatgpt", "bot", "model")


@dataclass(frozen=True, slots=True)
class _Row:
    location: str
    fields: dict[str, Any]
    metadata: dict[str, Any]
    # The default conversation of a message. None for a note.
    conversation: str | None
    # A message with content parts or tool calls, as `add_messages` reads it.
    parsed: Message | None = None


def recognises(source: Source) -> bool:
    """A table whose names are unusual counts too, so that reading it can say which option is needed."""
    if source.suffix in _SUFFIXES:
        return True
    with suppress(InvalidInput):
        columns = Columns({})
        names = entries.sample_column_names(source, columns.is_text)
        return any(map(columns.is_text, names)) or (bool(names) and format_of(source) != "csv")
    return False


def format_of(source: Source) -> Literal["csv", "excel", "jsonl"]:
    return entries.container(source)


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    """Notes come as in the file. Messages come by conversation and time, since a table may be sorted any way."""
    columns = Columns(options.columns)
    names = _names(source, columns)
    order = options.date_order or _date_order(_rows(source, columns, names))
    records = external_sort(
        _with_sort_keys(
            _record(part, options.timezone, order)
            for row in _rows(source, columns, names)
            for part in _split(row)
        )
    )
    yield from _number_duplicates(records)


def _number_duplicates(records: Iterator[Record]) -> Iterator[Record]:
    """Give equal messages distinct identities. Sorting has made those with a time adjacent."""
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


def _sheets(source: Source, columns: Columns) -> Iterator[entries.Sheet]:
    for sheet in entries.sheets(source, columns.is_text):
        flat = (row for location, entry in sheet.entries for row in flatten(location, entry, columns))
        yield sheet if sheet.columns is not None else replace(sheet, entries=flat)


def _names(source: Source, columns: Columns) -> list[str]:
    names: dict[str, None] = {}
    for sheet in _sheets(source, columns):
        names.update(dict.fromkeys(sheet.columns or (name for _, entry in sheet.entries for name in entry)))
    if not names:
        raise InvalidInput("It is empty. Export it again.")
    columns.check(list(names))
    return list(names)


def _rows(source: Source, columns: Columns, names: list[str]) -> Iterator[_Row]:
    message_sheets = 0
    for sheet in _sheets(source, columns):
        matched = columns.match(sheet.columns or names)
        conversation = None
        if "text" in matched and ("speaker" in matched or "role" in matched):
            # The first sheet's name is left out, so that its CSV gives the same messages.
            conversation = sheet.name if message_sheets else "messages"
            message_sheets += 1
        field_names = _MESSAGE_FIELDS if conversation else _NOTE_FIELDS
        # Objects may each spell a name their own way, but a table's second choice is another column.
        choices = {
            field: matched[field][: 1 if sheet.columns else None] for field in field_names if field in matched
        }
        for location, entry in sheet.entries:
            if not entry:
                continue
            rest = {name: text_of(cell) for name, cell in entry.items()} if sheet.columns else entry
            fields = {}
            for field, candidates in choices.items():
                if (name := next((name for name in candidates if name in rest), None)) is not None:
                    value = rest.pop(name)
                    fields[field] = plain_value(field, value, location) if field in _PLAIN else value
            if "at" not in fields and (name := columns.other_time(rest, is_message=bool(conversation))):
                fields["at"] = rest.pop(name)
            if (metadata := parse_structure(fields.get("metadata"))) is not None:
                mergeable = isinstance(metadata, dict) and not metadata.keys() & rest.keys()
                rest |= metadata if mergeable else {"metadata": metadata}
            yield _Row(location, fields, rest, conversation)


def _date_order(rows: Iterator[_Row]) -> DateOrder:
    finder = DateOrderFinder()
    for row in rows:
        for field in _TIMES if "text" in row.fields else ():
            value = text_of(row.fields.get(field))
            # Beside a date, 10.30.15 is a time of day.
            if field != "time" or len(value) > len("10.30.15"):
                finder.observe(value, row.location)
    return finder.order()


def _split(row: _Row) -> Iterator[_Row]:
    """Read a list of content parts as text. Tool results among them become rows of their own."""
    content, role = row.fields.get("text"), _ROLES.get(text_of(row.fields.get("role")).casefold())
    tools = {name: row.metadata[name] for name in ("tool_calls", "tool_call_id") if row.metadata.get(name)}
    if not isinstance(content, list) and not (
        role and (isinstance(tools.get("tool_calls"), list) or role == "tool")
    ):
        yield row
        return
    parts = []
    for part in content if isinstance(content, list) else [text_of(content)]:
        if isinstance(part, dict) and isinstance(part.get("text"), str) and not _is_thought(part):
            parts.append(part["text"])
        elif isinstance(part, str) or (role and isinstance(part, dict) and "type" in part):
            parts.append(part)
        else:
            raise unknown_format("text", part, row.location)
    if not tools and all(isinstance(part, str) for part in parts):
        yield replace(row, fields=row.fields | {"text": "\n".join(parts)})
        return
    rest = {name: value for name, value in row.metadata.items() if name not in tools}
    for message in messages_of(
        {"type": "message", "role": role, "content": parts, **tools}, named=row.location
    ):
        fields = row.fields | {"text": message.content, "role": message.role}
        yield replace(row, fields=fields, metadata=rest | (message.metadata or {}), parsed=message)


def _is_thought(part: dict[str, Any]) -> bool:
    return part.get("type") in ("thinking", "reasoning")


def _record(row: _Row, zone: str, order: DateOrder) -> Record:
    has_tools = row.parsed and (row.parsed.tool_calls or row.parsed.tool_call_id)
    if not (text := text_of(row.fields.get("text"))).strip() and not has_tools:
        return Skipped("no text")

    def timestamp(field: str, clock: Any = None) -> datetime | None:
        if (value := row.fields.get(field)) is None:
            return None
        fix = f", or choose another column for the field {field} (- for none)"
        return read_timestamp(value, row.location, zone, order, clock=clock, fix=fix)

    at = timestamp("at", row.fields.get("time")) or timestamp("time")
    if row.conversation:
        return _message(row, row.conversation, text, at)
    fields: dict[str, Any] = {
        **{field: text_of(row.fields.get(field)) for field in ("type", "key", "source")},
        **{field: timestamp(field) for field in ("valid_until", "expires_at")},
        "tags": labels(row.fields.get("tags")),
        "metadata": row.metadata,
    }
    fields = {field: value for field, value in fields.items() if value}
    if "confidence" in row.fields:
        fields["confidence"] = _confidence(text_of(row.fields["confidence"]), row.location)
    return NoteRecord(row.location, text, at, fields)


def _message(row: _Row, default_name: str, text: str, at: datetime | None) -> MessageRecord | Skipped:
    speaker, written_role, session, conversation, id = (
        text_of(row.fields.get(field)).strip()
        for field in ("speaker", "role", "session", "conversation", "id")
    )
    role = _ROLES.get(written_role.casefold())
    if role == "system" or (speaker == "system" and not written_role):
        return Skipped("system")
    extra = {"id": id, "role": "" if role else written_role, "conversation": conversation if session else ""}
    name = "/".join(filter(None, (conversation, session))) or default_name
    # The text counts: every file numbers its rows from 1, so an id and a day may be another message's too.
    identity_parts = [name, id, at.isoformat() if at else None, speaker, role, text]
    return MessageRecord(
        row.location,
        name,
        hashlib.sha256(
            json.dumps([part and normalize("NFC", part) for part in identity_parts]).encode()
        ).hexdigest()[:32],
        text,
        at,
        speaker=speaker or None,
        role=role or ("assistant" if speaker in _MODEL_NAMES else "user"),
        is_session=bool(session),
        metadata={field: value for field, value in extra.items() if value} | row.metadata,
        tool_calls=row.parsed.tool_calls if row.parsed else None,
        tool_call_id=row.parsed.tool_call_id if row.parsed else None,
    )


def _with_sort_keys(records: Iterator[Record]) -> Iterator[tuple[tuple[str, float], Record]]:
    # A message without a time stays behind the row above it.
    when = float("-inf")
    for record in records:
        if isinstance(record, MessageRecord):
            when = record.at.timestamp() if record.at else when
            yield (record.conversation, when), record
        else:
            yield ("", 0), record


def _confidence(written: str, location: str) -> float:
    with suppress(ValueError):
        number = float(written.removesuffix("%").replace(",", ".")) / (100 if written.endswith("%") else 1)
        if 0 <= number <= 1:
            return number
    raise InvalidInput(
        f"The confidence {written[:60]!r} at {location} is not from 0 to 1. "
        "Correct it, or keep it as metadata by choosing the column - for the field confidence."
    )
