"""Keeps control characters in users' text from reaching a terminal, whichever command prints them."""

import codecs
import io
import logging
import sys
from collections.abc import Iterable
from typing import TextIO

from reticent.cli import output


class _EscapingOutput(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(output.escape_lines(text))
        return len(text)


class _EscapingRelay(io.TextIOBase):
    """For the resident process, whose output goes to its client's terminal."""

    encoding = "utf-8"

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(output.escape_lines(text))
        return len(text)

    def isatty(self) -> bool:
        return True


class EscapingFormatter(logging.Formatter):
    """For warnings, which may quote a file's name or content."""

    def format(self, record: logging.LogRecord) -> str:
        return output.escape_lines(super().format(record))


def protect_stdout() -> None:
    if not isinstance(stdout := sys.stdout, io.TextIOWrapper):
        if stdout is not None and stdout.isatty():
            sys.stdout = _EscapingRelay(stdout)
        return
    stdout.reconfigure(errors="backslashreplace")
    if stdout.isatty() and stdout is sys.__stdout__:
        stdout.flush()
        buffer = open(stdout.fileno(), "wb", closefd=False)  # noqa: SIM115 - it lasts as long as the process
        sys.stdout = _EscapingOutput(buffer, stdout.encoding, stdout.errors, line_buffering=True)


def print_file(chunks: Iterable[bytes], *, is_json: bool) -> None:
    """A pipe or a file gets the exact bytes. A terminal gets them with control characters escaped."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(chunks)
        return
    escape = output.escape_json if is_json else output.escape
    for text in codecs.iterdecode(chunks, "utf-8-sig"):
        sys.stdout.write("\n".join(map(escape, text.replace("\r\n", "\n").split("\n"))))
