"""Takes what was forgotten out of the history that a proxy's client sends again."""

import json
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from reticent.answers.completions import ChatMessage, Completion
from reticent.core.call import Call
from reticent.memories.models import Memory
from reticent.profiles.english.words import STOP_WORDS
from reticent.requests.values import REMOVED

_WORD = re.compile(r"\d{3,}|[^\W\d_]{4,}")
# The arguments of a function's call, and of a custom tool's.
EMPTY_INPUTS = {"arguments": "{}", "input": REMOVED}


def replacements(call: Call, session: str, forms: Sequence[set[str]], stored: list[Memory]) -> dict[int, str]:
    """Return, by index, the text to send in place of each message that is forgotten or has lost a value.

    `forms` has each message's text as it was sent, and as it would have been stored.
    """
    if not (texts := [text for one in forms for text in one if text.strip()]):
        return {}
    forgotten = {text for (text,) in call.rows("forgotten_among", session=session, texts=texts)}
    intact = {message.text for message in stored}
    cleaned = [text for text in intact if REMOVED in text and text.replace(REMOVED, "").strip()]
    found = {}
    for index, one in enumerate(forms):
        if one & forgotten:
            found[index] = REMOVED
        elif not one & intact and (left := [kept for kept in cleaned for text in one if _was(kept, text)]):
            found[index] = max(left, key=len)
    return found


def unstored_replies(
    messages: Sequence[ChatMessage], forms: Sequence[set[str]], replaced: dict[int, str], stored: list[Memory]
) -> dict[int, str]:
    """Return replacements for the answers that were never stored, in the turns whose question has lost something.

    The answer to a request to forget is one. It usually names the subject, in words that no comparison would catch.
    """
    intact, found, has_lost = {message.text for message in stored}, {}, False
    for index, (message, texts) in enumerate(zip(messages, forms, strict=False)):
        if message.role == "user":
            has_lost = index in replaced
        elif (
            has_lost
            and message.role == "assistant"
            and message.text
            and not (texts & intact or index in replaced)
        ):
            found[index] = REMOVED
    return found


def unreadable(forms: Sequence[set[str]], replaced: dict[int, str], stored: list[Memory]) -> list[int]:
    """Return the indexes of the messages that are none of those that the room may read."""
    readable = {REMOVED, "", *(message.text for message in stored)}
    return [n for n, texts in enumerate(forms) if texts and n not in replaced and not texts & readable]


def forgotten_words(sent: Completion, kept: Completion) -> list[str]:
    """Return the words, in lower case, that the user wrote and that no one says in what is kept."""
    before = " ".join(message.text for message in sent.messages if message.role == "user")
    after = " ".join(message.text for message in kept.messages if message.role != "tool")
    return sorted({*_WORD.findall(before.lower())} - {*_WORD.findall(after.lower()), *STOP_WORDS})


def without_forgotten_tool_use(sent: Completion, kept: Completion) -> Completion:
    """Empty the earlier tool calls and results that hold a forgotten word, or whose turn has lost something."""
    words, messages = forgotten_words(sent, kept), list(kept.messages)
    turns = list(accumulate(int(message.role == "user") for message in messages))
    changed = {turn for turn, old, new in zip(turns, sent.messages, messages, strict=True) if old != new}

    def is_tainted(turn: int, text: str) -> bool:
        return turn in changed or any(word in text.lower() for word in words)

    for index, (turn, message) in enumerate(zip(turns, messages[: kept.query_index or 0], strict=False)):
        if message.role == "tool" and is_tainted(turn, message.text):
            messages[index] = message.with_text(REMOVED)
        elif message.tool_calls:
            calls = [
                _emptied(call) if is_tainted(turn, _arguments(call)) else call for call in message.tool_calls
            ]
            messages[index] = message.model_copy(update={"tool_calls": calls})
    return kept.model_copy(update={"messages": messages})


def _arguments(call: dict[str, Any]) -> str:
    fields = (one.get(name) for one in call.values() if isinstance(one, dict) for name in EMPTY_INPUTS)
    return json.dumps([*filter(None, fields)], ensure_ascii=False)


def _emptied(call: dict[str, Any]) -> dict[str, Any]:
    return {
        kind: {name: EMPTY_INPUTS.get(name, value) for name, value in one.items()}
        if isinstance(one, dict)
        else one
        for kind, one in call.items()
    }


def _was(cleaned: str, text: str) -> bool:
    """Whether removing values from the text could have left this."""
    first, *middle, last = cleaned.split(REMOVED)
    position = len(first)
    for part in middle:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return text.startswith(first) and text[position:].endswith(last)
