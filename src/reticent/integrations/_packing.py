"""Encodes a framework's JSON value so that it survives a round trip through a memory's metadata.

The structure is kept, so that `redact_stored` sees each string as it was written. Values that PostgreSQL would alter
are escaped under the key "$packed". Long strings can be moved to the memory's text, which has a higher size limit.
"""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from reticent.core import limits
from reticent.core.fields import make_storable
from reticent.errors import InvalidInput, LimitExceeded

SEPARATOR = "\n\x1e\n"
_ESCAPE_KEY = "$packed"
_SPECIAL = re.compile("([\0\x1e\ud800-\udfff])")
LONG_STRING = 100
# From here on a float is written with an exponent, and jsonb returns it as an integer.
_EXPONENT_FROM = 1e16


def pack(value: Any, moved: list[str] | None = None, level: int = 0) -> Any:
    """Return the value to store in metadata.

    If `moved` is given, long strings are appended to it. The memory's text must start with them, joined by SEPARATOR.
    """
    if level > limits.METADATA_LEVELS:
        raise LimitExceeded(
            f"The value is nested past the limit of {limits.METADATA_LEVELS} levels. Flatten it."
        )
    if isinstance(value, str):
        return _pack_string(value, moved)
    if isinstance(value, float) and (not abs(value) < _EXPONENT_FROM or str(value) == "-0.0"):
        return {_ESCAPE_KEY: "float", "of": value.hex() if math.isfinite(value) else str(value)}
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [pack(part, moved, level + 1) for part in value]
    if not isinstance(value, Mapping):
        raise InvalidInput(f"The value holds a {type(value).__name__}, which is not JSON. Convert it first.")
    if not all(isinstance(key, str) and make_storable(key) == key for key in value):
        raise InvalidInput(
            "The value's keys must be strings with no NUL or lone surrogate. Convert them first."
        )
    copy = {key: pack(part, moved, level + 1) for key, part in value.items()}
    return {_ESCAPE_KEY: "dict", "of": copy} if _ESCAPE_KEY in copy else copy


def _pack_string(text: str, moved: list[str] | None) -> Any:
    if len(pieces := _SPECIAL.split(text)) > 1:
        escaped = [
            ord(piece) if index % 2 else _pack_string(piece, moved) for index, piece in enumerate(pieces)
        ]
        return {_ESCAPE_KEY: "pieces", "of": escaped}
    if moved is None or len(text) < LONG_STRING or not text.strip():
        return text
    moved.append(text)
    return {_ESCAPE_KEY: "text", "of": len(moved) - 1}


def unpack(stored: Any, text: str) -> Any:
    moved = text.split(SEPARATOR)

    def read(part: Any) -> Any:
        match part:
            case list():
                return [read(item) for item in part]
            case {"$packed": "float", "of": str(number)}:
                return float.fromhex(number)
            case {"$packed": "text", "of": int(index)}:
                # Someone may have revised the text since.
                return moved[index] if index < len(moved) else ""
            case {"$packed": "pieces", "of": list(pieces)}:
                return "".join(chr(item) if isinstance(item, int) else read(item) for item in pieces)
            case {"$packed": "dict", "of": dict(fields)} | dict(fields):
                return {key: read(item) for key, item in fields.items()}
        return part

    return read(stored)


def fits_metadata(metadata: Mapping[str, Any]) -> bool:
    written = json.dumps(metadata, ensure_ascii=False, separators=(",", ":"))
    return len(written.encode()) <= limits.METADATA_BYTES
