"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from reticent.core.validation import without_nulls
from reticent.errors import InvalidInput
from reticent.files import json_stream
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.date_order import to_utc
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.imports.telegram_content import list_text, rich_text

_CHATS = ("", "chats.list.item", "left_chats.list.item")
_MESSAGES = {f"{chat}.messages.item".lstrip(".") for chat in _CHATS}
_CHAT_FIELDS = {
    f"{chat}.{key}".lstrip("."): key for chat in _CHATS for key in ("id", "name", "type", "messages")
}
_ACCOUNT_PATHS = {"personal_information.user_id", "contacts.about", "chats.about", "left_chats.list"}


@dataclass(frozen=True)
class _Chat:
    name: str
    key: str


def recognises(source: Source) -> bool:
    paths = json_stream.first_paths(source)
    if paths & _ACCOUNT_PATHS or "chats.list.item.messages" in paths:
        return True
    fields = {path.removeprefix("messages.item.") for path in paths if path.startswith("messages.item.")}
    if not fields:
        return paths == {"", "name", "type", "id", "messages"}
    return bool(fields & {"date_unixtime", "text_entities", "from_id", "actor_id"}) or (
        {"id", "type", "date", "text"} <= fields and bool(fields & {"from", "actor"})
    )


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    chats, zone, identities = _chats(source), ZoneInfo(options.timezone), Identities()
    index, number, at = -1, 0, None
    with closing(json_stream.events(source)) as events:
        for path, event, value in events:
            if event == "start_map" and path in _CHATS:
                index, number, at = index + 1, 0, None
            elif path in _MESSAGES:
                number += 1
                chat, message = chats[index], json_stream.build_value(event, value, events)
                location = f'message {number} of "{chat.name}"'
                if not isinstance(message, dict):
                    raise InvalidInput(f"There is no Telegram message at {location}. Export the chat again.")
                record = _record(message, chat, location, zone, at, identities)
                at = record.at if isinstance(record, MessageRecord) else at
                yield record


def _chats(source: Source) -> list[_Chat]:
    """One for each object that may be a chat. This takes its own pass, since a name may follow the messages."""
    found: list[dict[str, Any]] = []
    has_list = False
    for path, event, value in json_stream.events(source):
        if event == "start_map" and path in _CHATS:
            found.append({})
        elif path in _CHAT_FIELDS and found:
            found[-1][_CHAT_FIELDS[path]] = value
        has_list = has_list or (
            event == "start_array" and path in ("messages", "chats.list", "left_chats.list")
        )
    if not has_list:
        raise InvalidInput(
            "It holds no Telegram chats. Export them from Telegram Desktop, with JSON as the format."
        )
    names = [
        str(chat.get("name") or ("Saved Messages" if chat.get("type") == "saved_messages" else "Telegram"))
        for chat in found
    ]
    uses = Counter(name for name, chat in zip(names, found, strict=True) if "messages" in chat)
    chats = []
    for index, (name, chat) in enumerate(zip(names, found, strict=True)):
        unique = name if uses[name] < 2 else f"{name} ({chat.get('id', index)})"
        chats.append(_Chat(unique, str(chat.get("id") or unique)))
    return chats


def _record(
    message: dict[str, Any],
    chat: _Chat,
    location: str,
    zone: ZoneInfo,
    after: datetime | None,
    identities: Identities,
) -> Record:
    if message.get("type") == "service" or "action" in message:
        return Skipped("system")
    text = (
        rich_text(message.get("rich_message"))
        or _text(message.get("text"), location)
        or list_text(message.get("poll") or message.get("todo_list"))
    ).strip()
    if not text:
        return Skipped("media")
    at = _time(message, "date", location, zone, after)
    speaker_id = None if message.get("from_id") is None else str(message["from_id"])
    if speaker_id and speaker_id.isdecimal():
        speaker_id = f"user{speaker_id}"
    # A deleted account has no name.
    speaker = str(message.get("from") or "") or speaker_id
    key = message.get("id")
    if key is None:
        key = identities.next(str(at), chat.key, speaker, text)
    metadata = {"message_id": message.get("id"), "reply_to": message.get("reply_to_message_id")}
    if "forwarded_from" in message:
        metadata["forwarded_from"] = message["forwarded_from"] or "unknown"
    return MessageRecord(
        location,
        chat.name,
        f"telegram:{chat.key}:{key}",
        text,
        at,
        speaker,
        speaker_id,
        edited_at=_time(message, "edited", location, zone, at),
        metadata=without_nulls(metadata),
    )


def _text(value: Any, location: str) -> str:
    pieces = []
    for piece in value if isinstance(value, list) else ["" if value is None else value]:
        words, address = (piece.get("text"), piece.get("href")) if isinstance(piece, dict) else (piece, None)
        if not isinstance(words, str):
            raise InvalidInput(
                f"The text at {location} is neither a string nor a list of entities. Export it again."
            )
        pieces.append(f"{words} ({address})" if address and address != words else words)
    return "".join(pieces)


def _time(
    message: dict[str, Any], key: str, location: str, zone: ZoneInfo, after: datetime | None
) -> datetime | None:
    """Older exports have only the wall clock of the computer that made them, and 1970 for "never"."""
    seconds, written = message.get(f"{key}_unixtime"), message.get(key)
    try:
        if seconds:
            return datetime.fromtimestamp(float(seconds), UTC) if float(seconds) else None
        if not written:
            return None
        wall = datetime.fromisoformat(written)
        if wall.year <= 1970:
            return None
        return wall if wall.tzinfo else to_utc(wall, zone, after)
    except (ValueError, TypeError, OverflowError, OSError):
        raise InvalidInput(
            f'"{seconds or written}" at {location} is not a time. Export the chat again.'
        ) from None
