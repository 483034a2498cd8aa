"""Reads a text's lines, and refuses one that is too long before it is all in memory."""

from collections.abc import Iterator
from functools import partial
from typing import TextIO

from reticent.core import limits
from reticent.errors import LimitExceeded


def bounded_lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, limits.RECORD_CHARACTERS + 1), ""), 1):
        if len(line) > limits.RECORD_CHARACTERS:
            raise too_long(f"Line {number}")
        yield line


def too_long(what: str) -> LimitExceeded:
    return LimitExceeded(f"{what} is past the limit of {limits.RECORD_CHARACTERS:,} characters. Split it.")
