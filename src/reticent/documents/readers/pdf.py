"""Reads a PDF, one page at a time."""

import logging
import pickle
import re
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any, cast

import pypdfium2
from pypdf import PdfReader

from reticent.documents.readers import office, pdf_pages, pdf_words
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage, Row
from reticent.documents.readers.grids import table
from reticent.documents.readers.headers_footers import without_headers_and_footers
from reticent.documents.readers.paragraphs import ends_mid_word, join_lines, paragraphs
from reticent.documents.readers.pdf_columns import Table
from reticent.documents.readers.pdf_pages import Line, Page
from reticent.documents.readers.pdf_streams import Streams
from reticent.documents.readers.pdf_tables import Tables
from reticent.errors import InvalidInput
from reticent.files.source import Source

# pypdf's warnings quote the document.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False

# PDFium is not thread-safe.
_PDFIUM = threading.RLock()
_PAGES_CACHED = 25
_HEADING_CHARACTERS = 200
_NUMBERING = re.compile(r"^(?:(?:chapter|appendix|section|part) \w+\W* |(?:\d+|[a-z](?=\.))(?:\.\d+)*\.? )")


@dataclass(frozen=True, slots=True)
class _Bookmark:
    heading: Heading
    down: float


def blocks(source: Source) -> Iterator[Block]:
    with office.refusing_damage():
        yield from office.with_text(_whole_words(_blocks(_open_pdf(source), source)))


def _open_pdf(source: Source) -> PdfReader:
    if not (head := source.head(1024)):
        raise InvalidInput(office.EMPTY)
    if b"%PDF-" not in head:
        raise InvalidInput("It is damaged, or not a PDF. Download it again, or give it its real extension.")
    # pypdf would fall back on an earlier revision of a file that is cut off.
    source.file.seek(max(source.file.seek(0, 2) - 65_536, 0))
    _, end, after = source.file.read().rpartition(b"%%EOF")
    if not end or re.search(rb"\d \d+ obj", after):
        raise InvalidInput(office.DAMAGED)
    try:
        reader = PdfReader(source.rewind())
    except NotImplementedError:
        # It is locked with a certificate, or by rights management.
        raise InvalidInput(office.ENCRYPTED) from None
    if reader.is_encrypted and not reader.decrypt(""):
        raise InvalidInput(office.ENCRYPTED)
    declared = cast(Any, reader.root_object["/Pages"])["/Count"]
    if len(reader.pages) < declared:
        raise InvalidInput(office.DAMAGED)
    return reader


def _pages(reader: PdfReader, source: Source) -> Iterator[Page]:
    """pypdf reads the file's structure and checks its streams, and PDFium lays out the text."""
    streams = Streams(source.file.seek(0, 2))
    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(source.rewind())
        except pypdfium2.PdfiumError:
            raise InvalidInput(office.ENCRYPTED if reader.is_encrypted else office.DAMAGED) from None
    try:
        for number, original in enumerate(reader.pages, 1):
            shows_text = streams.check(original, number)
            with _PDFIUM, closing(document[number - 1]) as drawn:
                content = pdf_words.read(drawn)
            listed = original["/Annots"] if "/Annots" in original else None  # noqa: SIM401 (get gives references)
            annotations: list[Any] = [one.get_object() for one in listed] if isinstance(listed, list) else []
            page = pdf_pages.build(content, [one for one in annotations if isinstance(one, dict)], number)
            yield replace(page, pictured=page.pictured or (shows_text and not content.words))
            if number % _PAGES_CACHED == 0 or page.pictured:
                reader.resolved_objects.clear()
    finally:
        with _PDFIUM:
            document.close()


def _blocks(reader: PdfReader, source: Source) -> Iterator[Block]:
    yield from office.titled(reader.metadata.title if reader.metadata else None)
    outline: dict[int, list[_Bookmark]] = defaultdict(list)
    for number, bookmark in _bookmarks(reader, reader.outline, 1):
        outline[number].append(bookmark)
    sizes: Counter[float] = Counter()
    leadings: Counter[float] = Counter()
    count, tables = len(reader.pages), Tables()
    unread: dict[str, list[int]] = defaultdict(list)
    # The size of the body text is known only at the end. Until then the pages wait in a temporary file.
    with tempfile.SpooledTemporaryFile(2**18) as waiting:
        for page in _pages(reader, source):
            pickle.dump(page, waiting)
            for line in page.lines:
                sizes[line.size] += len(line.text)
            for above, line in pairwise(page.lines):
                if above.size == line.size and 0 < line.down - above.down < 2.6 * line.size:
                    leadings[round((line.down - above.down) / line.size, 1)] += len(above.text)
        waiting.seek(0)
        body = _body_size(sizes)
        leading = leadings.most_common(1)[0][0] if leadings else 1.2
        large = [] if outline else sorted((size for size in sizes if size >= body * 1.15), reverse=True)
        for page in without_headers_and_footers((pickle.load(waiting) for _ in range(count)), body):
            if page.lines:
                for kind in page.unread:
                    unread[kind].append(page.number)
                found = tables.find(page)
                parts = _by_outline(found, outline[page.number]) if not large else _by_size(found, large)
                yield from _page(page, parts, leading)
                continue
            if page.pictured:
                yield Omission(
                    f"Page {page.number} has no text that can be read, and may be a scan. "
                    "Run text recognition (OCR) on the file to include it."
                )
            elif sizes:
                yield from (bookmark.heading for bookmark in outline[page.number])
    for kind, numbers in unread.items():
        listed = ", ".join(map(str, numbers[:20])) + (
            f" and {len(numbers) - 20:,} more" if numbers[20:] else ""
        )
        yield Omission(f"It has {kind} that were not read, on page{'s' * (len(numbers) > 1)} {listed}.")
    if "/AcroForm" in reader.root_object and reader.root_object.get("/NeedsRendering"):
        yield Omission(
            "It is an XFA form, whose fields were not read. Print it to a new PDF to include them."
        )


