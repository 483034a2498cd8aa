"""Values out of a JSON file of any size and encoding, one at a time.

A path is ijson's: keys joined by dots, with "item" for each element of a list and "" for the whole file.
"""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import ijson

from reticent.errors import InvalidInput, LimitExceeded
from reticent.files.json_events import JsonEvents
from reticent.files.source import Source

_OPENS = ("start_map", "start_array")
_CLOSES = ("end_map", "end_array")
DEEPEST = 200
_LONGEST_PATH = 10_000


def events(source: Source) -> Generator[tuple[str, str, Any]]:
    """Yield ijson's (path, event, value)."""
    with source.text() as text:
        stream = JsonEvents(text)
        try:
            yield from _with_paths(iter(stream))
        except (ijson.JSONError, UnicodeError) as error:
            cause = error.args[0] if error.args else ""
            cause = cause.decode(errors="replace") if isinstance(cause, bytes) else str(error)
            if "premature EOF" in cause or "Incomplete JSON" in cause:
                raise InvalidInput(
                    f"The JSON is cut off at line {stream.lines}. Export or copy it again."
                ) from None
            cause = cause.partition("\n")[0].strip(" .")
            raise InvalidInput(
                f"The JSON is not valid at or before line {stream.lines} ({cause}). Mend it, or export it again."
            ) from None


def _with_paths(plain: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, str, Any]]:
    """`ijson.parse` makes a whole buffer's paths at once, which takes gigabytes for 64 KB of brackets."""
    path = ""
    outer: list[str] = []
    for event, value in plain:
        if event == "map_key":
            yield outer[-1], event, value
            path = f"{outer[-1]}.{value}" if len(outer) > 1 else value
            if len(path) > _LONGEST_PATH:
                raise LimitExceeded(f"The JSON has keys past {_LONGEST_PATH:,} characters. Shorten them.")
        elif event in _OPENS:
            yield path, event, value
            outer.append(path)
            path = f"{path}.item" if len(outer) > 1 else "item"
            if len(outer) > DEEPEST:
                raise LimitExceeded(f"The JSON nests more than {DEEPEST} levels deep. Flatten it.")
        elif event in _CLOSES:
            yield (path := outer.pop()), event, value
        else:
            # ijson's own use_float refuses integers past 64 bits.
            yield path, event, float(value) if type(value) is Decimal else value


def values(source: Source, *paths: str) -> Generator[tuple[str, Any]]:
    """Yield (path, value) for each value at one of `paths`, in the order of the file."""
    with closing(events(source)) as stream:
        for path, event, value in stream:
            if path in paths and event != "map_key":
                yield path, built(event, value, stream)


def items(source: Source, path: str = "item") -> Generator[Any]:
    """Yield each value at `path`: by default, the elements of a file that is one list."""
    with closing(values(source, path)) as stream:
        for _, value in stream:
            yield value


def built(event: str, value: Any, rest: Iterator[tuple[str, str, Any]]) -> Any:
    """Return the value that starts with this event, taking what belongs to it from `rest`."""
    if event not in _OPENS:
        return value
    builder = ijson.ObjectBuilder()
    builder.event(event, value)
    depth = 1
    while depth:
        _, event, value = next(rest)
        builder.event(event, value)
        depth += (event in _OPENS) - (event in _CLOSES)
    return builder.value


def first_paths(source: Source, limit: int = 5_000) -> set[str]:
    """Return the paths in the first `limit` events, to tell a format by. It stops quietly where JSON does."""
    paths: set[str] = set()
    with suppress(InvalidInput), closing(events(source)) as stream:
        for path, _, _ in islice(stream, limit):
            paths.add(path)
    return paths
