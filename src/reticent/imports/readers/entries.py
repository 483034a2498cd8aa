"""Rows of named values, from CSV, Excel, JSON Lines or a JSON list alike."""

import ast
import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, time
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from reticent.core import limits
from reticent.errors import InvalidInput
from reticent.files import json_stream, workbooks
from reticent.files.lines import bounded_lines
from reticent.files.source import Source
from reticent.files.tables import as_text, tables

Entry = dict[str, Any]
IsKnownColumn = Callable[[str], bool]

# A format is detected from several rows, since the first may be the odd one.
FIRST_ROWS = 20
# JSON under a comment or a code fence is to be refused as JSON, not as CSV.
_JSON_START = re.compile(r'\s*(?:(?:```|//|#).*\n\s*)*(\[\s*(\{|\]\s*$|"|$)|\{\s*["}])')


@dataclass(frozen=True)
class Sheet:
    """`entries` streams each row's location and its values that are not empty. JSON declares no `columns`."""

    name: str | None
    columns: list[str] | None
    entries: Iterator[tuple[str, Entry]]


def container(source: Source) -> Literal["csv", "excel", "jsonl"]:
    if workbooks.is_workbook(source):
        return "excel"
    with source.text() as text:
        return "jsonl" if _JSON_START.match(text.read(4096)) else "csv"


def sheets(source: Source, known: IsKnownColumn) -> Generator[Sheet]:
    """`known` recognises the name of the column with the text, by which the header or the list is found."""
    if container(source) == "jsonl":
        yield Sheet(None, None, _json_entries(source, known))
        return
    for table in tables(source, known=known, ragged=False):
        of_sheet = f" of sheet {table.sheet!r}" if table.sheet else ""
        yield Sheet(table.sheet, table.columns, _with_locations(table.rows, of_sheet))


def entries(source: Source, known: IsKnownColumn) -> Generator[tuple[str, Entry]]:
    """Every sheet's rows, under their normalized names."""
    for sheet in sheets(source, known):
        for location, entry in sheet.entries:
            yield location, {normalize_name(name): value for name, value in entry.items()}


def sample_column_names(source: Source, known: IsKnownColumn) -> set[str]:
    """The normalized names in each header, or in the first objects. Empty where the file cannot be read."""
    names: set[str] = set()
    with suppress(InvalidInput), closing(sheets(source, known)) as found:
        for sheet in found:
            names.update(map(normalize_name, sheet.columns or ()))
            for _, entry in islice(sheet.entries, 0 if sheet.columns else FIRST_ROWS):
                names.update(map(normalize_name, entry))
    return names


@lru_cache(maxsize=1_024)
def normalize_name(name: str) -> str:
    """Make "Created At", "createdAt" and "CREATED_AT" one name."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").casefold()


def text_of(value: Any) -> str:
    """Text as it is, a list of content parts as their text, and anything else as it would be written."""
    if isinstance(value, list):
        parts = (part.get("text", part) if isinstance(part, dict) else part for part in value)
        return "\n".join(map(text_of, parts))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else as_text(value)


def json_ready(value: Any) -> Any:
    return as_text(value) if isinstance(value, date | time) else value


def parse_structure(value: Any) -> Any:
    """Parse a cell that holds a list or an object, as JSON or as pandas writes it. Any other value is unchanged."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return _check_depth(json.loads(value, strict=False))
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value)))
    return value


def labels(value: Any) -> list[str]:
    value = parse_structure(value)
    parts = (
        map(text_of, value) if isinstance(value, list) else re.split(r"[,;|\n]", text_of(value).strip("{}"))
    )
    return list(dict.fromkeys(label for part in parts if (label := part.strip().strip('"'))))


def _check_depth(value: Any) -> Any:
    """The JSON parser accepts deeper nesting than the code that later walks its result."""
    level = [value]
    for _ in range(json_stream.MAX_DEPTH):
        holders = (
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        )
        if not (level := [inner for holder in holders for inner in holder]):
            return value
    raise RecursionError


def _with_locations(rows: Iterable[tuple[int, Entry]], of_sheet: str) -> Iterator[tuple[str, Entry]]:
    return ((f"row {number}{of_sheet}", row) for number, row in rows)


def _json_entries(source: Source, known: IsKnownColumn) -> Iterator[tuple[str, Entry]]:
    for location, value in json_values(source, known):
        entry = {"text": value} if isinstance(value, str) else value
        if not isinstance(entry, dict):
            raise InvalidInput(f"{location.capitalize()} is {json.dumps(value)[:60]}. Make it a JSON object.")
        yield location, {name: item for name, item in entry.items() if item is not None and item != ""}


def json_values(source: Source, known: IsKnownColumn) -> Generator[tuple[str, Any]]:
    if (path := _list_path(source, known)) is not None:
        for number, value in enumerate(json_stream.items(source, path), 1):
            yield f"item {number}", value
        return
    with source.text() as text:
        for number, written in enumerate(bounded_lines(text), 1):
            # Files that were concatenated have a byte-order mark each.
            line = written.removeprefix("\ufeff")
            try:
                if line.strip():
                    yield f"line {number}", _check_depth(json.loads(line, strict=False))
            except (ValueError, RecursionError) as error:
                raise InvalidInput(
                    f"Line {number} ({line.strip()[:60]!r}) is cut off or is not JSON "
                    f"({getattr(error, 'msg', 'too deep or too long')}). Write one whole object on each line."
                ) from None


def _list_path(source: Source, known: IsKnownColumn) -> str | None:
    """Where the rows are in a file that is one JSON value, as in {"results": [...]}. None for JSON Lines."""
    with source.text() as text:
        head = text.read(4096).lstrip()
    if head.startswith("["):
        return "item"
    paths = json_stream.first_paths(source, 500)
    if "role" in paths or _has_several_objects(source):
        return "" if re.match(r"\{\s*\n", head) else None
    if not any(known(path) and "." not in path and f"{path}.item" not in paths for path in paths):
        for path in sorted(paths, key=lambda path: (path.count("."), path)):
            holder, _, name = path.rpartition(".item.")
            if holder and known(name):
                # The messages of a list of conversations are read with their conversation.
                has_speakers = any(f"{holder}.item.{key}" in paths for key in ("role", "sender", "author"))
                return f"{holder.rsplit('.item.', 1)[0] if has_speakers else holder}.item"
    return "" if re.match(r"\{\s*\n", head) else None


def _has_several_objects(source: Source) -> bool:
    """Whether a line that ends an object is followed by one that starts another, with no comma between."""
    with source.text() as text:
        lines = filter(None, map(str.strip, iter(lambda: text.readline(limits.RECORD_CHARACTERS), "")))
        return next(lines, "").endswith("}") and next(lines, "").lstrip("\ufeff").startswith("{")
