"""mem0's memories, as `get_all` returns them or as they are exported."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from reticent.errors import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import DateOrder, ImportRequest
from reticent.imports.readers.date_order import DateOrderFinder
from reticent.imports.readers.entries import (
    Entry,
    entries,
    json_ready,
    labels,
    normalize_name,
    parse_structure,
    sample_column_names,
    text_of,
)
from reticent.imports.readers.records import NoteRecord, Record, Skipped
from reticent.imports.readers.timestamps import read_timestamp

_TYPICAL_FIELDS = {"user_id", "agent_id", "run_id", "app_id", "hash"}
_EXPIRY = ("expiration_date", "expires_at")
# They follow from the text, the time or a search.
_DERIVED = ("hash", "score", "structured_attributes")


def recognises(source: Source) -> bool:
    names = sample_column_names(source, _is_text)
    return "memory" in names and bool(names & _TYPICAL_FIELDS)


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    finder, rows, texts = DateOrderFinder(), 0, 0
    for location, entry in entries(source, _is_text):
        rows += not any(entry.get(name) == [] for name in ("results", "memories"))
        texts += "memory" in entry
        for name in () if options.date_order else ("created_at", *_EXPIRY):
            finder.observe(text_of(entry.get(name)), location)
    if not texts:
        raise InvalidInput(
            'Nothing in it has a "memory", as mem0\'s export does. Leave out the format, or name another.'
            if rows
            else "It holds no memories. Export it again."
        )
    order = options.date_order or finder.order()
    for location, entry in entries(source, _is_text):
        yield _record(location, entry, options.timezone, order)


def _is_text(name: str) -> bool:
    return normalize_name(name) == "memory"


def _record(location: str, entry: Entry, zone: str, order: DateOrder) -> Record:
    def timestamp(name: str) -> datetime | None:
        return read_timestamp(entry.pop(name), location, zone, order) if name in entry else None

    if not (text := text_of(entry.pop("memory", None))).strip():
        return Skipped("no text")
    owner, agent = (text_of(entry.pop(name, None)) or None for name in ("user_id", "agent_id"))
    origins = () if owner else (text_of(entry.get("run_id")), agent, text_of(entry.get("app_id")))
    at, expires_at = timestamp("created_at"), timestamp(_EXPIRY[0]) or timestamp(_EXPIRY[1])
    tags = labels(entry.pop("categories", None))
    fields = {"source": "mem0", "tags": tags, "expires_at": expires_at, "metadata": _metadata(entry)}
    present = {name: value for name, value in fields.items() if value}
    return NoteRecord(location, text, at, present, owner, agent, tuple(filter(None, origins)))


def _metadata(entry: Entry) -> dict[str, Any]:
    own = parse_structure(entry.pop("metadata", {}))
    metadata = dict(own) if isinstance(own, dict) else {"metadata": json_ready(own)}
    for name, value in entry.items():
        if name not in _DERIVED:
            metadata[f"mem0_{name}" if name == "id" or name in metadata else name] = json_ready(value)
    return metadata
