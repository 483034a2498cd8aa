"""Which parts of a write are redacted: its content, and not the ids and labels by which it is found."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator

from reticent.core import limits
from reticent.core.validation import Input
from reticent.errors import LimitExceeded
from reticent.memories.drafts import Draft
from reticent.redaction.redactor import KINDS, Hideable, Redactor

_CONTENT = ("rationale", "options", "metadata", "url")
_CALL_LABELS = ("id", "type", "name")


def listed_kinds(value: object) -> object:
    """Accept a list, names separated by commas, or `all`."""
    if value in ("all", ["all"]):
        return list(KINDS)
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


class RedactionFields(Input):
    """The kinds that are redacted before text is stored."""

    kinds: Annotated[list[Hideable], BeforeValidator(listed_kinds)]


def redacted(draft: Draft, redactor: Redactor) -> Draft:
    copy = draft | {name: redactor.value(draft[name]) for name in _CONTENT if name in draft}
    if (text := draft.get("text")) is not None:
        copy["text"] = _json_text(text, redactor) if draft.get("role") == "tool" else redactor.text(text)
        if len(copy["text"]) > limits.TEXT_CHARACTERS:
            raise LimitExceeded(
                f"A text has {len(copy['text']):,} characters once it is redacted, and the limit is "
                f"{limits.TEXT_CHARACTERS:,}. Store it in several parts."
            )
    if "tool_calls" in draft:
        copy["tool_calls"] = [_call(call, redactor) for call in draft["tool_calls"]]
    return copy


def _call(call: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    """A model that is sent the call again must still be able to read it."""
    copy: dict[str, Any] = {}
    for name, part in call.items():
        if name in _CALL_LABELS and isinstance(part, str):
            copy[name] = part
        elif name == "function" and isinstance(part, dict):
            copy[name] = _call(part, redactor)
        elif name == "arguments" and isinstance(part, str):
            copy[name] = _json_text(part, redactor)
        else:
            copy |= redactor.value({name: part})
    return copy


def _json_text(text: str, redactor: Redactor) -> str:
    """JSON stays JSON, and its escapes hide nothing."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return redactor.text(text)
    hidden = redactor.value(value)
    if hidden == value:
        return text
    # Escaping again what cannot be stored: a lone surrogate.
    return json.dumps(hidden, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("A repeated key's first value would go unseen.")
    return mapping
