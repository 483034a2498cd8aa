"""A position in a listing, as text that a caller hands back."""

import base64
import struct
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from reticent.db.timestamps import EPOCH, microseconds
from reticent.errors import InvalidInput


class Cursors:
    """The layout is `struct`'s, with `T` for a time."""

    def __init__(self, *layout: str) -> None:
        self._layout = layout
        self._struct = struct.Struct("!" + "".join(layout).replace("T", "q"))

    def encode(self, *values: object) -> str:
        plain = (microseconds(value) if isinstance(value, datetime) else value for value in values)
        return base64.b16encode(self._struct.pack(*plain)).decode()

    def decode(self, cursor: str) -> list[Any]:
        try:
            values = zip(self._layout, self._struct.unpack(base64.b16decode(cursor)), strict=True)
            return [EPOCH + timedelta(microseconds=value) if kind == "T" else value for kind, value in values]
        except (ValueError, OverflowError, struct.error):
            raise bad_cursor() from None


def bad_cursor() -> InvalidInput:
    return InvalidInput("cursor is not valid. Give the one that the call before returned, unchanged.")


T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a listing. `next` is the cursor for the rest, and None at the end."""

    items: list[T]
    next: str | None
