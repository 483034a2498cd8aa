"""Packs and splits a reader's blocks into chunks, each under a line that says where it stands."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from semantic_text_splitter import TextSplitter

from reticent.documents.models import Chunk
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage, Row, Title

# PostgreSQL stores no NUL, and UTF-8 has no half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def chunked(blocks: Iterable[Block], stem: str, most_bytes: int) -> Iterator[Chunk | Omission]:
    """`stem` is the title of a document that gives none."""
    title = ""
    path: list[Heading] = []
    section: _Section | None = None
    for block in blocks:
        if isinstance(block, Omission):
            yield block
        elif isinstance(block, Title):
            title = title or _line(block.text)
        elif isinstance(block, Heading):
            if not (text := _line(block.text)):
                continue
            if section:
                yield from section.close(has_subsection=bool(path) and block.level > path[-1].level)
            title = title or (text if block.level <= 1 else _line(stem))
            path = [*(outer for outer in path if outer.level < block.level), Heading(block.level, text)]
            section = _Section(title, [heading.text for heading in path], most_bytes)
        elif isinstance(block, Row) or block.text.strip():
            title = title or _line(stem)
            section = section or _Section(title, [], most_bytes)
            yield from section.add(block)
    if section:
        yield from section.close(has_subsection=False)


class _Section:
    """What stands directly under one heading. It knows nothing of the others, so their edits leave it alone."""

    def __init__(self, title: str, headings: list[str], most_bytes: int) -> None:
        self._title, self._headings = title, headings
        names = headings if headings[:1] == [title] else [title, *headings]
        self._first_line = _shortened(names, most_bytes // 4)
        self._room = most_bytes - _size(self._first_line) - 1
        self._place: dict[str, Any] = {}
        self._words = ""
        self._empty = True
        # A heading too long for the first line is said in full among the words.
        self._unsaid = headings[-1] if headings and not self._first_line.endswith(headings[-1]) else ""

    def add(self, block: Passage | Row) -> Iterator[Chunk]:
        place: dict[str, Any] = {"page": block.page}
        if isinstance(block, Row):
            place |= {"sheet": block.sheet, "row": block.number}
            parts, gap = list(_row_parts(block.cells, self._room)), "\n"
        else:
            parts, gap = _split(_cleaned(block.text).strip("\n").rstrip(), self._room), "\n\n"
        if not parts:
            return
        place = {key: value for key, value in place.items() if value is not None}
        if place != self._place or "row" in place or len(parts) > 1:
            yield from self._flush()
        self._place, self._empty = place, False
        yield from self._pack(_split(self._unsaid, self._room), gap)
        self._unsaid = ""
        yield from self._pack(parts, gap)

    def close(self, *, has_subsection: bool) -> Iterator[Chunk]:
        if self._empty and self._headings and (self._unsaid or not has_subsection):
            yield from self._pack(_split(self._headings[-1], self._room), " ")
        yield from self._flush()

    def _pack(self, parts: list[str], gap: str) -> Iterator[Chunk]:
        for index, part in enumerate(parts):
            if index or _size(self._words + gap + part) > self._room:
                yield from self._flush()
            self._words = self._words + gap + part if self._words else part

    def _flush(self) -> Iterator[Chunk]:
        if self._words:
            metadata = {"title": self._title, "headings": list(self._headings), **self._place}
            yield Chunk(f"{self._first_line}\n{self._words}", metadata)
        self._words = ""


def _row_parts(cells: list[tuple[str, str]], room: int) -> Iterator[str]:
    part = ""
    for column, value in cells:
        for cell in _labelled(_line(column), _line(value), room):
            if part and _size(f"{part}; {cell}") > room:
                yield part
                part = ""
            part = f"{part}; {cell}" if part else cell
    if part:
        yield part


def _labelled(column: str, value: str, room: int) -> list[str]:
    """A cell in pieces that fit, each after its column's name."""
    if not column or not value:
        return _split(value, room)
    if _size(whole := f"{column}: {value}") <= room:
        return [whole]
    label = _cut(column, room // 2)
    pieces = [f"{label}: {piece}" for piece in _split(value, room - _size(label) - 2)]
    return pieces if label == column else [*_split(column, room), *pieces]


def _shortened(names: list[str], most: int) -> str:
    """Drop the outer headings first, then the title, and only then the end of the innermost heading."""
    title, *inner = names
    choices = [names]
    choices += [[title, "…", *inner[start:]] for start in range(1, len(inner))]
    choices += [["…", *inner[start:]] for start in range(len(inner))]
    lines = (" > ".join(choice) for choice in choices)
    return next((line for line in lines if _size(line) <= most), None) or _cut(names[-1], most)


def _cut(text: str, most: int) -> str:
    if _size(text) <= most:
        return text
    return text.encode()[: max(most - _size("…"), 0)].decode(errors="ignore").rstrip() + "…"


def _split(text: str, room: int) -> list[str]:
    if _size(text) <= room:
        return [text] if text.strip() else []
    # The splitter's time grows with the square of a text that has no sentences, so it is given a window at a time.
    parts, start, window = [], 0, 4 * room
    while len(text) - start > window:
        found = _splitter(room).chunk_indices(text[start : start + window])
        # The window's edge may have cut the last part short.
        resume = found.pop()[0] if found and found[-1][0] else window
        parts += [part for _, part in found]
        start += resume
    return parts + _splitter(room).chunks(text[start:])


@lru_cache(maxsize=256)
def _splitter(room: int) -> TextSplitter:
    return TextSplitter.from_callback(_size, room)


def _size(text: str) -> int:
    return len(text.encode())


def _cleaned(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", _COLOUR_CODE.sub("", text)).replace("\xa0", " ")


def _line(text: str) -> str:
    return " ".join(_cleaned(text).split())
