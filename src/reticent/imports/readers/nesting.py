"""Flattens the JSON of programs that have no reader of their own into rows, or refuses it."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from reticent.errors import InvalidInput
from reticent.imports.readers.columns import USUAL_NAMES, Columns
from reticent.imports.readers.entries import Entry, normalize_name
from reticent.imports.readers.fields import as_object, as_string

_PERSON_NAMES = (
    "display_name",
    "real_name",
    "full_name",
    "name",
    "nickname",
    "username",
    "login",
    "role",
    "email",
    "id",
)
_TIME_KEYS = ("date", "seconds", "iso", "utc", "timestamp", "value")
_WRAPPERS = ("message", "data", "payload")
_ROLE_TYPES = ("human", "ai", "assistant")
_CONVERSATION_IDS = (*USUAL_NAMES["session"], *USUAL_NAMES["conversation"], "id", "uuid")


def flatten(location: str, entry: Entry, columns: Columns) -> Iterator[tuple[str, Entry]]:
    """Yield the entry as a row, or the messages in it if it is a conversation."""
    entry = _unwrapped(entry, columns)
    if not (messages := _messages_in(entry, columns)):
        yield location, entry
        return
    outer = {normalize_name(name): text for name, value in entry.items() if (text := as_string(value))}
    digest = hashlib.sha256(json.dumps(messages[:2], sort_keys=True).encode()).hexdigest()[:12]
    inherited = {
        "session": next(
            (outer[name] for name in _CONVERSATION_IDS if name in outer), f"conversation {digest}"
        ),
        "at": next((outer[name] for name in (*USUAL_NAMES["at"], "create_time") if name in outer), None),
        "title": outer.get("title") or outer.get("name"),
    }
    for number, message in enumerate(messages, 1):
        row = _unwrapped({name: value for name, value in message.items() if value not in (None, "")}, columns)
        # ShareGPT's name for the text.
        if "value" in row and not any(map(columns.is_text, row)):
            row["text"] = row.pop("value")
        own = columns.match(row)
        if columns.other_time(row, is_message=True):
            own["at"] = []
        yield (
            f"message {number} of {location}",
            {name: value for name, value in inherited.items() if value and name not in own} | row,
        )


def plain_value(field: str, value: Any, location: str) -> Any:
    """Return the name in a speaker's object, the time in a time's, or the words in a text's."""
    if not isinstance(value, dict):
        return value
    inner = {normalize_name(name): item for name, item in value.items()}
    keys = {"text": (*USUAL_NAMES["text"], "parts"), "at": _TIME_KEYS}.get(field, (*_PERSON_NAMES, "user"))
    for key in keys:
        if key in inner and inner[key] not in (None, ""):
            return plain_value(field, inner[key], location)
    if field != "text" and not any(inner.values()):
        return None
    raise unknown_format(field, value, location)


def unknown_format(field: str, value: Any, location: str) -> InvalidInput:
    keys = ", ".join(repr(key[:40]) for key in list(as_object(value))[:10])
    return InvalidInput(
        f"It is JSON in no format that can be imported: the field {field} at {location} is "
        f"{f'an object with the keys {keys}' if keys else 'not text'}. Choose another column for that field, or "
        "convert the file to rows of speaker, at and text. If it is a document, ingest it."
    )


def _unwrapped(entry: Entry, columns: Columns) -> Entry:
    """Lift the fields of a wrapped message, as in {"type": "human", "data": {"content": "Hello"}}."""
    for name in _WRAPPERS:
        inner = as_object(entry.get(name))
        has_own_text = any(columns.is_text(key) and key != name for key in entry)
        if any(map(columns.is_text, inner)) and not has_own_text:
            present = {key: value for key, value in inner.items() if value not in (None, "")}
            entry = present | {key: value for key, value in entry.items() if key != name}
    if "role" not in entry and "content" in entry and entry.get("type") in _ROLE_TYPES:
        entry = {"role" if name == "type" else name: value for name, value in entry.items()}
    if "role" in entry and "parts" in entry and not any(map(columns.is_text, entry)):
        entry = {"content" if name == "parts" else name: value for name, value in entry.items()}
    return entry


def _messages_in(entry: Entry, columns: Columns) -> list[Entry]:
    if any(map(columns.is_text, entry)):
        return []
    for value in entry.values():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            keys = list(dict.fromkeys(key for item in value for key in item))
            fields = columns.match(keys).keys()
            if fields & {"speaker", "role"} and ("text" in fields or "value" in keys or "parts" in keys):
                return value
    return []
