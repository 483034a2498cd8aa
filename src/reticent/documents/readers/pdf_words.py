"""Takes a PDF page's words, ruled lines and pictures from PDFium, each with its place."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

# Only ligatures are folded: NFKC on everything would turn 10² into 102. PDFium has two codes for a line's hyphen.
_FOLDED = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)} | {
    2: "-",
    0xFFFE: "-",
}
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ufdd0-\ufdef]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|-mediital|cmbx|sfbx", re.IGNORECASE)
_RULE_WIDTH = 2.5
# A drawing has more, and its lines are no table's.
_MAX_SEGMENTS = 20_000


class _Style(NamedTuple):
    size: float
    bold: bool
    turn: int
    is_invisible: bool
    is_bitmap: bool


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True, eq=False)
class Word:
    """Places are in points, from the top left of the page when it is turned so that the word is upright."""

    letters: list[tuple[str, float]]
    left: float
    right: float
    down: float
    size: float
    bold: bool = False
    spaced: bool = True
    turn: int = 0
    # Its position in the order of reading.
    order: int = 0
    # The address of the page object that draws it.
    drawn_by: int = 0

    @property
    def text(self) -> str:
        text = "".join(letter for letter, _ in self.letters)
        # Where wchar_t has 16 bits, a rare character comes as a surrogate pair.
        return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


@dataclass
class Content:
    """`turn` is the quarter turns of most of the text, by which `height` and `rules` are measured."""

    bounds: tuple[float, float, float, float]
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    turn: int = 0
    picture_share: float = 0
    segments: int = 0
    # The order in which texts are painted, and each solid black box with the number of texts under it.
    layers: dict[int, int] = field(default_factory=dict)
    blackouts: list[tuple[Box, int]] = field(default_factory=list)

    @property
    def height(self) -> float:
        return self.box(*self.bounds).bottom

    def point(self, x: float, y: float, turn: int) -> tuple[float, float]:
        left, bottom, right, top = self.bounds
        if not turn:
            return x - left, top - y
        return ((y - bottom, x - left), (right - x, y - bottom), (top - y, right - x))[turn - 1]

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        (a, b), (c, d) = self.point(x0, y0, self.turn), self.point(x1, y1, self.turn)
        return Box(min(a, c), min(b, d), max(a, c), max(b, d))


def read(page: pypdfium2.PdfPage) -> Content:
    content = Content(page.get_bbox())
    text = page.get_textpage()
    content.words = list(_without_overprint(_words(text.raw, content)))
    text.close()
    turns: Counter[int] = Counter()
    for word in content.words:
        turns[word.turn] += len(word.letters)
    content.turn = max(turns, key=lambda turn: turns[turn], default=0)
    _read_graphics(page.raw, pypdfium2.PdfMatrix(), content, is_form=False)
    return content


def _words(text: Any, content: Content) -> Iterator[Word]:
    """Yield words in the order that they are drawn. A change of size or baseline also ends one."""
    x, y, box = ctypes.c_double(), ctypes.c_double(), pdfium.FS_RECTF()
    styles: dict[int, _Style] = {}
    word, spaced = None, True
    has_spaces = is_space_typed = False
    for index in range(pdfium.FPDFText_CountChars(text)):
        code = pdfium.FPDFText_GetUnicode(text, index)
        letter = _FOLDED.get(code) or (chr(code) if 0 < code < 0x110000 else "\ufffd")
        if letter.isspace():
            # PDFium also breaks the line around a superscript, so only places tell where a line ends.
            spaced |= letter not in "\r\n"
            is_space_typed |= not pdfium.FPDFText_IsGenerated(text, index)
            has_spaces |= is_space_typed
            continue
        key = _address(pdfium.FPDFText_GetTextObject(text, index))
        style = styles.get(key) or styles.setdefault(key, _style(text, index))
        size, bold, turn, is_invisible, is_bitmap = style
        # For a glyph that its font does not name, PDFium gives its code. Only in TeX's bitmap fonts is that the letter.
        if _UNPRINTABLE.match(letter) or (
            not is_bitmap and pdfium.FPDFText_HasUnicodeMapError(text, index) == 1
        ):
            letter = "\ufffd"
        pdfium.FPDFText_GetCharOrigin(text, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(text, index, box)
        down = content.point(x.value, y.value, turn)[1]
        left, right = sorted(
            (content.point(box.left, box.top, turn)[0], content.point(box.right, box.bottom, turn)[0])
        )
        if not math.isfinite(left + right + down + size):
            continue
        if word:
            gap = max(left, word.left) - min(right, word.right)
            is_level = (
                turn == word.turn and abs(down - word.down) < 0.12 * size and abs(size - word.size) < 0.6
            )
            spaced |= gap > 0.25 * max(size, word.size)
            if is_invisible and has_spaces and is_level:
                # The text under a scan is stretched to fit the picture, so its gaps say little.
                spaced = is_space_typed or gap > 2 * size
            is_space_typed = False
            if is_level and not spaced:
                word.letters.append((letter, (left + right) / 2))
                word.left, word.right = min(left, word.left), max(right, word.right)
                continue
            yield word
        word, spaced = (
            Word([(letter, (left + right) / 2)], left, right, down, size, bold, spaced, turn, drawn_by=key),
            False,
        )
    if word:
        yield word


def _address(item: Any) -> int:
    return ctypes.cast(item, ctypes.c_void_p).value or 0


def _style(text: Any, index: int) -> _Style:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(text, index, matrix)
    pdfium.FPDFText_GetFontInfo(text, index, name, len(name), None)
    size = abs(pdfium.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    if size < 2:
        # A bitmap font's scale is in its glyphs.
        pdfium.FPDFText_GetLooseCharBox(text, index, box := pdfium.FS_RECTF())
        size = max(size, 10.0 * (abs(box.top - box.bottom) + abs(box.right - box.left) > 2), 0.5)
    turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(text, index))
    is_bold = bool(_BOLD.search(name.value)) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
    return _Style(
        round(size * 2) / 2, is_bold, turn, mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, not name.value
    )


def _without_overprint(words: Iterator[Word]) -> Iterator[Word]:
    """Bold and shadows are faked by printing twice, a little apart."""
    seen: dict[tuple[str, int, int], Word] = {}
    for word in words:
        letters, near = word.letters, 0.12 * word.size
        word.letters = [
            (letter, at)
            for index, (letter, at) in enumerate(letters)
            # The letters of a ligature are at exactly one place.
            if not any(
                letter == other and 0 < abs(at - place) < near
                for other, place in letters[max(index - 30, 0) : index]
            )
        ]
        word.bold |= len(word.letters) < len(letters)
        text, across, down = word.text, int(word.left // 3), int(word.down // 3)
        twins = (seen.get((text, across + dx, down + dy)) for dx in (-1, 0, 1) for dy in (-1, 0, 1))
        if twin := next(
            (t for t in twins if t and abs(t.left - word.left) + abs(t.down - word.down) < 1.7 * near), None
        ):
            twin.bold = True
        else:
            seen[text, across, down] = word
            yield word


def _read_graphics(parent: Any, outer: pypdfium2.PdfMatrix, content: Content, *, is_form: bool) -> None:
    count = pdfium.FPDFFormObj_CountObjects if is_form else pdfium.FPDFPage_CountObjects
    get = pdfium.FPDFFormObj_GetObject if is_form else pdfium.FPDFPage_GetObject
    for index in range(count(parent)):
        kind = pdfium.FPDFPageObj_GetType(item := get(parent, index))
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            content.layers[_address(item)] = len(content.layers)
            continue
        if kind == pdfium.FPDF_PAGEOBJ_PATH and content.segments > _MAX_SEGMENTS:
            continue
        pdfium.FPDFPageObj_GetMatrix(item, own := pdfium.FS_MATRIX())
        matrix = pypdfium2.PdfMatrix.from_raw(own).multiply(outer)
        if kind == pdfium.FPDF_PAGEOBJ_FORM:
            _read_graphics(item, matrix, content, is_form=True)
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            page = content.box(*content.bounds)
            area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
            content.picture_share += area / max(page.right * page.bottom, 1)
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            content.rules += _rules(item, matrix, content)


def _is_solid_black(path: Any) -> bool:
    *colour, opacity = channels = [ctypes.c_uint() for _ in range(4)]
    is_known = pdfium.FPDFPageObj_GetFillColor(path, *channels) and not pdfium.FPDFPageObj_HasTransparency(
        path
    )
    is_clipped = pdfium.FPDFClipPath_CountPaths(pdfium.FPDFPageObj_GetClipPath(path)) > 1
    return (
        bool(is_known) and not is_clipped and opacity.value == 255 and all(one.value < 40 for one in colour)
    )


def _rules(path: Any, matrix: pypdfium2.PdfMatrix, content: Content) -> Iterator[Box]:
    """Yield a path's level and upright strokes, and its thin filled shapes. Shading is no rule."""
    content.segments += (count := pdfium.FPDFPath_CountSegments(path))
    if content.segments > _MAX_SEGMENTS:
        return
    x, y, is_stroked = ctypes.c_float(), ctypes.c_float(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, is_filled := ctypes.c_int(), is_stroked)
    shapes: list[list[tuple[float, float]]] = []
    for index in range(count):
        pdfium.FPDFPathSegment_GetPoint(segment := pdfium.FPDFPath_GetPathSegment(path, index), x, y)
        if not shapes or pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    # A frame is two rectangles in one path, and has a hole.
    if is_filled.value and len(shapes) == 1 and count in (4, 5) and _is_solid_black(path):
        across, up = zip(*shapes[0], strict=True)
        if len({round(x) for x in across}) == len({round(y) for y in up}) == 2:
            content.blackouts.append(
                (content.box(min(across), min(up), max(across), max(up)), len(content.layers))
            )
    for shape in shapes:
        for points in pairwise(shape) if is_stroked.value else [shape]:
            across, up = zip(*points, strict=True)
            box = content.box(min(across), min(up), max(across), max(up))
            thin, long = sorted((box.right - box.left, box.bottom - box.top))
            if thin < _RULE_WIDTH < long < 20_000:
                yield box
