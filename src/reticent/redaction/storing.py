"""Redacts a draft's content. The ids and labels by which a memory is found stay as they are."""

import json
from typing import Any

from reticent.core import limits
from reticent.errors import LimitExceeded
from reticent.redaction.redactor import Redactor

_CONTENT = ("rationale", "options", "metadata", "url")
_CALL_LABELS = ("id", "type", "name")


def redact_draft(draft: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    copy = draft | {name: redactor.value(draft[name]) for name in _CONTENT if name in draft}
    if (text := draft.get("text")) is not None:
        copy["text"] = _redact_json(text, redactor) if draft.get("role") == "tool" else redactor.text(text)
        if len(copy["text"]) > limits.TEXT_CHARACTERS:
            raise LimitExceeded(
                f"A text has {len(copy['text']):,} characters once it is redacted, and the limit is "
                f"{limits.TEXT_CHARACTERS:,}. Store it in several parts."
            )
    if "tool_calls" in draft:
        copy["tool_calls"] = [_redact_tool_call(call, redactor) for call in draft["tool_calls"]]
    return copy


def _redact_tool_call(call: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    """Keep the call's structure and labels, so that it can be sent to a model again."""
    copy: dict[str, Any] = {}
    for name, part in call.items():
        if name in _CALL_LABELS and isinstance(part, str):
            copy[name] = part
        elif name == "function" and isinstance(part, dict):
            copy[name] = _redact_tool_call(part, redactor)
        elif name == "arguments" and isinstance(part, str):
            copy[name] = _redact_json(part, redactor)
        else:
            copy |= redactor.value({name: part})
    return copy


def _redact_json(text: str, redactor: Redactor) -> str:
    """Redact the parsed value, so that the result is still JSON and no escape sequence conceals a match."""
    try:
        value = json.loads(text, object_pairs_hook=_reject_duplicate_keys)
    except (ValueError, RecursionError):
        return redactor.text(text)
    hidden = redactor.value(value)
    if hidden == value:
        return text
    # A lone surrogate cannot be stored, so it is escaped again.
    return json.dumps(hidden, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("Parsing would drop a repeated key's first value, which would then not be redacted.")
    return mapping
