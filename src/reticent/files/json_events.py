"""Feeds text to ijson, guarded against two faults of its C backend, which tests/files/test_json_stream.py shows.

That backend crashes the process on an integer of over 4,300 digits, and garbles or refuses lone surrogates. ijson's
Python backend has neither fault, but it took 48 MB and 16 times as long for a 30 MB file of long strings.
"""

import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson

from reticent.core import limits
from reticent.errors import InvalidInput
from reticent.files.json_escapes import HIGH_SURROGATE, escape_quotes, without_lone_surrogates
from reticent.files.lines import too_long

# Python's limit on converting text to an integer.
_MAX_DIGITS = 4_300
_LONG_NUMBER = re.compile(rf"(?<![0-9])[0-9]{{{_MAX_DIGITS + 1}}}")
_OPEN_ESCAPE = re.compile(rf"({HIGH_SURROGATE})?(\\(u\w{{0,3}})?)?\Z")
_TOO_LARGE = "The JSON has a number that is too large to read. Put it in quotes."


class JsonEvents:
    """Iterates over ijson's (event, value). `lines` is how many have been read so far."""

    def __init__(self, text: TextIO, *, multiple_values: bool = False) -> None:
        self._text, self._multiple_values = text, multiple_values
        self._unfinished_escape = self._outside_strings = ""
        self._in_string = False
        self._string_length = 0
        self.lines = 1

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        try:
            yield from ijson.basic_parse(self, multiple_values=self._multiple_values)
        except ArithmeticError:
            raise InvalidInput(_TOO_LARGE) from None

    def read(self, size: int) -> bytes:
        """ijson calls this, and takes only UTF-8."""
        text = self._text.read(size)
        self.lines += text.count("\n")
        chunk = escape_quotes(self._unfinished_escape + text)
        unfinished = _OPEN_ESCAPE.search(chunk[-11:]) if len(text) == size else None
        self._unfinished_escape = unfinished[0] if unfinished else ""
        chunk = chunk.removesuffix(self._unfinished_escape)
        self._check_numbers(chunk)
        self._string_length = self._string_length + len(chunk) if self._in_string and '"' not in chunk else 0
        if self._string_length > limits.RECORD_CHARACTERS:
            raise too_long(f"A string at line {self.lines}")
        return without_lone_surrogates(chunk).encode()

    def _check_numbers(self, chunk: str) -> None:
        pieces = chunk.split('"')
        self._outside_strings = self._outside_strings[-_MAX_DIGITS:] + " ".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        if _LONG_NUMBER.search(self._outside_strings):
            raise InvalidInput(_TOO_LARGE)
