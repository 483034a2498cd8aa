"""Encodes an export's records as JSON, JSON Lines or CSV. In each format, a truncated file is detectable."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from pydantic_core import to_json, to_jsonable_python

from reticent.imports.export_format import CSV_COLUMNS, Record
from reticent.privacy.models import ExportFormat

MEDIA_TYPES = {"json": "application/json", "jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8"}
# Excel holds 32,767 UTF-16 units in a cell, and a character may take two.
_CELL_CHARACTERS = 16_000
# Cells that a spreadsheet would run as a formula get a leading apostrophe. So do cells that already start with one,
# so that removing the first apostrophe always restores the text.
_FORMULA = re.compile(r"[\t\r\n']|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_CHUNK_BYTES = 64 * 1024


def encode(records: Iterable[Record], file_format: ExportFormat) -> Iterator[bytes]:
    chunks, size = [], 0
    for chunk in {"json": _json, "jsonl": _json_lines, "csv": _csv}[file_format](_with_end_record(records)):
        chunks.append(chunk)
        if (size := size + len(chunk)) > _CHUNK_BYTES:
            yield b"".join(chunks)
            chunks, size = [], 0
    yield b"".join(chunks)


def _with_end_record(records: Iterable[Record]) -> Iterator[Record]:
    counts: Counter[str] = Counter()
    for record in records:
        counts[record[0]] += 1
        yield record
    yield "end", {"versions": counts["memory"], "accesses": counts["access"]}


def _json_lines(records: Iterable[Record]) -> Iterator[bytes]:
    for kind, fields in records:
        yield to_json({"record": kind, **fields}) + b"\n"


def _json(records: Iterable[Record]) -> Iterator[bytes]:
    missing = {"profile": b"null", "memory": b"[]"}
    names = {"profile": b"profile", "memory": b"memories", "revision": b"revisions", "access": b"access"}
    for kind, group in groupby(records, lambda record: record[0]):
        missing.pop(kind, None)
        if kind == "export":
            yield to_json(next(group)[1])[:-1]
        elif kind == "profile":
            yield b',\n"profile":' + to_json(next(group)[1])
        elif kind == "end":
            yield b"".join(b',\n"%s":%s' % (names[name], empty) for name, empty in missing.items()) + b"}\n"
        else:
            yield b',\n"%s":[\n%s' % (names[kind], to_json(next(group)[1]))
            yield from (b",\n" + to_json(fields) for _, fields in group)
            yield b"\n]"


def _csv(records: Iterable[Record]) -> Iterator[bytes]:
    # Without the byte order mark, Excel would read it in the system's code page.
    yield codecs.BOM_UTF8 + _csv_row(CSV_COLUMNS)
    for kind, record in records:
        fields = to_jsonable_python(record)
        columns = {name: fields.pop(name, None) for name in CSV_COLUMNS[1:-1]}
        cells = ["" if value is None else str(value) for value in columns.values()] + [
            to_json(fields).decode()
        ]
        for start in range(0, max(map(len, cells)), _CELL_CHARACTERS):
            parts = (cell[start : start + _CELL_CHARACTERS] for cell in cells)
            yield _csv_row(
                [
                    "continued" if start else kind,
                    *(f"'{part}" if _FORMULA.match(part) else part for part in parts),
                ]
            )


def _csv_row(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    # All cells are quoted, so that a spreadsheet which splits at semicolons finds no cell inside a text.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()
