"""Turns the recent past into parts of a prompt: summaries, and the window of the session's latest messages."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby
from typing import Any

from reticent.answers import window
from reticent.answers.formatter import Formatter
from reticent.answers.models import Cut
from reticent.answers.parts import WINDOW, Part
from reticent.answers.summaries import split_at_pauses, summarise
from reticent.core import limits
from reticent.core.call import Call
from reticent.core.escaping import escape_json_text, escape_message, escape_speaker, escape_text
from reticent.memories.models import Memory

# How many entries and other conversations are summarised.
_RECENT = 3
_VERBATIM = 10
_LONG_RUNNING = timedelta(days=7)
# A full window loses this many tokens at once. In the turns between, its start is the same, and providers cache it.
_WINDOW_STEP = 1_000
# The places of the SQL function _recent that are not ranks.
_MESSAGES, _OWN_SUMMARIES = -1, 0


@dataclass(frozen=True)
class Recent:
    """The session's latest messages and its summaries, and the latest entries and other sessions. All oldest first."""

    messages: list[Memory] = field(default_factory=list)
    summaries: list[Memory] = field(default_factory=list)
    others: list[list[Memory]] = field(default_factory=list)


def read_recent(call: Call, session: str | None, *, with_sessions: bool) -> Recent:
    rows = call.rows(
        "recent", session=session, limit=_RECENT, with_sessions=with_sessions, messages=limits.RESULTS
    )
    places = {
        place: [Memory(*row[1:]) for row in group] for place, group in groupby(rows, lambda row: row[0])
    }
    messages, summaries = places.pop(_MESSAGES, []), places.pop(_OWN_SUMMARIES, [])
    return Recent(messages, summaries, [places[rank] for rank in sorted(places, reverse=True)])


def recent_parts(
    recent: Recent, formatter: Formatter, sent_texts: Collection[str]
) -> tuple[list[Part], list[Cut]]:
    """Return the parts in the order in which they would be cut, and the messages that the window has no room for.

    `sent_texts` are the messages that the caller sends to the model itself.
    """
    unsent = ([m for m in unit if m.kind != "message" or m.text not in sent_texts] for unit in recent.others)
    units = sorted(
        (run for unit in unsent for run in split_at_pauses(unit)), key=lambda run: run[-1].valid_from
    )
    last = next((unit for unit in reversed(units) if unit[0].kind != "note"), None)
    parts = []
    for unit in units[-_RECENT:]:
        label = "entry" if unit[0].kind == "note" else "last conversation" if unit is last else "conversation"
        parts += summarise(label, unit, formatter, in_detail=unit is last)
    older, verbatim = _split(recent.messages)
    # A caller may have stored the question before asking for its prompt.
    if verbatim and (verbatim[-1].role, verbatim[-1].text) == ("user", formatter.query):
        verbatim.pop()
    if older and recent.summaries:
        summarised_until = recent.summaries[-1].valid_from
        older = recent.summaries + [message for message in older if message.valid_from > summarised_until]
    parts += summarise("earlier in this session", older, formatter)
    window_parts, cuts = _window_parts(verbatim, formatter)
    return parts + window_parts, cuts


def _split(messages: list[Memory]) -> tuple[list[Memory], list[Memory]]:
    """Return the messages to summarise and those to keep verbatim. Only a long session is summarised.

    The edge between them moves in steps, so that most turns start as the one before did.
    """
    # Stored system messages are left out: they belong to another prompt, and any writer could have stored them.
    dialogue = [message for message in messages if message.role not in window.SYSTEM_ROLES]
    is_whole = len(messages) < limits.RESULTS
    if not dialogue or (is_whole and dialogue[-1].valid_from - dialogue[0].valid_from < _LONG_RUNNING):
        return [], dialogue
    edge = max(len(dialogue) - _VERBATIM, 0)
    if is_whole:
        edge -= edge % _VERBATIM
    else:
        # There is no first message to count from. Ids are random, so the least of a range stays so for some turns.
        edge = min(range(max(edge - 2 * _VERBATIM, 0), edge + 1), key=lambda index: dialogue[index].id)
    while edge and dialogue[edge].role == "tool":
        edge -= 1
    return dialogue[:edge], dialogue[edge:]


def _window_parts(messages: list[Memory], formatter: Formatter) -> tuple[list[Part], list[Cut]]:
    """Return what fits in the window, in the order in which it would be cut."""
    room = formatter.room
    # Someone who is alone in a chat may still read the messages of those who left.
    has_others = any(message.role == "user" and message.user != room.settings.user for message in messages)
    is_shared = room.is_group or (room.chat is not None and has_others)
    speakers = {"Someone", *room.settings.participants, *room.names.values()} if is_shared else None
    chat_messages = [_as_chat_message(message, speakers) for message in messages]
    sizes = [window.size_of(message, formatter.tokenizer) for message in chat_messages]
    # The last exchange goes last, because the query may refer to it.
    order = sorted(window.dropping_order(chat_messages), key=lambda unit: unit[-1] >= len(messages) - 2)
    units = window.fit_to_budget(order, sizes, window.WINDOW_TOKENS, _WINDOW_STEP)
    kept = {index for unit in units for index in unit}
    # Chat APIs need a tool call's results right after it, so they take the call's position.
    parts = [
        Part(
            WINDOW,
            sources=[messages[index] for index in unit],
            messages=(unit[0], [chat_messages[index] for index in unit]),
        )
        for unit in units
    ]
    return parts, [Cut(WINDOW, message.id) for index, message in enumerate(messages) if index not in kept]


def as_text(message: dict[str, Any]) -> str:
    tool_use = {name: message[name] for name in ("tool_calls", "tool_call_id") if name in message}
    details = "".join(f"\n{escape_json_text(json.dumps(v, ensure_ascii=False))}" for v in tool_use.values())
    return f'<message role="{message["role"]}">{message["content"]}{details}</message>'


def with_speaker(speaker: str | None, text: str, speakers: Collection[str]) -> str:
    """Prefix a message with its speaker's name. They are escaped together, in case the name is a role's."""
    return escape_message(f"{escape_speaker(speaker or 'Someone')}: {text}", speakers)


def _as_chat_message(message: Memory, speakers: Collection[str] | None) -> dict[str, Any]:
    """Users' messages start with their names if there are several `speakers`."""
    if speakers and message.role == "user":
        return {"role": "user", "content": with_speaker(message.speaker, message.text, speakers)}
    result: dict[str, Any] = {"role": message.role, "content": escape_text(message.text)}
    if message.role == "assistant" and message.tool_calls:
        result["tool_calls"] = [_escape_tool_call(call) for call in message.tool_calls]
    elif message.role == "tool":
        result["tool_call_id"] = message.tool_call_id
    return result


def _escape_tool_call(call: dict[str, Any]) -> dict[str, Any]:
    kind = "custom" if "custom" in call else "function"
    if not isinstance(fields := call.get(kind), dict):
        return call
    return {
        **call,
        kind: {name: escape_json_text(v) if isinstance(v, str) else v for name, v in fields.items()},
    }
