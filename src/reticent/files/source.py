"""A file to read, whether it came from a path, an upload or an archive."""

import codecs
import hashlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any, TextIO, cast

import charset_normalizer

from reticent.errors import InvalidInput
from reticent.files.paths import File, marked_encoding, path_of, unreadable

_BLOCK = 65_536
_LATIN_PAGES = ["cp1252", "cp1250", "cp1254", "cp1257"]
_OTHER_PAGES = [
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "cp932",
    "cp949",
    "cp950",
    "gb18030",
    "cp1252",
]
# Accents come singly or in pairs inside a word, while other scripts fill whole words.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4,}|(?<![A-Za-z])[\xc0-\xff]{2,}(?![A-Za-z])|(?:[\x81-\x83].){3,}")
# Five Hebrew letters have one form for a word's end, and another for the rest.
_HEBREW_END = re.compile(rb"[\xe0-\xfa][\xea\xed\xef\xf3\xf5](?![\xe0-\xfa])")
_NOT_HEBREW = re.compile(
    rb"[\xc0-\xdf\xfb\xfc\xff]|[\xea\xed\xef\xf3\xf5][\xe0-\xfa]|[\xeb\xee\xf0\xf6](?![\xe0-\xfa])"
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FIX = "Name its encoding with --encoding, or save it again as UTF-8."


@dataclass(frozen=True)
class Source:
    """`file` is seekable, and stays its opener's to close. `encoding` is the caller's word on it.

    `warnings` gains a sentence for the report when the encoding had to be guessed.
    """

    name: str
    file: IO[bytes]
    encoding: str | None = None
    warnings: set[str] = field(default_factory=set, compare=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def head(self, size: int = _BLOCK) -> bytes:
        return self.rewound().read(size)

    def sha256(self) -> str:
        return hashlib.file_digest(cast(Any, self.rewound()), "sha256").hexdigest()

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Stream it from the start, decoded, with no byte-order mark, and with every line ending as \\n."""
        encoding = self._codec
        stream = io.TextIOWrapper(self.rewound(), encoding)
        try:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):
                raise
            raise InvalidInput(f"It is cut off, damaged, or not {encoding} text. {_FIX}") from None
        finally:
            # A reader that was left half-way may be collected after the file has been closed.
            if not self.file.closed:
                stream.detach()

    @cached_property
    def _codec(self) -> str:
        head = self.head()
        if marked := marked_encoding(head):
            return marked
        if self.encoding:
            return self.encoding
        if len(_CONTROL.findall(head)) > 1 + len(head) // 100:
            return _wide_encoding(head)
        if self._is_utf8():
            return "utf-8"
        page = _code_page(self._lines_past_ascii())
        self.warnings.add(
            f"It is not UTF-8, and was read as {page}, which is a guess. If its letters came out wrong, "
            "name its encoding with --encoding (encoding)."
        )
        return page

    def _is_utf8(self) -> bool:
        """Damaged UTF-8 counts, so that it is refused, and not misread as a code page."""
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        file, sound, broken = self.rewound(), 0, 0
        while block := file.read(_BLOCK):
            text = decoder.decode(block)
            sound += len(text) - len(text.encode("ascii", "ignore"))
            broken += len(block) - len(text.encode())
        return sound >= broken

    def _lines_past_ascii(self) -> bytes:
        file, sample = self.rewound(), bytearray()
        while len(sample) < _BLOCK and (block := file.read(_BLOCK) + file.readline(16 * _BLOCK)):
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        return bytes(sample)


@contextmanager
def open_source(file: File, name: str, encoding: str | None) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            path = path_of(file)
            stream: IO[bytes] = file if path is None else stack.enter_context(path.open("rb"))  # type: ignore[assignment]
            if not stream.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, copy)
                stream = copy
            if not stream.seek(0, os.SEEK_END):
                raise InvalidInput("It is empty.")
            yield Source(name, stream, encoding)
        except OSError as error:
            raise InvalidInput(unreadable(error)) from None


def _wide_encoding(head: bytes) -> str:
    # Spaces, digits and line endings put their zero byte on one side.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > 4 * min(even, odd):
        encoding = "utf-16-le" if odd > even else "utf-16-be"
        text = head.decode(encoding, "ignore")
        if charset_normalizer.from_bytes(text.encode(), cp_isolation=["utf_8"], threshold=0.5):
            return encoding
    raise InvalidInput("It is not text, nor a kind of file that can be read. Save it as text, in UTF-8.")


def _code_page(sample: bytes) -> str:
    """A short text fits many code pages, so the commonest of its kind stands unless another is clearly better."""
    high = len(sample) - len(sample.decode("ascii", "ignore"))
    latin = sum(map(len, _OTHER_SCRIPT.findall(sample))) * 2 <= high
    # Hebrew's letters are all small Cyrillic ones too.
    if not latin and high > 7 and _HEBREW_END.search(sample) and not _NOT_HEBREW.search(sample):
        with suppress(UnicodeError):
            sample.decode("cp1255")
            return "cp1255"
    pages = _LATIN_PAGES if latin else _OTHER_PAGES
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=pages, threshold=10 if latin else 0.2, preemptive_behaviour=False
    )
    if (best := matches.best()) is None:
        raise InvalidInput(f"Its encoding cannot be told. {_FIX}")
    usual = next((match for match in matches if pages[0] in match.could_be_from_charset), None)
    if usual is None:
        return best.encoding
    better = best.coherence > usual.coherence + 0.1 or (best.chaos < 0.1 and best.chaos < usual.chaos - 0.02)
    return best.encoding if better and high > 4 else pages[0]
