"""An export's records, as JSON, JSON Lines or CSV. Each form ends in a way that shows whether it was cut off."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from reticent.privacy.models import ExportFormat

FORMAT = "reticent-export"
VERSION = 1
MEDIA_TYPES = {"json": "application/json", "jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8"}
# Its kind (export, profile, memory, revision or access), and its fields.
Record = tuple[str, dict[str, Any]]

# What has no column of its own goes into `details`, as JSON.
CSV_COLUMNS = (
    "record", "id", "version", "kind", "type", "text", "user", "speaker", "role", "agent", "project", "chat", "session",
    "visibility", "valid_from", "valid_until", "recorded_at", "at", "operation", "details",
)  # fmt: skip
# Excel holds 32,767 UTF-16 units in a cell, and a character may take two.
_CELL_CHARACTERS = 16_000
# The apostrophe is among them, so that taking one off always gives the text back.
_FORMULA = re.compile(r"[\t\r\n']|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_PIECE_BYTES = 64 * 1024


def written(records: Iterable[Record], form: ExportFormat) -> Iterator[bytes]:
    pieces, size = [], 0
    for piece in {"json": _json, "jsonl": _json_lines, "csv": _csv}[form](_with_end(records)):
        pieces.append(piece)
        if (size := size + len(piece)) > _PIECE_BYTES:
            yield b"".join(pieces)
            pieces, size = [], 0
    yield b"".join(pieces)


def _with_end(records: Iterable[Record]) -> Iterator[Record]:
    counts: Counter[str] = Counter()
    for record in records:
        counts[record[0]] += 1
        yield record
    yield "end", {"versions": counts["memory"], "accesses": counts["access"]}


def _json_lines(records: Iterable[Record]) -> Iterator[bytes]:
    for kind, fields in records:
        yield to_json({"record": kind, **fields}) + b"\n"


def _json(records: Iterable[Record]) -> Iterator[bytes]:
    lacking = {"profile": b"null", "memory": b"[]"}
    names = {"profile": b"profile", "memory": b"memories", "revision": b"revisions", "access": b"access"}
    for kind, some in groupby(records, lambda record: record[0]):
        lacking.pop(kind, None)
        if kind == "export":
            yield to_json(next(some)[1])[:-1]
        elif kind == "profile":
            yield b',\n"profile":' + to_json(next(some)[1])
        elif kind == "end":
            yield b"".join(b',\n"%s":%s' % (names[name], empty) for name, empty in lacking.items()) + b"}\n"
        else:
            yield b',\n"%s":[\n%s' % (names[kind], to_json(next(some)[1]))
            yield from (b",\n" + to_json(fields) for _, fields in some)
            yield b"\n]"


def _csv(records: Iterable[Record]) -> Iterator[bytes]:
    # Without the mark, Excel would read it in the system's code page.
    yield codecs.BOM_UTF8 + _row(CSV_COLUMNS)
    for kind, given in records:
        fields = to_jsonable_python(given)
        own = {name: fields.pop(name, None) for name in CSV_COLUMNS[1:-1]}
        cells = ["" if value is None else str(value) for value in own.values()] + [to_json(fields).decode()]
        for start in range(0, max(map(len, cells)), _CELL_CHARACTERS):
            parts = (cell[start : start + _CELL_CHARACTERS] for cell in cells)
            yield _row(
                [
                    "continued" if start else kind,
                    *(f"'{part}" if _FORMULA.match(part) else part for part in parts),
                ]
            )


def _row(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    # All are quoted, so that a spreadsheet which splits at semicolons finds no cell inside a text.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()
