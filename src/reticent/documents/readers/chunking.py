"""Packs and splits a reader's blocks into chunks, each under a line with its title and headings."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from semantic_text_splitter import TextSplitter

from reticent.documents.models import Chunk
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage, Row, Title

# PostgreSQL stores no NUL, and UTF-8 has no half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def chunked(blocks: Iterable[Block], stem: str, max_bytes: int) -> Iterator[Chunk | Omission]:
    """`stem` is the title of a document that gives none."""
    title = ""
    path: list[Heading] = []
    section: _Section | None = None
    for block in blocks:
        if isinstance(block, Omission):
            yield block
        elif isinstance(block, Title):
            title = title or _one_line(block.text)
        elif isinstance(block, Heading):
            if not (text := _one_line(block.text)):
                continue
            if section:
                yield from section.close(has_subsection=bool(path) and block.level > path[-1].level)
            title = title or (text if block.level <= 1 else _one_line(stem))
            path = [*(outer for outer in path if outer.level < block.level), Heading(block.level, text)]
            section = _Section(title, [heading.text for heading in path], max_bytes)
        elif isinstance(block, Row) or block.text.strip():
            title = title or _one_line(stem)
            section = section or _Section(title, [], max_bytes)
            yield from section.add(block)
    if section:
        yield from section.close(has_subsection=False)


class _Section:
    """The content directly under one heading. It is chunked alone, so editing another section does not change it."""

    def __init__(self, title: str, headings: list[str], max_bytes: int) -> None:
        self._title, self._headings = title, headings
        names = headings if headings[:1] == [title] else [title, *headings]
        self._first_line = _breadcrumb(names, max_bytes // 4)
        self._capacity = max_bytes - _size(self._first_line) - 1
        self._position: dict[str, Any] = {}
        self._body = ""
        self._empty = True
        # A long merged cell recurs in each row, and splitting it is slow.
        self._labelled = lru_cache(maxsize=64)(_labelled)
        self._caption = self._long_caption = ""
        # A heading too long for the first line is repeated in full in the body.
        self._overflowing_heading = (
            headings[-1] if headings and not self._first_line.endswith(headings[-1]) else ""
        )

    def add(self, block: Passage | Row) -> Iterator[Chunk]:
        position: dict[str, Any] = {"page": block.page}
        caption = _one_line(block.caption) if isinstance(block, Row) else ""
        if _size(caption) > self._capacity // 2:
            # It is too long to repeat in each chunk of its table.
            if caption != self._long_caption:
                yield from self.add(Passage(caption, block.page))
            self._long_caption, caption = caption, _cut(caption, self._capacity // 4)
        if isinstance(block, Row):
            position |= {"sheet": block.sheet, "row": block.number}
            parts, separator = list(_row_parts(block.cells, self._room(caption), self._labelled)), "\n"
        else:
            parts, separator = _split(_clean(block.text).strip("\n").rstrip(), self._capacity), "\n\n"
        if not parts:
            return
        position = {key: value for key, value in position.items() if value is not None}
        if (position, caption) != (self._position, self._caption) or "row" in position or len(parts) > 1:
            yield from self._flush()
        self._position, self._caption, self._empty = position, caption, False
        yield from self._pack(_split(self._overflowing_heading, self._room(caption)), separator)
        self._overflowing_heading = ""
        yield from self._pack(parts, separator)

    def close(self, *, has_subsection: bool) -> Iterator[Chunk]:
        if self._empty and self._headings and (self._overflowing_heading or not has_subsection):
            yield from self._pack(_split(self._headings[-1], self._capacity), " ")
        yield from self._flush()

    def _pack(self, parts: list[str], separator: str) -> Iterator[Chunk]:
        for index, part in enumerate(parts):
            if index or _size(self._body + separator + part) > self._room(self._caption):
                yield from self._flush()
            self._body = self._body + separator + part if self._body else part

    def _room(self, caption: str) -> int:
        return self._capacity - _size(caption) - bool(caption)

    def _flush(self) -> Iterator[Chunk]:
        if self._body:
            metadata = {"title": self._title, "headings": list(self._headings), **self._position}
            yield Chunk("\n".join(filter(None, (self._first_line, self._caption, self._body))), metadata)
        self._body = ""


def _row_parts(
    cells: list[tuple[str, str]], capacity: int, labelled: Callable[[str, str, int], list[str]]
) -> Iterator[str]:
    part = ""
    for column, value in cells:
        for cell in labelled(column, value, capacity):
            if part and _size(f"{part}; {cell}") > capacity:
                yield part
                part = ""
            part = f"{part}; {cell}" if part else cell
    if part:
        yield part


def _labelled(column: str, value: str, capacity: int) -> list[str]:
    """A cell in pieces that fit, each after its column's name."""
    column, value = _one_line(column), _one_line(value)
    if not column or not value:
        return _split(value, capacity)
    if _size(whole := f"{column}: {value}") <= capacity:
        return [whole]
    label = _cut(column, capacity // 2)
    pieces = [f"{label}: {piece}" for piece in _split(value, capacity - _size(label) - 2)]
    return pieces if label == column else [*_split(column, capacity), *pieces]


def _breadcrumb(names: list[str], max_bytes: int) -> str:
    """Drop the outer headings first, then the title, and only then the end of the innermost heading."""
    title, *inner = names
    choices = [names]
    choices += [[title, "…", *inner[start:]] for start in range(1, len(inner))]
    choices += [["…", *inner[start:]] for start in range(len(inner))]
    lines = (" > ".join(choice) for choice in choices)
    return next((line for line in lines if _size(line) <= max_bytes), None) or _cut(names[-1], max_bytes)


def _cut(text: str, max_bytes: int) -> str:
    if _size(text) <= max_bytes:
        return text
    return text.encode()[: max(max_bytes - _size("…"), 0)].decode(errors="ignore").rstrip() + "…"


def _split(text: str, capacity: int) -> list[str]:
    if _size(text) <= capacity:
        return [text] if text.strip() else []
    # The splitter's time grows with the square of a text that has no sentences, so it is given a window at a time.
    parts, start, window = [], 0, 4 * capacity
    while len(text) - start > window:
        found = _splitter(capacity).chunk_indices(text[start : start + window])
        # The window's edge may have cut the last part short.
        resume = found.pop()[0] if found and found[-1][0] else window
        parts += [part for _, part in found]
        start += resume
    return parts + _splitter(capacity).chunks(text[start:])


@lru_cache(maxsize=256)
def _splitter(capacity: int) -> TextSplitter:
    return TextSplitter.from_callback(_size, capacity)


def _size(text: str) -> int:
    return len(text.encode())


def _clean(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", _COLOUR_CODE.sub("", text)).replace("\xa0", " ")


def _one_line(text: str) -> str:
    return " ".join(_clean(text).split())
