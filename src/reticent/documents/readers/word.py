"""Reads a Word document, as it would stand with every tracked change accepted."""

from collections.abc import Iterator
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.parser import parse_xml
from docx.package import Package
from lxml.etree import _Element as Element

from reticent.documents.readers import drawings, inline, office
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage, Row
from reticent.documents.readers.equations import OMML, omml_text
from reticent.documents.readers.grids import Cell, GridRow, flat, table
from reticent.documents.readers.word_styles import ON, Styles, W, is_on, value
from reticent.errors import InvalidInput
from reticent.files.source import Source

# A text box is stored twice, the second time for older programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_IGNORED = {W + "del", W + "moveFrom", W + "pPr", W + "sdtPr", W + "rt", _FALLBACK}
_CHARACTERS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
_RENDERED_BREAK = W + "lastRenderedPageBreak"
# The private codes by which Word stores the Symbol and Wingdings fonts' commonest signs.
_SYMBOLS = {
    "Symbol": dict(
        zip(b"\xb1\xb0\xb4\xb8\xa3\xb3\xb9\xbb\xae-abmpDW", "±°\xd7÷≤≥≠≈→-\u03b1βμπΔΩ", strict=True)
    ),
    "Wingdings": dict(zip(b"\xfc\xfb\xfe\xfdx\xa8oq\xe0", "✓✗☑☒☒☐☐☐→", strict=True)),
}
_PAGE_CHARACTERS = 4_000
_MAX_COLUMNS = 64


def blocks(source: Source) -> Iterator[Block]:
    with office.refusing_damage():
        office.check_package(source, ".docx", "word/")
        yield from office.with_text(_blocks(Package.open(source.rewind())))


def _blocks(package: Any) -> Iterator[Block]:
    if not any(link.reltype == RELATIONSHIP_TYPE.OFFICE_DOCUMENT for link in package.rels.values()):
        raise InvalidInput("It is damaged, or in the Strict Open XML format. Save it again as a plain .docx.")
    part = package.main_document_part
    body = parse_xml(part.blob).find(W + "body")
    if body is None:
        raise InvalidInput(office.DAMAGED)
    yield from office.titled(package.core_properties.title)
    related = {
        kind: parse_xml(link.target_part.blob)
        for link in part.rels.values()
        if (kind := link.reltype.rpartition("/")[2]) in ("styles", "numbering", "footnotes", "endnotes")
    }
    notes: dict[tuple[str, str | None], Element] = {
        (f"{note.tag!s}Reference", note.get(W + "id")): note
        for kind in ("footnotes", "endnotes")
        for note in related.get(kind, ())
    }
    styles = Styles(related.get("styles", body), related.get("numbering"))
    empty = True
    for block in _BodyReader(part, styles, notes, _records_pages(body)).blocks(body):
        empty = False
        yield block
    if body.find(f".//{W}altChunk") is not None:
        advice = "Open it in Word and save it again"
        if empty:
            raise InvalidInput(f"Its content is embedded in another format. {advice}.")
        yield Omission(f"A part is embedded in another format. {advice} to include that part.")
    pictures = (
        one
        for one in body.iter("{*}blip", "{*}imagedata")
        if next(one.iterancestors(_FALLBACK), None) is None
    )
    yield from office.unread("pictures or embedded objects", sum(1 for _ in pictures))
    yield from office.unread("comments", sum(1 for _ in body.iter(W + "commentReference")))
    if empty and next(body.iter(W + "drawing", W + "pict"), None) is not None:
        raise InvalidInput(office.SCANNED)


def _records_pages(body: Element) -> bool:
    """Word notes where each page turned. Typed breaks alone are trusted only if no page could overflow."""
    if body.find(f".//{_RENDERED_BREAK}") is not None:
        return True
    lengths = [0]
    for element in body.iter(W + "t", W + "br", W + "pageBreakBefore"):
        if element.tag == W + "t":
            lengths[-1] += len(element.text or "")
        elif element.tag != W + "br" or element.get(W + "type") == "page":
            lengths.append(0)
    return len(lengths) > 1 and max(lengths) <= _PAGE_CHARACTERS


def _is_ignored(element: Element) -> bool:
    if element.tag == W + "sdt":
        gallery = value(element, "sdtPr", "docPartObj", "docPartGallery")
        return gallery == "Table of Contents" or is_on(element, "sdtPr", "showingPlcHdr")
    return element.tag in _IGNORED or (element.tag == W + "tr" and is_on(element, "trPr", "del"))


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """Children of these kinds, through content controls and other wrappers."""
    for child in parent:
        if not _is_ignored(child):
            yield from [child] if child.tag in [W + name for name in names] else _within(child, *names)


