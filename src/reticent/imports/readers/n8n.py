"""A dump of n8n's table n8n_chat_histories(id, session_id, message), whose messages are LangChain's."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any
from unicodedata import normalize

from reticent.core.fields import MessageRole
from reticent.errors import InvalidInput, ReticentError
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.entries import (
    FIRST_ROWS,
    Entry,
    entries,
    normalize_name,
    parse_structure,
    text_of,
)
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.imports.readers.sorting import external_sort

_ROLES: dict[str, MessageRole] = {
    "human": "user",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
    "system": "system",
    "developer": "system",
}


def recognises(source: Source) -> bool:
    with suppress(ReticentError), closing(entries(source, _is_message)) as rows:
        return any("session_id" in entry and _message(entry) for _, entry in islice(rows, FIRST_ROWS))
    return False


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    """The table has no times, so only its ids give the order."""
    yield from external_sort(
        (_id(location, row), _record(location, row)) for location, row in entries(source, _is_message)
    )


def _is_message(name: str) -> bool:
    return normalize_name(name) == "message"


def _id(location: str, entry: Entry) -> int:
    try:
        return int(text_of(entry.get("id", 0)).removesuffix(".0"))
    except ValueError:
        raise InvalidInput(
            f"The id {text_of(entry['id'])[:60]!r} at {location} is not a whole number. Export the table again."
        ) from None


def _message(entry: Entry) -> dict[str, Any] | None:
    message = parse_structure(entry.get("message"))
    if not isinstance(message, dict) or text_of(message.get("type")).lower() not in _ROLES:
        return None
    data = message.get("data")
    return {**(data if isinstance(data, dict) else message), "type": message["type"]}


def _record(location: str, entry: Entry) -> Record:
    if not (session := text_of(entry.get("session_id"))):
        raise InvalidInput(
            f"There is no session_id at {location}. Export id, session_id and message, with a header."
        )
    if (message := _message(entry)) is None:
        raise InvalidInput(
            f"The message {text_of(entry.get('message'))[:60]!r} at {location} is not whole JSON with a type of "
            "human, ai, tool or system. Export the table again."
        )
    role = _ROLES[text_of(message["type"]).lower()]
    if role == "system":
        return Skipped("system")
    text, calls = _text(message.get("content")), _tool_calls(message)
    tool_call_id = text_of(message.get("tool_call_id")) or None
    if not (text.strip() or calls or tool_call_id):
        return Skipped(
            "media" if isinstance(message.get("content"), list) and message["content"] else "no text"
        )
    # The ids start again when the table is emptied. A dump without them has only its row numbers.
    identity_parts = [session, _id(location, entry) or location, role, normalize("NFC", text)]
    return MessageRecord(
        location,
        session,
        hashlib.sha256(json.dumps(identity_parts).encode()).hexdigest()[:32],
        text,
        None,
        role=role,
        is_session=True,
        metadata={
            **{
                name: text_of(cell)
                for name, cell in entry.items()
                if name not in ("id", "session_id", "message")
            },
            **({"name": message["name"]} if message.get("name") else {}),
        },
        tool_calls=calls or None,
        tool_call_id=tool_call_id,
    )


def _text(content: Any) -> str:
    if isinstance(content, list):
        # Pictures, thinking and tool use are blocks with a type and no text.
        content = [
            part for part in content if not isinstance(part, dict) or "text" in part or "type" not in part
        ]
    return text_of(content)


def _tool_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    extra = message.get("additional_kwargs")
    calls = message.get("tool_calls") or (extra.get("tool_calls") if isinstance(extra, dict) else None)
    return (
        [_in_openai_shape(call) for call in calls if isinstance(call, dict)]
        if isinstance(calls, list)
        else []
    )


def _in_openai_shape(call: dict[str, Any]) -> dict[str, Any]:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = function.get("arguments", function.get("args", {}))
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {
        "id": call.get("id"),
        "type": "function",
        "function": {"name": function.get("name"), "arguments": written},
    }
