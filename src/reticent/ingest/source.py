"""A file to read, whether it came from a path, an upload or an archive."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, TextIO

import charset_normalizer

from reticent.model.errors import InvalidInput

_BLOCK = 65_536
# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CODE_PAGES = [f"cp{page}" for page in (1252, 1251, 1250, *range(1253, 1258), 874, 932, 949, 950)] + [
    "gb18030"
]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FIX = "Name its encoding with --encoding, or save it again as UTF-8."


@dataclass(frozen=True)
class Source:
    """`file` is seekable, and stays its opener's to close. `encoding` is the caller's word on it."""

    name: str
    file: IO[bytes]
    encoding: str | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def head(self, size: int = _BLOCK) -> bytes:
        return self.rewound().read(size)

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
        if marked := next((name for mark, name in _MARKS.items() if head.startswith(mark)), None):
            return marked
        if self.encoding:
            return self.encoding
        if len(_CONTROL.findall(head)) > 1 + len(head) // 100:
            return _wide_encoding(head)
        return "utf-8" if self._is_utf8() else _code_page(self._lines_past_ascii())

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
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_CODE_PAGES, preemptive_behaviour=False)
    if (best := matches.best()) is None:
        raise InvalidInput(f"Its encoding cannot be told. {_FIX}")
    # A few accents fit many code pages equally well, and the Western one is by far the commonest.
    western = any("cp1252" in m.could_be_from_charset and m.chaos <= best.chaos for m in matches)
    return "cp1252" if western else best.encoding