class _BodyReader:
    def __init__(
        self, part: Any, styles: Styles, notes: dict[tuple[str, str | None], Element], paged: bool
    ) -> None:
        self._part = part
        self._styles = styles
        self._notes = notes
        self._paged = paged
        self._page = 1
        # Word often records a typed break again as a rendered one.
        self._page_is_blank = True
        self._notes_read = 0

    def blocks(self, parent: Element) -> Iterator[Heading | Passage | Row]:
        for child in _within(parent, "p", "tbl"):
            yield from self._paragraph(child) if child.tag == W + "p" else self._table(child)

    def _paragraph(self, paragraph: Element) -> Iterator[Heading | Passage | Row]:
        if is_on(paragraph, "pPr", "pageBreakBefore"):
            self._next_page()
        asides: list[tuple[str, Element]] = []
        text, page = "", None
        for piece in self._pieces(paragraph, paragraph, asides):
            text += piece
            if piece.strip():
                self._page_is_blank = False
                page = page or self._current_page()
        text = inline.plain(text).strip()
        # A struck or empty item still takes its number.
        is_gone = any(is_on(paragraph, "pPr", "rPr", mark) for mark in ("del", "moveFrom", "vanish"))
        label = "" if is_gone and not text else self._styles.label(paragraph)
        if text and not self._styles.is_contents(paragraph):
            text = label + text
            level = self._styles.heading_level(paragraph)
            yield Heading(level, " ".join(text.split())) if level else Passage(text, page)
        for mark, aside in asides:
            if aside.tag in drawings.FRAMES:
                # A footnote's links are those of another part.
                if next(aside.iterancestors(W + "body"), None) is not None:
                    yield from drawings.frame(self._part, aside, self._current_page())
            elif not mark:
                yield from self.blocks(aside)
            elif note := _flat(self.blocks(aside)):
                yield Passage(f"{mark} {note}", page)
        section = paragraph.find(f"{W}pPr/{W}sectPr")
        if section is not None and _next_section_starts_page(paragraph):
            self._next_page()

    def _pieces(
        self, parent: Element, paragraph: Element, asides: list[tuple[str, Element]]
    ) -> Iterator[str]:
        for child in parent:
            tag = str(child.tag)
            if _is_ignored(child):
                continue
            if tag == W + "t":
                yield self._styled(child.text or "", parent, paragraph)
            elif tag == W + "sym":
                signs = _SYMBOLS.get(child.get(W + "font", ""), {})
                yield self._styled(
                    signs.get(int(child.get(W + "char", "0"), 16) & 0xFF, "\ufffd"), parent, paragraph
                )
            elif tag == OMML + "oMath":
                yield omml_text(child) + " " * (parent.tag == OMML + "oMathPara")
            elif tag == W + "checkBox":
                yield inline.checkbox((value(child, "checked") or value(child, "default")) in ON) + " "
            elif tag == W + "ddList":
                entries = child.findall(W + "listEntry")[int(value(child, "result") or 0) :]
                yield value(entries[0]) or "" if entries else ""
            elif tag == _RENDERED_BREAK:
                self._next_page()
            elif tag in _CHARACTERS:
                if child.get(W + "type") == "page":
                    self._page, self._page_is_blank = self._page + 1, True
                yield _CHARACTERS[tag]
            elif tag == W + "txbxContent" or tag in drawings.FRAMES:
                asides.append(("", child))
            elif (note := self._notes.pop((tag, child.get(W + "id")), None)) is not None:
                self._notes_read += 1
                asides.append((mark := f"[{self._notes_read}]", note))
                yield mark
            else:
                yield from self._pieces(child, paragraph, asides)

    def _styled(self, text: str, run: Element, paragraph: Element) -> str:
        if any(
            self._styles.run_property(run, paragraph, name) in ON for name in ("vanish", "strike", "dstrike")
        ):
            return ""
        position = self._styles.run_property(run, paragraph, "vertAlign")
        # Some writers raise a small digit by hand, in half points.
        if not position and len(text) < 4 and (value(run, "rPr", "position") or "").isdigit():
            position = "superscript" if int(value(run, "rPr", "position") or 0) >= 5 else None
        return inline.shifted(text, position)

    def _table(self, element: Element) -> Iterator[Heading | Passage | Row]:
        rows = [(row, list(_within(row, "tc"))) for row in _within(element, "tr")]
        if len(rows) == 1 or all(len(cells) == 1 for _, cells in rows):
            # It only lays out the page.
            for _, cells in rows:
                for cell in cells:
                    yield from self.blocks(cell)
            return
        grid: list[GridRow] = []
        for row, cells in rows:
            above = grid[-1].cells if grid else {}
            placed: dict[int, Cell] = {}
            column = int(value(row, "trPr", "gridBefore") or 0)
            start, ends, page = (self._page, self._page_is_blank), [self._page], None
            # Writers set this on every row by selecting the table, and Word heeds it only at the top.
            is_header = is_on(row, "trPr", "tblHeader") and not is_on(rows[-1][0], "trPr", "tblHeader")
            for cell in cells:
                # Each cell of a row records the same turn of the page.
                self._page, self._page_is_blank = start
                found = list(self.blocks(cell))
                ends.append(self._page)
                page = page or next((block.page for block in found if isinstance(block, Passage)), None)
                is_bold = all(is_on(text.getparent(), "rPr", "b") for text in cell.iter(W + "t"))
                own = Cell(_flat(iter(found)), is_header, is_bold)
                if value(cell, "tcPr", "vMerge") in ("true", "continue") and not own.text:
                    own = above.get(column, own)
                span = min(int(value(cell, "tcPr", "gridSpan") or 1), _MAX_COLUMNS)
                placed |= dict.fromkeys(range(column, column + span), own) if own.text else {}
                column += span
            self._page, self._page_is_blank = max(ends), False
            grid.append(GridRow(placed, page or self._current_page()))
        yield from table(grid, expects_header=True)

    def _next_page(self) -> None:
        self._page += not self._page_is_blank
        self._page_is_blank = True

    def _current_page(self) -> int | None:
        return self._page if self._paged else None


def _next_section_starts_page(paragraph: Element) -> bool:
    """How a section starts is stored at its end."""
    sections = (found for later in paragraph.itersiblings() for found in later.iter(W + "sectPr"))
    return value(next(sections, None), "type") not in ("continuous", "nextColumn")


def _flat(found: Iterator[Heading | Passage | Row]) -> str:
    return "\n".join(block.text if isinstance(block, Heading) else flat(block) for block in found)
