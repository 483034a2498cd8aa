"""Reads the records of an export back from JSON, JSON Lines or CSV, and refuses a file that is not whole."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, TextIO

import ijson

from reticent.core.validation import parsed_json
from reticent.errors import InvalidInput
from reticent.files.json_events import JsonEvents
from reticent.files.source import Source
from reticent.privacy.export_files import CSV_COLUMNS, FORMAT, VERSION, Record

_AGAIN = "Export it again, and import it as it comes."
_MARK = re.compile(rf'"format"+\s*:\s*"+{FORMAT}"')
_CSV = re.compile(r'\s*"?record"?,"?id"?,"?version"?,')
_JSON_LINES = re.compile(r'\s*\{[^\n]*"record"\s*:\s*"export"')
_LISTS = {"memories": "memory", "revisions": "revision", "access": "access"}
_DEPTHS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def recognises(source: Source) -> bool:
    start = _start(source)
    return bool((start.lstrip().startswith("{") or _CSV.match(start)) and _MARK.search(start))


def records(source: Source) -> Iterator[Record]:
    """Yield the profile and each version. The last error may come after the last of them."""
    start = _start(source)
    read = _csv if _CSV.match(start) else _json_lines if _JSON_LINES.match(start) else _json
    counts: Counter[str] = Counter()
    try:
        for kind, fields in read(source):
            if kind not in ("export", "profile", "memory", "revision", "access", "end") or not isinstance(
                fields, dict
            ):
                raise InvalidInput(f"The export has a record of no known kind. {_AGAIN}")
            if counts["end"] or (kind in ("export", "profile") and counts[kind]):
                raise InvalidInput("The file holds more than one export. Import them one at a time.")
            counts[kind] += 1
            if kind == "export":
                _check_version(fields)
            elif kind == "end" and fields.get("versions", counts["memory"]) != counts["memory"]:
                raise InvalidInput(f"The export does not have as many versions as its end says. {_AGAIN}")
            if kind in ("export", "profile", "memory"):
                yield kind, fields
    except UnicodeError:
        raise InvalidInput(f"The export is cut off, or is not UTF-8 text. {_AGAIN}") from None
    except (ijson.JSONError, csv.Error):
        raise InvalidInput(f"The export is cut off or damaged. {_AGAIN}") from None
    if not counts["export"]:
        _check_version({})
    if not counts["end"]:
        raise InvalidInput(f"The export is cut off: it has no end. {_AGAIN}")


def _check_version(fields: dict[str, Any]) -> None:
    if fields.get("format") != FORMAT:
        raise InvalidInput("The file is not an export of Reticent's. Name another format, or leave it out.")
    if fields.get("version") not in (VERSION, str(VERSION)):
        raise InvalidInput(
            f"The export's format has another version than {VERSION}, which this release reads. Upgrade Reticent."
        )


def _encoding(source: Source) -> str:
    """An export is Unicode, so nothing is guessed: a wrong guess would change its texts."""
    return source.encoding or json.detect_encoding(source.head(4))


def _start(source: Source) -> str:
    try:
        return source.head().decode(_encoding(source), "replace").removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        return ""


@contextmanager
def _text(source: Source) -> Iterator[TextIO]:
    """Unlike `Source.text`, it keeps the line endings, which in a CSV cell are part of a memory."""
    encoding = _encoding(source)
    stream = io.TextIOWrapper(source.rewound(), encoding, newline="")
    try:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream
    finally:
        stream.detach()


def _json_lines(source: Source) -> Iterator[tuple[Any, Any]]:
    with _text(source) as text:
        for number, line in enumerate(text, 1):
            if line.strip():
                fields = parsed_json(line, f"The export is cut off or damaged: line {number}")
                yield fields.pop("record", None) if isinstance(fields, dict) else None, fields


def _csv(source: Source) -> Iterator[tuple[Any, Any]]:
    with _text(source) as text:
        rows = (row for row in csv.reader(text, strict=True) if any(row))
        if tuple(next(rows, ())) != CSV_COLUMNS:
            raise InvalidInput(f"The export's columns were changed. {_AGAIN}")
        parts: list[list[str]] = []
        for row in rows:
            if len(row) != len(CSV_COLUMNS):
                raise csv.Error
            if parts and row[0] != "continued":
                yield _joined(parts)
                parts = []
            parts.append([cell.removeprefix("'") for cell in row])
        if parts:
            yield _joined(parts)


def _joined(parts: list[list[str]]) -> tuple[str, Any]:
    _, *cells, details = map("".join, zip(*parts, strict=True))
    fields = parsed_json(details, "The export is cut off or damaged: a cell of the column details")
    own = {name: cell for name, cell in zip(CSV_COLUMNS[1:-1], cells, strict=True) if cell}
    return parts[0][0], fields | own if isinstance(fields, dict) else None


def _json(source: Source) -> Iterator[tuple[Any, Any]]:
    with _text(source) as text:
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
                yield _LISTS[name], _value(first, events)
        elif name == "profile" and first[0] != "null":
            yield name, _value(first, events)
        else:
            header[name] = _value(first, events)
            if name in ("format", "version", "subject") and header.keys() >= {"format", "version", "subject"}:
                yield "export", header
    if has_memories:
        yield "end", {}


def _value(first: tuple[str, Any], events: Iterator[tuple[str, Any]]) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    event, value = first
    while True:
        # The parser's own option for floats would refuse whole numbers past 64 bits.
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        if (depth := depth + _DEPTHS.get(event, 0)) == 0:
            return builder.value
        event, value = next(events)
