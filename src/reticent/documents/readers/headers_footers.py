"""Leaves out a PDF's running headers, footers and page numbers. A line in doubt is kept."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from reticent.documents.readers.pdf_pages import Line, Page

# Pages on either side to compare with. Headers alternate, and change with the chapter.
_NEARBY_PAGES = 4
_MARGIN = 0.13
# TeX sets the page number well inside the page.
_MARGIN_OF_NUMBERS = 0.2
_MAX_LINES = 3
# Covers and front matter put the printed number out of step by up to this much.
_MAX_OFFSET = 40

_PAGE = r"(?:page|pg\.?|p\.|seite|p[aá]gina|p[aá]g\.|strona|sida|side|стр\.|страница)"
_OF = r"(?:/|of|von|de|sur|di|van|av|z|из)"
_DASH = r"[-\u2013\u2014|·•]"
_NUMBER = re.compile(r"(\d{1,9})")
_LONE_PAGE_NUMBER = re.compile(
    rf"(?:{_DASH}|[ (\[])*(?:{_PAGE}\W*)?(\d{{1,5}})(?: ?{_OF} ?\d+)?(?:\W*{_PAGE})?(?:{_DASH}|[ )\]])*",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r" (\d{1,5})$")
_ROMAN = re.compile(r"[- ]*(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})[- ]*")
_BEFORE_COUNTER = re.compile(rf"(?:\b{_PAGE}|(?:^| ){_DASH}|第) ?$", re.IGNORECASE)


def without_headers_and_footers(pages: Iterable[Page], body_size: float) -> Iterator[Page]:
    window: deque[tuple[Page, list[Line]] | None] = deque(
        [None] * _NEARBY_PAGES * 2, maxlen=_NEARBY_PAGES * 2 + 1
    )
    for entry in chain(((page, _in_margins(page)) for page in pages), [None] * _NEARBY_PAGES):
        window.append(entry)
        if middle := window[_NEARBY_PAGES]:
            page, margin = middle
            others = [other for other in window if other and other is not middle]
            numbers = [line for line in margin if _is_page_number(line, page, others)]
            running = [
                line for line in margin if _is_running_line(line, page, others, body_size, bool(numbers))
            ]
            kept = [line for line in page.lines if line not in numbers and line not in running]
            if not kept and not page.pictured and not any(len(p.lines) > len(e) for p, e in others):
                # With no body anywhere near, these lines are the body.
                kept = [line for line in page.lines if line not in numbers]
            yield replace(page, lines=kept)


def _in_margins(page: Page) -> list[Line]:
    """The outermost lines, where a gap sets them apart from the rest."""
    found: list[Line] = []
    ordered = sorted(page.lines, key=lambda line: line.down)
    for lines, margin in ((ordered, 0.0), (ordered[::-1], page.height)):
        apart = 0
        for at, line in enumerate(lines[:_MAX_LINES]):
            number = _LONE_PAGE_NUMBER.fullmatch(line.text) or _ROMAN.fullmatch(line.text)
            if abs(line.down - margin) > page.height * (_MARGIN_OF_NUMBERS if number else _MARGIN):
                break
            gap = abs(lines[at + 1].down - line.down) if at + 1 < len(lines) else page.height
            inner = abs(lines[at + 2].down - lines[at + 1].down) if at + 2 < len(lines) else 0
            if gap > 1.6 * line.size and (number or gap > min(1.2 * inner, 2.6 * line.size)):
                apart = at + 1
        found += lines[:apart]
    return found


def _lines_at_same_height(
    line: Line, page: Page, others: list[tuple[Page, list[Line]]]
) -> Iterator[tuple[str, int]]:
    """Yield the text at the same position on nearby pages, and how many pages away it is."""
    for other, margin in others:
        for peer in margin:
            shift = peer.down - line.down
            if min(abs(shift), abs(shift - other.height + page.height)) < 3 and peer.size == line.size:
                yield peer.text, other.number - page.number


def _is_page_number(line: Line, page: Page, others: list[tuple[Page, list[Line]]]) -> bool:
    if _ROMAN.fullmatch(line.text):
        return page.number <= _MAX_OFFSET and any(len(other.lines) > 1 for other, _ in others)
    if not (own := _LONE_PAGE_NUMBER.fullmatch(line.text)):
        return False
    if int(own[1]) == page.number and len(page.lines) > 1:
        return True
    # An offprint may start at page 311, but years and order numbers count up too.
    if int(own[1]) - page.number >= 1000 and not re.search(_PAGE, line.text, re.IGNORECASE):
        return False
    # A chapter's first page has the number alone, and those around have it at the end of their header.
    return any(
        (peer := _LONE_PAGE_NUMBER.fullmatch(text) or _LAST_NUMBER.search(text))
        and int(peer[1]) - int(own[1]) == distance
        for text, distance in _lines_at_same_height(line, page, others)
    )


def _is_running_line(
    line: Line, page: Page, others: list[tuple[Page, list[Line]]], body: float, numbered: bool
) -> bool:
    small = line.size < body
    if not small and line.down < page.height / 2 and line.text.endswith((".", ",", ":", "?", "!")):
        return False
    own = _NUMBER.split(line.text)
    repeats = 0
    for text, distance in _lines_at_same_height(line, page, others):
        peer = _NUMBER.split(text)
        if peer == own:
            repeats += 1
        elif peer[::2] == own[::2] and not numbered:
            at, *more = (at for at in range(1, len(own), 2) if own[at] != peer[at])
            if not more and int(peer[at]) - int(own[at]) == distance:
                repeats += _counts_pages(own, at, page, small, line.size > body)
    # A large line is a heading, unless it stands over every page.
    return repeats >= (max(len(others), 1) if line.size > body * 1.15 else 1)


def _counts_pages(parts: list[str], at: int, page: Page, small: bool, large: bool) -> bool:
    """Distinguish "Manual, page 3" from "Invoice 1003" and "Step 3", which also go up by one."""
    before, after = "".join(parts[:at]), "".join(parts[at + 1 :])
    if abs(int(parts[at]) - page.number) > _MAX_OFFSET or large:
        return False
    if _BEFORE_COUNTER.search(before):
        return True
    if not before or not after or re.fullmatch(rf" ?{_OF} ?\d+", after):
        words = len(re.findall(r"[^\W\d]{2,}", before or after))
        return small or (words > 1 and not after.startswith((".", ")")) and not after.endswith("."))
    return False
