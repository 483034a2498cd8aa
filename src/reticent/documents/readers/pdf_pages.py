"""Takes a PDF page's lines of text from pypdf, each with its place and size."""

import math
import re
import unicodedata
import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject
from pypdf.generic import ArrayObject, StreamObject

from reticent.errors import InvalidInput

# Only ligatures are folded: NFKC on everything would turn 10² into 102.
_FOLDED = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_SHOWS_TEXT = re.compile(rb"[)>\]]\s*T[jJ]")
# Letters turned into outlines take thousands of strokes, and a border takes few.
_STROKES_OF_A_PICTURE = 500


@dataclass(frozen=True, slots=True)
class Line:
    """`down` is the baseline's distance from the top of the page. It and `size` are in points."""

    text: str
    down: float
    size: float


@dataclass(frozen=True, slots=True)
class Page:
    number: int
    height: float
    lines: list[Line]
    pictured: bool


def read(page: PageObject, number: int) -> Page:
    damaged = InvalidInput(f"Its page {number} is damaged. Save or download it again.")
    if not _intact(page):
        raise damaged
    reading = _PageReader(page)
    page.extract_text(visitor_text=reading.text, visitor_operand_before=reading.operation)
    reading.end_line()
    # Text whose fonts are gone comes out as nothing.
    if (
        not reading.operated
        and (contents := page.get_contents()) is not None
        and _SHOWS_TEXT.search(contents.get_data())
    ):
        raise damaged
    text = "".join(line.text for line in reading.lines)
    if text.count("\ufffd") * 2 > len(text):
        # Its fonts do not say which letters they draw, so it is no better than a scan.
        return Page(number, reading.height, [], pictured=True)
    return Page(number, reading.height, reading.lines, reading.pictured)


class _PageReader:
    def __init__(self, page: PageObject) -> None:
        self.lines: list[Line] = []
        self.pictured = False
        self.operated = False
        self._box = page.mediabox
        self._turn = page.rotation % 360
        self.height = abs(float(self._box.width if self._turn % 180 else self._box.height))
        self._strokes = 0
        self._pieces: list[str] = []
        self._letters: Counter[tuple[float, float]] = Counter()

    def operation(self, operator: bytes, *_: Any) -> None:
        self.operated = True
        self._strokes += operator in (b"c", b"l")
        self.pictured |= operator in (b"Do", b"INLINE IMAGE") or self._strokes > _STROKES_OF_A_PICTURE

    def text(self, text: str, cm: list[float], tm: list[float], _font: Any, size: float) -> None:
        size *= math.hypot(tm[2] * cm[0] + tm[3] * cm[2], tm[2] * cm[1] + tm[3] * cm[3])
        x, y = tm[4] * cm[0] + tm[5] * cm[2] + cm[4], tm[4] * cm[1] + tm[5] * cm[3] + cm[5]
        box = self._box
        down = {90: x - box.left, 180: y - box.bottom, 270: box.right - x}.get(self._turn, box.top - y)
        for at, piece in enumerate(text.split("\n")):
            if at:
                self.end_line()
            self._pieces.append(piece)
            self._letters[float(down), round(abs(size) * 2) / 2] += len(piece.strip())

    def end_line(self) -> None:
        if text := " ".join(_UNPRINTABLE.sub("", "".join(self._pieces)).translate(_FOLDED).split()):
            self.lines.append(Line(text, *self._letters.most_common(1)[0][0]))
        self._pieces.clear()
        self._letters.clear()


def _intact(page: PageObject) -> bool:
    """pypdf salvages what it can of a broken stream, and the rest would be lost silently."""
    if "/Contents" not in page:
        return True
    contents = page["/Contents"]
    for part in contents if isinstance(contents, ArrayObject) else [contents]:
        stream = part.get_object()
        if not isinstance(stream, StreamObject):
            return False
        if "/Filter" not in stream and stream.get_data().startswith(b"x\x9c"):
            return False
        if stream.get("/Filter") in ("/FlateDecode", ["/FlateDecode"]):
            packed, unpacker = StreamObject.get_data(stream), zlib.decompressobj(zlib.MAX_WBITS | 32)
            try:
                for start in range(0, len(packed), 4096):
                    unpacker.decompress(packed[start : start + 4096])
                # Some programs leave off the checksum, or only flush.
                if packed.strip() and not unpacker.eof and b"\0\0\xff\xff" not in packed[-8:]:
                    unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
                    for start in range(2, len(packed), 4096):
                        unpacker.decompress(packed[start : start + 4096])
                    if not unpacker.eof:
                        return False
            except zlib.error:
                return False
    return True
