"""Claude.ai's conversations.json, or one conversation from it."""

import re
from collections.abc import Iterator
from typing import Any

from reticent.errors import InvalidInput
from reticent.files import json_stream
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.fields import (
    as_list,
    as_object,
    as_string,
    as_time,
    is_list,
    objects,
    spoken_text,
)
from reticent.imports.readers.records import MessageRecord, Record, Skipped

# What `text` has in place of a tool call, and the thinking that older exports left in it.
_NOT_SPOKEN = re.compile(
    r"\n?```\nThis block is not supported on your current device yet\.\n```\n?|<antThinking>[^<]*</antThinking>"
)


def recognises(source: Source) -> bool:
    return bool(json_stream.first_paths(source) & {"chat_messages", "item.chat_messages"})


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    for location, conversation in objects(source, "item" if is_list(source) else "", "conversation"):
        yield from _conversation(conversation, location, options.timezone)


def _conversation(conversation: dict[str, Any], location: str, zone: str) -> Iterator[Record]:
    messages = conversation.get("chat_messages")
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise InvalidInput(f'There are no "chat_messages" in {location}. Use Claude\'s conversations.json.')
    title, started = as_string(conversation.get("name")), as_string(conversation.get("created_at"))
    name = as_string(conversation.get("uuid")) or f"{title} {started}".strip() or location
    abandoned = _other_branches(messages, as_string(conversation.get("current_leaf_message_uuid")))
    at, identities = None, Identities()
    for number, message in enumerate(messages, 1):
        id, sender = as_string(message.get("uuid")), message.get("sender")
        text = Skipped("other_branch") if id in abandoned else _text(message)
        if isinstance(text, Skipped) or sender not in ("human", "user", "assistant"):
            yield text if isinstance(text, Skipped) else Skipped("system")
            continue
        message_location = f"message {number} of {location}"
        stated = as_time(message.get("created_at") or (None if at else started), message_location, zone)
        # An answer may be stamped just before its question.
        at = max(filter(None, (at, stated)), default=None)
        yield MessageRecord(
            message_location,
            name,
            f"claude:{name}:{id or identities.next(str(at), sender, text)}",
            text,
            at,
            speaker="assistant" if sender == "assistant" else "user",
            speaker_id=as_string(as_object(conversation.get("account")).get("uuid")) or None,
            role="assistant" if sender == "assistant" else "user",
            is_session=True,
            metadata={"title": title} if title else {},
            is_personal=True,
        )


def _text(message: dict[str, Any]) -> str | Skipped:
    """The blocks come first, because `text` runs the thinking and the answer together."""
    text = spoken_text(message.get("content"))
    if text == Skipped("empty"):
        text = spoken_text(message.get("text"))
    if isinstance(text, str):
        return _NOT_SPOKEN.sub("\n", text).strip() or Skipped("tool")
    return Skipped("media") if as_list(message.get("attachments")) or as_list(message.get("files")) else text


def _other_branches(messages: list[dict[str, Any]], current: str) -> set[str]:
    """Return the ids of the edits and retries that the user left, and of all that followed them."""
    parents = {as_string(one.get("uuid")): as_string(one.get("parent_message_uuid")) for one in messages}
    parents.pop("", None)
    if parents.keys().isdisjoint(parents.values()):
        return set()
    kept, id = set(), current if current in parents else next(reversed(parents))
    while id in parents and id not in kept:
        kept.add(id)
        id = parents[id]
    forks = {parents[id] for id in kept} - {""}
    abandoned: set[str] = set()
    for id, parent in parents.items():
        if id not in kept and (parent in forks or parent in abandoned):
            abandoned.add(id)
    return abandoned
