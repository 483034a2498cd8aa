"""Turns bytes into text. Every reader of text files, and the command line's standard input, comes through here."""

import io
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TextIO

import chardet

from reticent.errors import InvalidInput
from reticent.files.paths import name_errors

log = logging.getLogger("reticent")

_BLOCK_BYTES = 512
_DECLARATION_BYTES = 4096
_SAMPLE_BYTES = 131_072
_FIX = "Name its encoding, or save it again as UTF-8."


def detect_encoding(file: IO[bytes], warn: Callable[[str], object], *, is_markup: bool = False) -> str:
    """Return the encoding of a seekable file. `warn` gets a sentence if that is a guess."""
    eras = chardet.EncodingEra
    found = chardet.detect(
        _sample(file),
        # Web pages declare ISO encodings, which other files seldom have.
        encoding_era=eras.MODERN_WEB | eras.LEGACY_ISO if is_markup else eras.MODERN_WEB,
        max_bytes=_SAMPLE_BYTES // 2,
        compat_names=False,
        no_match_encoding=None,
    )
    if (encoding := found["encoding"]) is None:
        raise InvalidInput(f"It is not text, or its encoding cannot be detected. {_FIX}")
    is_declared = is_markup and found["mime_type"] in ("text/html", "text/xml")
    if not is_declared and not encoding.startswith(("utf", "ascii")):
        warn(
            f"It is not UTF-8, and was read as {encoding}, which is a guess. "
            "If its letters came out wrong, name its encoding, or save it as UTF-8."
        )
    return encoding


@contextmanager
def open_text(file: IO[bytes], encoding: str, newline: str | None = None) -> Iterator[TextIO]:
    """Stream a seekable file from its start, without its byte-order mark. The file stays open."""
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding, newline=newline)
    try:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream
    except UnicodeError as error:
        if isinstance(error, UnicodeEncodeError):
            raise
        raise InvalidInput(f"It is cut off, damaged, or not {encoding} text. {_FIX}") from None
    finally:
        # A reader that was abandoned half-way may be collected after the file has been closed.
        if not file.closed:
            stream.detach()


def read_lines(file: IO[bytes], name: str) -> Iterator[str]:
    """Yield a seekable file's lines with their own endings. For input with no report, so a guess is logged."""
    with name_errors(name):
        encoding = detect_encoding(file, lambda warning: log.warning("%s: %s", name, warning))
        with open_text(file, encoding, newline="") as text:
            yield from text


def _sample(file: IO[bytes]) -> bytes:
    """Return a bounded part of the file: its start, where markup declares an encoding, and its first accents."""
    file.seek(0)
    start = b""
    while (block := file.read(_BLOCK_BYTES)) and block.isascii():
        start += block if len(start) < _DECLARATION_BYTES else b""
    if not block:
        file.seek(0)
        return file.read(_SAMPLE_BYTES)
    return start + block + file.read(_SAMPLE_BYTES)
