"""Reads the records of an export back from JSON, JSON Lines or CSV, and refuses a file that is not whole."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import ijson

from reticent.core.validation import parse_json
from reticent.errors import InvalidInput
from reticent.files.json_events import JsonEvents
from reticent.files.json_stream import build_value
from reticent.files.lines import bounded_lines
from reticent.files.source import Source
from reticent.imports.export_format import CSV_COLUMNS, FORMAT, VERSION, Record

_FIX = "Export it again, and import it unchanged."
_FORMAT_FIELD = re.compile(rf'"format"+\s*:\s*"+{FORMAT}"')
_CSV = re.compile(r'\s*"?record"?,"?id"?,"?version"?,')
_JSON_LINES = re.compile(r'\s*\{[^\n]*"record"\s*:\s*"export"')
# The export's own marks, as they remain after a spreadsheet or a script has saved it in another shape.
_RESAVED = re.compile(
    r'"record"\s*:\s*"export"|^(?=.*\brecord\b)(?=.*\bdetails\b)', re.IGNORECASE | re.MULTILINE
)
_SORTED_KEYS = re.compile(r'\s*\{\s*"access"\s*:\s*\[')
_LISTS = {"memories": "memory", "revisions": "revision", "access": "access"}


def recognises(source: Source) -> bool:
    """A changed export counts too, and is refused. Read as a table, its private memories could reach the team."""
    start = _start(source)
    is_export = _has_own_shape(start) or _RESAVED.search(start)
    return bool((is_export and _FORMAT_FIELD.search(start)) or _SORTED_KEYS.match(start))


def _has_own_shape(start: str) -> bool:
    return start.lstrip().startswith("{") or bool(_CSV.match(start))


def records(source: Source) -> Iterator[Record]:
    """Yield the profile and each version. A truncated file raises only after the last one."""
    start = _start(source)
    if _FORMAT_FIELD.search(start) and not _has_own_shape(start):
        raise InvalidInput(f"It is Reticent's own export, but another program has changed its layout. {_FIX}")
    read = _csv if _CSV.match(start) else _json_lines if _JSON_LINES.match(start) else _json
    counts: Counter[str] = Counter()
    try:
        for kind, fields in read(source):
            if kind not in ("export", "profile", "memory", "revision", "access", "end") or not isinstance(
                fields, dict
            ):
                raise InvalidInput(f"The export has a record of no known kind. {_FIX}")
            if counts["end"] or (kind in ("export", "profile") and counts[kind]):
                raise InvalidInput("The file holds more than one export. Import them one at a time.")
            counts[kind] += 1
            if kind == "export":
                _check_version(fields)
            elif kind == "end" and fields.get("versions", counts["memory"]) != counts["memory"]:
                raise InvalidInput(f"The export does not have as many versions as its end says. {_FIX}")
            if kind in ("export", "profile", "memory"):
                yield kind, fields
    except (ijson.JSONError, csv.Error):
        raise InvalidInput(f"The export is cut off or damaged. {_FIX}") from None
    if not counts["export"]:
        _check_version({})
    if not counts["end"]:
        raise InvalidInput(f"The export is cut off: it has no end. {_FIX}")


def _check_version(fields: dict[str, Any]) -> None:
    if fields.get("format") != FORMAT:
        raise InvalidInput("The file is not an export of Reticent's. Name another format, or leave it out.")
    if str(fields.get("version")) not in map(str, range(1, VERSION + 1)):
        raise InvalidInput(
            f"This release reads only the versions 1 to {VERSION} of the export's format. Upgrade Reticent."
        )


def _start(source: Source) -> str:
    with suppress(InvalidInput), source.text() as text:
        return text.read(16_384)
    return ""


def _json_lines(source: Source) -> Iterator[tuple[Any, Any]]:
    with source.text() as text:
        for number, line in enumerate(bounded_lines(text), 1):
            if line.strip():
                fields = parse_json(line, f"The export is cut off or damaged: line {number}")
                yield fields.pop("record", None) if isinstance(fields, dict) else None, fields


def _csv(source: Source) -> Iterator[tuple[Any, Any]]:
    # The line endings in a cell are part of a memory.
    with source.text(newline="") as text:
        rows = (row for row in csv.reader(bounded_lines(text), strict=True) if any(row))
        if tuple(next(rows, ())) != CSV_COLUMNS:
            raise InvalidInput(f"The export's columns were changed. {_FIX}")
        parts: list[list[str]] = []
        for row in rows:
            if len(row) != len(CSV_COLUMNS):
                raise csv.Error
            if parts and row[0] != "continued":
                yield _join_rows(parts)
                parts = []
            parts.append([cell.removeprefix("'") for cell in row])
        if parts:
            yield _join_rows(parts)


def _join_rows(parts: list[list[str]]) -> tuple[str, Any]:
    _, *cells, details = map("".join, zip(*parts, strict=True))
    fields = parse_json(details, "The export is cut off or damaged: a cell of the column details")
    own = {name: cell for name, cell in zip(CSV_COLUMNS[1:-1], cells, strict=True) if cell}
    return parts[0][0], fields | own if isinstance(fields, dict) else None


def _json(source: Source) -> Iterator[tuple[Any, Any]]:
    with source.text() as text:
        yield from _members(iter(JsonEvents(text)))


def _members(events: Iterator[tuple[str, Any]]) -> Iterator[tuple[Any, Any]]:
    if next(events)[0] != "start_map":
        return
    header: dict[str, Any] = {}
    has_memories = False
    for event, name in events:
        if event != "map_key":
            continue
        first = next(events)
        if name in _LISTS and first[0] == "start_array":
            has_memories |= name == "memories"
            while (first := next(events))[0] != "end_array":
                yield _LISTS[name], build_value(*first, events)
        elif name == "profile" and first[0] != "null":
            yield name, build_value(*first, events)
        else:
            header[name] = build_value(*first, events)
            if name in ("format", "version", "subject") and header.keys() >= {"format", "version", "subject"}:
                yield "export", header
    if has_memories:
        yield "end", {}