def _body_size(sizes: Counter[float]) -> float:
    """The commonest size. Where small print competes with it, the larger of the two."""
    most = max(sizes.values(), default=0)
    commonest = max(sizes, key=lambda size: sizes[size], default=0.0)
    rivals = (size for size, letters in sizes.items() if letters * 3 > most and size <= 12)
    return max([commonest, *rivals])


def _bookmarks(reader: PdfReader, items: list[Any], level: int) -> Iterator[tuple[int, _Bookmark]]:
    for item in items:
        if isinstance(item, list):
            yield from _bookmarks(reader, item, level + 1)
            continue
        index = reader.get_destination_page_number(item)
        title = " ".join(item.title.replace("\0", "").split()) if isinstance(item.title, str) else ""
        if index is not None and title:
            down = reader.pages[index].mediabox.top - item.top if isinstance(item.top, int | float) else 0
            yield index + 1, _Bookmark(Heading(level, title), float(down))


def _by_outline(parts: list[Line | Table], bookmarks: list[_Bookmark]) -> Iterator[Heading | Line | Table]:
    """A bookmark takes the place of the lines that spell it, or else goes where it points."""
    # A table stands for one line that spells no heading.
    lines = [one if isinstance(one, Line) else Line("", one.words[0].down, 0, []) for one in parts]
    start = 0
    for bookmark in bookmarks:
        wanted = _letters(bookmark.heading.text)
        spans = [
            (at, end)
            for at in range(start, len(lines))
            for end in range(at + 1, min(at + 3, len(lines)) + 1)
            if all(line.words for line in lines[at:end])
            and _letters(" ".join(line.text for line in lines[at:end])) == wanted
        ]
        below = next((at for at in range(start, len(lines)) if lines[at].down >= bookmark.down), len(lines))
        at, end = min(spans, key=lambda span: abs(span[0] - below), default=(below, below))
        yield from parts[start:at]
        printed = " ".join(line.text for line in lines[at:end])
        yield replace(bookmark.heading, text=max(bookmark.heading.text, printed, key=len))
        start = end
    yield from parts[start:]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", _NUMBERING.sub("", text.casefold()))


def _by_size(parts: list[Line | Table], large: list[float]) -> Iterator[Heading | Line | Table]:
    for size, group in groupby(parts, lambda part: part.size if isinstance(part, Line) else 0):
        lines = list(group)
        text = " ".join(line.text for line in lines if isinstance(line, Line))
        worded = re.search(r"[^\W\d]{2}", text) and ". . ." not in text and "...." not in text
        if size in large and len(text) <= _HEADING_CHARACTERS and worded:
            yield Heading(min(large.index(size) + 1, 6), text)
        else:
            yield from lines


def _page(page: Page, parts: Iterable[Heading | Line | Table], leading: float) -> Iterator[Block]:
    text = " ".join(line.text for line in page.lines)
    lines: list[Line] = []
    for part in (*parts, None):
        if isinstance(part, Line):
            lines.append(part)
            continue
        yield from (Passage(found, page.number) for found in paragraphs(lines, leading, text) if found)
        lines = []
        if isinstance(part, Table):
            rows = list(table(part.rows, expects_header=False, caption=part.caption))
            has_rows = any(isinstance(row, Row) for row in rows)
            yield from rows if has_rows or not part.caption else [Passage(part.caption, page.number), *rows]
        elif part:
            yield part


def _whole_words(found: Iterator[Block]) -> Iterator[Block]:
    """A paragraph is cut where the page turns, so that each part is cited rightly. A word is not."""
    held: Block | None = None
    for block in found:
        if (
            isinstance(held, Passage)
            and isinstance(block, Passage)
            and held.page != block.page
            and ends_mid_word(held.text)
        ):
            end, _, rest = block.text.partition(" ")
            held = replace(held, text=join_lines(held.text, end, ""))
            if not rest:
                continue
            block = replace(block, text=rest)
        if held:
            yield held
        held = block
    if held:
        yield held
