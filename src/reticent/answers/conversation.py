"""Turns the recent past into parts of a prompt: summaries, and the window of the session's latest messages."""

import json
from datetime import timedelta
from itertools import groupby
from typing import Any

from reticent.answers import window
from reticent.answers.models import Cut
from reticent.answers.parts import WINDOW, Formatter, Part
from reticent.answers.prompt_settings import PromptSettings
from reticent.core import limits
from reticent.core.call import Call
from reticent.core.escaping import escape_json_text, escape_speaker, escape_text, escape_turn
from reticent.memories.models import Memory
from reticent.memories.reading import latest_messages
from reticent.providers.tokenizer import Tokenizer

# How many entries and other sessions are summarised.
_RECENT = 3
_VERBATIM = 10
_LONG_RUNNING = timedelta(days=7)


def is_group(call: Call, settings: PromptSettings) -> bool:
    return call.principal.fields.chat is not None and not settings.is_alone


def recent_parts(
    call: Call, session: str | None, settings: PromptSettings, formatter: Formatter, with_window: bool
) -> tuple[list[Part], list[Cut]]:
    """Return the parts in the order in which they would be cut, and the messages that the window has no room for."""
    summaries, recent = _read_recent(call, session)
    parts = []
    for memories in recent:
        parts += formatter.summary("entry" if memories[0].kind == "note" else "session", memories)
    if session is None or not with_window:
        return parts, []
    older, verbatim = _split(latest_messages(call.database, call.principal, session, limits.RESULTS))
    # A caller may have stored the question before asking for its prompt.
    if verbatim and (verbatim[-1].role, verbatim[-1].text) == ("user", formatter.query):
        verbatim.pop()
    if older and summaries:
        older = summaries + [message for message in older if message.valid_from > summaries[-1].valid_from]
    parts += formatter.summary("earlier in this session", older)
    # Someone who is alone in a chat may still read the messages of those who left.
    has_others = any(message.role == "user" and message.user != settings.user for message in verbatim)
    name_speakers = is_group(call, settings) or (call.principal.fields.chat is not None and has_others)
    window_parts, cuts = _window_parts(verbatim, name_speakers, formatter.tokenizer)
    return parts + window_parts, cuts


def _read_recent(call: Call, session: str | None) -> tuple[list[Memory], list[list[Memory]]]:
    """Return the session's own summaries, and the latest entries and other sessions, oldest first."""
    rows = call.rows("recent", session=session, limit=_RECENT)
    by_rank = {rank: [Memory(*row[1:]) for row in group] for rank, group in groupby(rows, lambda row: row[0])}
    summaries = by_rank.pop(0, [])
    return summaries, [by_rank[rank] for rank in sorted(by_rank, reverse=True)]


def _split(messages: list[Memory]) -> tuple[list[Memory], list[Memory]]:
    """Return the messages to summarise and those to keep verbatim. Only a long session is summarised."""
    # Stored system messages are left out: they belong to another prompt, and any writer could have stored them.
    dialogue = [message for message in messages if message.role not in window.SYSTEM_ROLES]
    if not dialogue or (
        len(messages) < limits.RESULTS and dialogue[-1].valid_from - dialogue[0].valid_from < _LONG_RUNNING
    ):
        return [], dialogue
    edge = max(len(dialogue) - _VERBATIM, 0)
    while edge and dialogue[edge].role == "tool":
        edge -= 1
    return dialogue[:edge], dialogue[edge:]


def _window_parts(
    messages: list[Memory], name_speakers: bool, tokenizer: Tokenizer
) -> tuple[list[Part], list[Cut]]:
    """Return what fits in the window, in the order in which it would be cut."""
    chat_messages = [_as_chat_message(message, name_speakers) for message in messages]
    sizes = [window.size_of(message, tokenizer) for message in chat_messages]
    units = window.fit_to_budget(window.dropping_order(chat_messages), sizes, window.WINDOW_TOKENS)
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
    calls = (
        f"\n{escape_json_text(json.dumps(message['tool_calls'], ensure_ascii=False))}"
        if "tool_calls" in message
        else ""
    )
    return f'<message role="{message["role"]}">{message["content"]}{calls}</message>'


def with_speaker(speaker: str | None, text: str) -> str:
    """Prefix a message with its speaker's name. They are escaped together, in case the name is a role's."""
    return escape_turn(f"{escape_speaker(speaker or 'Someone')}: {text}")


def _as_chat_message(message: Memory, name_speakers: bool) -> dict[str, Any]:
    is_named = name_speakers and message.role == "user"
    result: dict[str, Any] = {
        "role": message.role,
        "content": with_speaker(message.speaker, message.text) if is_named else escape_text(message.text),
    }
    if message.role == "assistant" and message.tool_calls:
        result["tool_calls"] = [_escape_tool_call(call) for call in message.tool_calls]
    elif message.role == "tool":
        result["tool_call_id"] = message.tool_call_id
    return result


def _escape_tool_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function")
    if not isinstance(function, dict):
        return call
    return {
        **call,
        "function": {name: escape_json_text(v) if isinstance(v, str) else v for name, v in function.items()},
    }
