"""A stored session, as the window of a prompt."""

import json
from datetime import timedelta
from typing import Any

from reticent.answers import window
from reticent.answers.models import Cut
from reticent.answers.pieces import WINDOW, Piece
from reticent.core import limits
from reticent.core.escaping import inert, inert_json, speaker_name, spoken
from reticent.memories.models import Memory
from reticent.providers.token_estimate import Tokenizer

_VERBATIM = 10
_LONG_RUNNING = timedelta(days=7)


def divided(messages: list[Memory]) -> tuple[list[Memory], list[Memory]]:
    """Return the messages to summarise and those to keep verbatim. Only a long session has any of the first."""
    # A stored system message was another prompt's, and anyone who can write could have stored it.
    said = [message for message in messages if message.role not in window.INSTRUCTING]
    if not said or (
        len(messages) < limits.RESULTS and said[-1].valid_from - said[0].valid_from < _LONG_RUNNING
    ):
        return [], said
    edge = max(len(said) - _VERBATIM, 0)
    while edge and said[edge].role == "tool":
        edge -= 1
    return said[:edge], said[edge:]


def pieces(messages: list[Memory], is_group: bool, tokenizer: Tokenizer) -> tuple[list[Piece], list[Cut]]:
    """Return what fits in the window, in the order in which it would be cut."""
    shaped = [_shaped(message, is_group) for message in messages]
    sizes = [window.size_of(message, tokenizer) for message in shaped]
    units = window.fitting(window.dropping_order(shaped), sizes, window.WINDOW_TOKENS)
    kept = {index for unit in units for index in unit}
    # Chat APIs want a call's results right after it, so a unit's messages share its place.
    found = [
        Piece(
            WINDOW,
            sources=[messages[index] for index in unit],
            messages=(unit[0], [shaped[index] for index in unit]),
        )
        for unit in units
    ]
    return found, [Cut(WINDOW, message.id) for index, message in enumerate(messages) if index not in kept]


def as_text(message: dict[str, Any]) -> str:
    calls = (
        f"\n{inert_json(json.dumps(message['tool_calls'], ensure_ascii=False))}"
        if "tool_calls" in message
        else ""
    )
    return f'<message role="{message["role"]}">{message["content"]}{calls}</message>'


def turn(speaker: str | None, text: str) -> str:
    """Return a group member's words under their name. Escaping both together covers a name that is a role."""
    return spoken(f"{speaker_name(speaker or 'Someone')}: {text}")


def _shaped(message: Memory, is_group: bool) -> dict[str, Any]:
    is_named = is_group and message.role == "user"
    shaped: dict[str, Any] = {
        "role": message.role,
        "content": turn(message.speaker, message.text) if is_named else inert(message.text),
    }
    if message.role == "assistant" and message.tool_calls:
        shaped["tool_calls"] = [_inert_call(call) for call in message.tool_calls]
    elif message.role == "tool":
        shaped["tool_call_id"] = message.tool_call_id
    return shaped


def _inert_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function")
    if not isinstance(function, dict):
        return call
    return {
        **call,
        "function": {name: inert_json(v) if isinstance(v, str) else v for name, v in function.items()},
    }
