"""Reads the fields of a JSON export, any of which may be missing or of another type."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from reticent.errors import InvalidInput
from reticent.files import json_stream
from reticent.files.source import Source
from reticent.imports.readers.records import Skipped
from reticent.imports.readers.timestamps import read_timestamp


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_string(value: Any) -> str:
    """Return a string or a number as text, and nothing for any other value."""
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def as_time(value: Any, location: str, zone: str = "UTC") -> datetime | None:
    return read_timestamp(value, location, zone, "ymd") if value else None


def is_list(source: Source) -> bool:
    with closing(json_stream.events(source)) as events:
        return next(events)[1] == "start_array"


def objects(source: Source, path: str, noun: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each object at `path` with its location, such as "message 3"."""
    with closing(json_stream.items(source, path)) as values:
        for number, value in enumerate(values, 1):
            if not isinstance(value, dict):
                raise InvalidInput(f"{noun.capitalize()} {number} is not a JSON object. Export it again.")
            yield f"{noun} {number}", value


def top_level(source: Source, *names: str) -> dict[str, Any]:
    """Return these fields of a file's object. It takes a pass of its own, since they may follow the messages."""
    with closing(json_stream.events(source)) as events:
        return {
            path: json_stream.build_value(event, value, events)
            for path, event, value in events
            if path in names
        }


def spoken_text(content: Any) -> str | Skipped:
    """Return the words in a string, or in a list of Anthropic's content blocks."""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else as_list(content)
    kinds = [as_string(as_object(block).get("type")) for block in blocks]
    texts = (
        as_string(block.get("text")).strip()
        for block, kind in zip(blocks, kinds, strict=True)
        if kind in ("text", "voice_note")
    )
    if text := "\n\n".join(filter(None, texts)):
        return text
    for word, reason in (
        ("tool", "tool"),
        ("thinking", "thought"),
        ("image", "media"),
        ("document", "media"),
    ):
        if any(word in kind for kind in kinds):
            return Skipped(reason)
    return Skipped("empty")
