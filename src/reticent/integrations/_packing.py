"""A framework's JSON value, in a form that metadata gives back unchanged.

It keeps its structure, so that `redact_stored` sees each string as it was written. What PostgreSQL would alter
is spelled out under a mark, and long strings can move to the memory's text, which has more room.
"""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from reticent.core import limits
from reticent.core.fields import storable
from reticent.errors import InvalidInput, LimitExceeded

SEPARATOR = "\n\x1e\n"
_MARK = "$packed"
_SPECIAL = re.compile("([\0\x1e\ud800-\udfff])")
LONG = 100
# From here on a float is written with an exponent, and jsonb returns it as an integer.
_EXPONENT_FROM = 1e16


def packed(value: Any, moved: list[str] | None = None, level: int = 0) -> Any:
    """Return the value to store. With `moved`, long strings go there, to begin the text, joined by SEPARATOR."""
    if level > limits.METADATA_LEVELS:
        raise LimitExceeded(
            f"The value is nested past the limit of {limits.METADATA_LEVELS} levels. Flatten it."
        )
    if isinstance(value, str):
        return _string(value, moved)
    if isinstance(value, float) and (not abs(value) < _EXPONENT_FROM or str(value) == "-0.0"):
        return {_MARK: "float", "of": value.hex() if math.isfinite(value) else str(value)}
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [packed(part, moved, level + 1) for part in value]
    if not isinstance(value, Mapping):
        raise InvalidInput(f"The value holds a {type(value).__name__}, which is not JSON. Convert it first.")
    if not all(isinstance(key, str) and storable(key) == key for key in value):
        raise InvalidInput(
            "The value's keys must be strings with no NUL or lone surrogate. Convert them first."
        )
    copy = {key: packed(part, moved, level + 1) for key, part in value.items()}
    return {_MARK: "dict", "of": copy} if _MARK in copy else copy


def _string(text: str, moved: list[str] | None) -> Any:
    if len(pieces := _SPECIAL.split(text)) > 1:
        spelled = [ord(piece) if index % 2 else _string(piece, moved) for index, piece in enumerate(pieces)]
        return {_MARK: "pieces", "of": spelled}
    if moved is None or len(text) < LONG or not text.strip():
        return text
    moved.append(text)
    return {_MARK: "text", "of": len(moved) - 1}


def unpacked(stored: Any, text: str) -> Any:
    moved = text.split(SEPARATOR)

    def read(part: Any) -> Any:
        match part:
            case list():
                return [read(one) for one in part]
            case {"$packed": "float", "of": str(number)}:
                return float.fromhex(number)
            case {"$packed": "text", "of": int(index)}:
                # Someone may have revised the text since.
                return moved[index] if index < len(moved) else ""
            case {"$packed": "pieces", "of": list(pieces)}:
                return "".join(chr(one) if isinstance(one, int) else read(one) for one in pieces)
            case {"$packed": "dict", "of": dict(fields)} | dict(fields):
                return {key: read(one) for key, one in fields.items()}
        return part

    return read(stored)


def fits(metadata: Mapping[str, Any]) -> bool:
    written = json.dumps(metadata, ensure_ascii=False, separators=(",", ":"))
    return len(written.encode()) <= limits.METADATA_BYTES
