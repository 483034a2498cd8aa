"""Streams the values of a JSON file of any size and encoding.

A path is ijson's: keys joined by dots, with "item" for each element of a list and "" for the whole file.
"""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import ijson

from reticent.core import limits
from reticent.errors import InvalidInput, LimitExceeded
from reticent.files.json_events import JsonEvents
from reticent.files.lines import too_long
from reticent.files.source import Source

_OPENS = ("start_map", "start_array")
_CLOSES = ("end_map", "end_array")
MAX_DEPTH = 200
_MAX_PATH_CHARACTERS = 10_000
# Counted for each key, value and bracket, since even an empty one takes memory.
_EVENT_CHARACTERS = 16


def events(source: Source) -> Generator[tuple[str, str, Any]]:
    """Yield ijson's (path, event, value)."""
    with source.text() as text:
        stream = JsonEvents(text)
        try:
            yield from _with_paths(iter(stream))
        except ijson.JSONError as error:
            cause = error.args[0] if error.args else ""
            cause = cause.decode(errors="replace") if isinstance(cause, bytes) else str(error)
            if "premature EOF" in cause:
                raise InvalidInput(
                    f"The JSON is cut off at line {stream.lines}. Export or copy it again."
                ) from None
            cause = cause.partition("\n")[0].strip(" .")
            raise InvalidInput(
                f"The JSON is not valid at or before line {stream.lines} ({cause}). Fix that, or export the file again."
            ) from None


def _with_paths(plain: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, str, Any]]:
    """`ijson.parse` makes a whole buffer's paths at once, which takes gigabytes for 64 KB of brackets."""
    path = ""
    outer: list[str] = []
    for event, value in plain:
        if event == "map_key":
            yield outer[-1], event, value
            path = f"{outer[-1]}.{value}" if len(outer) > 1 else value
            if len(path) > _MAX_PATH_CHARACTERS:
                raise LimitExceeded(
                    f"The JSON has keys past {_MAX_PATH_CHARACTERS:,} characters. Shorten them."
                )
        elif event in _OPENS:
            yield path, event, value
            outer.append(path)
            path = f"{path}.item" if len(outer) > 1 else "item"
            if len(outer) > MAX_DEPTH:
                raise LimitExceeded(f"The JSON nests more than {MAX_DEPTH} levels deep. Flatten it.")
        elif event in _CLOSES:
            yield (path := outer.pop()), event, value
        else:
            yield path, event, value


def items(source: Source, path: str = "item") -> Generator[Any]:
    """Yield each value at `path`: by default, the elements of a file that is one list."""
    with closing(events(source)) as stream:
        for event_path, event, value in stream:
            if event_path == path and event != "map_key":
                yield build_value(event, value, stream)


def build_value(event: str, value: Any, rest: Iterator[tuple[Any, ...]]) -> Any:
    """Return the value that starts with this event. Its other events come from `rest`, with or without paths."""
    builder, depth, size = ijson.ObjectBuilder(), 0, 0
    while True:
        size += _EVENT_CHARACTERS + (len(value) if type(value) is str else 0)
        if size > limits.RECORD_CHARACTERS:
            raise too_long("One of its JSON values")
        # ijson's own `use_float` refuses integers past 64 bits.
        builder.event(event, float(value) if type(value) is Decimal else value)
        depth += (event in _OPENS) - (event in _CLOSES)
        if not depth:
            return builder.value
        event, value = next(rest)[-2:]


def first_paths(source: Source, limit: int = 5_000) -> set[str]:
    """Return the paths in the first `limit` events, for detecting a format. Invalid JSON only ends the list."""
    paths: set[str] = set()
    with suppress(InvalidInput), closing(events(source)) as stream:
        for path, _, _ in islice(stream, limit):
            paths.add(path)
    return paths
