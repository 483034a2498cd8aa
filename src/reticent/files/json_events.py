"""The one way to the streaming JSON parser, which mishandles lone surrogates and numbers of extreme size."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson

from reticent.errors import InvalidInput
from reticent.files.json_escapes import HIGH, unambiguous, without_lone_surrogates

# Python makes no integer of more, and the parser carries on as if it had.
_MOST_DIGITS = 4_300
_LONG_NUMBER = re.compile(rf"(?<![0-9])[0-9]{{{_MOST_DIGITS + 1}}}")
_OPEN_ESCAPE = re.compile(rf"({HIGH})?(\\(u\w{{0,3}})?)?\Z")
_TOO_LARGE = "The JSON has a number that is too large to read. Put it in quotes."


class JsonEvents:
    """Iterates over ijson's (event, value). `lines` is how many have been read so far."""

    def __init__(self, text: TextIO, *, multiple_values: bool = False) -> None:
        self._text, self._multiple_values = text, multiple_values
        self._held = self._bare = ""
        self._in_string = False
        self.lines = 1

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        try:
            yield from ijson.basic_parse(self, multiple_values=self._multiple_values)
        except ArithmeticError:
            raise InvalidInput(_TOO_LARGE) from None

    def read(self, size: int) -> bytes:
        """For the parser, which takes only UTF-8."""
        fresh = self._text.read(size)
        self.lines += fresh.count("\n")
        chunk = unambiguous(self._held + fresh)
        unfinished = _OPEN_ESCAPE.search(chunk[-11:]) if len(fresh) == size else None
        self._held = unfinished[0] if unfinished else ""
        chunk = chunk.removesuffix(self._held)
        self._check_numbers(chunk)
        return without_lone_surrogates(chunk).encode()

    def _check_numbers(self, chunk: str) -> None:
        pieces = chunk.split('"')
        self._bare = self._bare[-_MOST_DIGITS:] + " ".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        if _LONG_NUMBER.search(self._bare):
            raise InvalidInput(_TOO_LARGE)
