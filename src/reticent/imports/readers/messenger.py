"""Messenger's and Instagram's JSON: one file, or Meta's zip file, which splits a long chat into several.

The download of end-to-end encrypted chats has other names for the same fields.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from reticent.errors import InvalidInput
from reticent.files import archives, json_stream
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.fields import as_list, as_object, as_string, as_time, objects, top_level
from reticent.imports.readers.members import Members, list_members, matching, reading_member
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.imports.readers.sorting import external_sort

_FILES = ("message_[0-9]*.json", "inbox/*/message.json")
_MEDIA = ("photos", "videos", "audio_files", "files", "gifs", "sticker", "media")
# Meta writes its notices as the actor's own messages. Most begin with that person's name.
_NOTICE = re.compile(
    r"(?:sent an? (?:attachment|photo|link|voice message|live location)|unsent a message|pinned a message"
    r"|reacted \S{1,12} to (?:your|a) message|liked a message|(?:left|created) the group|named the group .+"
    r"|(?:added|removed) .{1,200} (?:to|from) the (?:group|chat)|changed the (?:group photo|(?:chat )?theme.*)"
    r"|(?:set|cleared) (?:the|your|his|her|their) (?:own )?(?:nickname|emoji|quick reaction)\b.*"
    r"|(?:started|joined) (?:an?|the) (?:video |audio )?(?:call|chat)|missed (?:a call from .+|your call))\.?"
)
_BARE_NOTICE = re.compile(
    r"Reacted \S{1,12} to your message|Liked a message|The (?:video )?(?:call|chat) ended\."
    r"|You (?:are now connected on Messenger|can now (?:call|message) .+ see when you've read messages)\.?"
)


def recognises(source: Source) -> bool:
    paths = json_stream.first_paths(source)
    return {"messages.item.sender_name", "messages.item.timestamp_ms"} <= paths or (
        {"participants", "messages.item.senderName", "messages.item.timestamp"} <= paths
    )


def recognises_zip(members: Members) -> bool:
    return bool(matching(members, *_FILES))


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    identities = Identities()
    for record in external_sort(_all_files(source)):
        if isinstance(record, MessageRecord):
            identity = identities.next(str(record.at), record.identity, record.speaker, record.text)
            yield replace(record, identity=f"messenger:{identity}")
        else:
            yield record


def _all_files(source: Source) -> Iterator[tuple[tuple[str, float, int], Record]]:
    keys: dict[str, str] = {}
    if not archives.is_zip(source):
        yield from _file(source, keys)
        return
    with archives.open_zip(source) as archive:
        members = list_members(archive)
        archives.check_members(
            entries := list((matching(members, *_FILES) or matching(members, "*.json")).values())
        )
        for entry in entries:
            with reading_member(source, archive, entry) as member:
                yield from _file(member, keys)


def _file(source: Source, keys: dict[str, str]) -> Iterator[tuple[tuple[str, float, int], Record]]:
    """Yield records with their sort keys. `keys` has the chat that each name was first used for."""
    chat = top_level(source, "participants", "title", "thread_path", "threadName")
    people = sorted(_repaired(as_object(one).get("name", one)) for one in as_list(chat.get("participants")))
    name = _repaired(chat.get("title") or chat.get("threadName")) or ", ".join(people) or "Messenger"
    # The folder is the chat's name and its id. Only the id outlasts a renaming.
    key = PurePosixPath(as_string(chat.get("thread_path"))).name.rpartition("_")[2] or "/".join(
        [name, *people]
    )
    if keys.setdefault(name, key) != key:
        name = f"{name} ({key})"
    for number, (location, message) in enumerate(objects(source, "messages.item", "message")):
        speaker = _repaired(message.get("sender_name") or message.get("senderName"))
        if isinstance(text := _text(message, speaker), Skipped):
            yield ("", 0, 0), text
            continue
        if not (at := as_time(message.get("timestamp_ms") or message.get("timestamp"), location)):
            raise InvalidInput(f"There is no time in {location}. Export it again.")
        record = MessageRecord(
            f"{location} of {source.name}", name, key, text, at, speaker or "unknown", is_personal=True
        )
        # The files with `timestamp_ms` have the newest message first.
        yield (name, at.timestamp(), -number if "timestamp_ms" in message else number), record


def _text(message: dict[str, Any], speaker: str) -> str | Skipped:
    text = _repaired(message.get("content") or message.get("text")).strip()
    if message.get("is_unsent") or message.get("isUnsent"):
        return Skipped("deleted")
    if "call_duration" in message or message.get("type") in ("Call", "Subscribe", "Unsubscribe", "admin"):
        return Skipped("system")
    actor = next(
        (name for name in (speaker, speaker.partition(" ")[0], "You") if text.startswith(f"{name} ")), ""
    )
    if not text or _BARE_NOTICE.fullmatch(text) or (actor and _NOTICE.fullmatch(text, len(actor) + 1)):
        if link := as_string(as_object(message.get("share")).get("link")):
            return link
        return Skipped("media" if not text or any(map(message.get, _MEDIA)) else "system")
    return text


def _repaired(value: Any) -> str:
    """Meta writes each byte of UTF-8 as a character. Text that does not decode so was written correctly."""
    text = as_string(value)
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text
