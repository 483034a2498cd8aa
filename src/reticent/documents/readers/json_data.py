"""JSON and JSON Lines, as key paths with their values. The objects of an array are rows."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any, TextIO

import ijson

from reticent.documents.readers.blocks import Block, Passage, Row
from reticent.errors import InvalidInput
from reticent.files.json_events import JsonEvents
from reticent.files.json_stream import MAX_DEPTH
from reticent.files.source import Source

_Path = tuple[str | int, ...]
_Leaf = tuple[_Path, str]
# One object may be most of the file, so its values are passed on in batches.
_MAX_BUFFERED = 500


def blocks(source: Source) -> Iterator[Block]:
    with source.text() as stream:
        leaves = _lines(stream) if source.suffix == ".jsonl" else _document(stream)
        for record, group in groupby(leaves, lambda leaf: _record(leaf[0])):
            cells = _cells(group, record)
            while batch := list(islice(cells, _MAX_BUFFERED)):
                if record:
                    yield Row(batch, number=int(record[-1]))
                else:
                    yield from (Passage(f"{name}: {value}" if name else value) for name, value in batch)


def _record(path: _Path) -> _Path:
    """The path of the outermost array's object that holds this value, if one does."""
    for index, step in enumerate(path[:-1]):
        if isinstance(step, int):
            return path[: index + 1]
    return ()


def _cells(leaves: Iterable[_Leaf], record: _Path) -> Iterator[tuple[str, str]]:
    def name(leaf: _Leaf) -> str:
        steps = [*record[:-1], *leaf[0][len(record) :]]
        if steps and isinstance(steps[-1], int):
            steps.pop()
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(
            "."
        )

    # An array of plain values shares one name.
    for label, group in groupby(leaves, name):
        while values := [value for _, value in islice(group, _MAX_BUFFERED)]:
            yield label, ", ".join(values)


def _document(stream: TextIO) -> Iterator[_Leaf]:
    try:
        yield from _leaves(JsonEvents(stream, multiple_values=True))
    except ijson.JSONError:
        raise InvalidInput("The JSON is cut off or malformed. Export it again, or fix it.") from None


def _leaves(events: Iterable[tuple[str, Any]]) -> Iterator[_Leaf]:
    path: list[str | int] = []
    for event, value in events:
        if event == "map_key":
            path[-1] = value
        elif event in ("end_map", "end_array"):
            path.pop()
        else:
            if path and isinstance(path[-1], int):
                path[-1] += 1
            if event in ("start_map", "start_array"):
                path.append("" if event == "start_map" else 0)
                if len(path) > MAX_DEPTH:
                    raise InvalidInput(f"The JSON nests more than {MAX_DEPTH} levels deep. Flatten it.")
            else:
                yield from _flatten(value, tuple(path))


def _lines(stream: TextIO) -> Iterator[_Leaf]:
    for number, line in enumerate(stream, 1):
        if line.strip():
            try:
                value = json.loads(line, parse_float=str, parse_int=str)
            except ValueError:
                raise InvalidInput(
                    f"Line {number} is cut off, or is not JSON. Export the file again, or fix that line."
                ) from None
            yield from _flatten(value, (number,))


def _flatten(value: object, path: _Path) -> Iterator[_Leaf]:
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flatten(inner, (*path, step))
    elif value is None or isinstance(value, bool):
        yield path, json.dumps(value)
    elif value != "":
        yield path, str(value)
