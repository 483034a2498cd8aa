"""Turns bytes into text. Every reader of text files, and the command line's standard input, comes through here."""

import codecs
import io
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TextIO

import charset_normalizer

from reticent.errors import InvalidInput
from reticent.files.paths import name_errors

log = logging.getLogger("reticent")

_BLOCK_BYTES = 512
_SAMPLE_BYTES = 65_536
# UTF-16 without a byte-order mark, and ISO 2022, can be valid UTF-8 too.
_NUL_OR_SHIFT = re.compile(rb"\0|\x1b\$")
_FIX = "Name its encoding, or save it again as UTF-8."


def detect_encoding(file: IO[bytes], warn: Callable[[str], object]) -> str:
    """Return the encoding of a seekable file. `warn` gets a sentence if that is a guess."""
    sample = _sample(file)
    # charset_normalizer ranks by how tidy the text looks, and so takes some valid UTF-8 for a code page, such as a
    # chat with emoji or direction marks. See test_valid_utf8_is_never_taken_for_a_code_page.
    if _is_utf8(sample):
        return "utf-8"
    match = charset_normalizer.from_bytes(sample, preemptive_behaviour=False).best()
    if match is None:
        raise InvalidInput(f"It is not text, or its encoding cannot be detected. {_FIX}")
    if not match.bom and match.encoding not in ("ascii", "utf_8"):
        warn(
            f"It is not UTF-8, and was read as {match.encoding}, which is a guess. "
            "If its letters came out wrong, name its encoding, or save it as UTF-8."
        )
    return match.encoding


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
    """Return a bounded part of the file, from where its bytes first go beyond ASCII."""
    file.seek(0)
    while (block := file.read(_BLOCK_BYTES)) and block.isascii():
        pass
    file.seek(file.tell() - len(block) if block else 0)
    sample = file.read(_SAMPLE_BYTES)
    if not file.read(1):
        return sample
    # A sample that ended inside a character would rule out the right encoding. A byte below "0" at a multiple of
    # four ends a character in the multi-byte encodings, UTF-16 and UTF-32 included.
    return sample[: next((end for end in range(len(sample), 0, -4) if sample[end - 1] < ord("0")), None)]


def _is_utf8(sample: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample)
    except UnicodeDecodeError:
        return False
    return not _NUL_OR_SHIFT.search(sample)
