"""Reads a PowerPoint presentation. A slide's number is its page."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from reticent.documents.readers import drawings, office
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage
from reticent.documents.readers.grids import Cell, place, table
from reticent.files.source import Source

_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE)
_HEADERS_AND_FOOTERS = (
    PP_PLACEHOLDER.FOOTER,
    PP_PLACEHOLDER.HEADER,
    PP_PLACEHOLDER.DATE,
    PP_PLACEHOLDER.SLIDE_NUMBER,
)
_CHOICE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Choice"


def blocks(source: Source) -> Iterator[Block]:
    with office.refusing_damage():
        office.check_package(source, ".pptx", "ppt/")
        yield from office.with_text(_blocks(Presentation(source.rewind())))


def _blocks(presentation: Any) -> Iterator[Block]:
    yield from office.titled(presentation.core_properties.title)
    pictures = 0
    for number, slide in enumerate(presentation.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            yield Omission(f"Slide {number} is hidden, and was left out. Unhide it to include it.")
            continue
        shapes = list(_in_reading_order(slide.shapes))
        title = next((shape for shape in shapes if _role(shape) in _TITLES and shape.has_text_frame), None)
        heading = " ".join(drawings.text(title.element).split()) if title else ""
        found = [block for shape in shapes if shape is not title for block in _shape(shape, number)]
        # python-pptx passes over shapes that have a second form for older programs, such as any with a formula.
        for choice in slide.element.iter(_CHOICE):
            found += drawings.paragraphs(choice, number)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and (spoken := drawings.text(notes._txBody)):
            found.append(Passage(f"Speaker notes: {spoken}", number))
        if heading or found:
            # A slide with no title is still not part of the slide before it.
            yield Heading(1, heading or f"Slide {number}")
            # A heading has no page, so a title that stands alone could not be cited.
            yield from found or [Passage(heading, number)]
            pictures += sum(1 for _ in slide.element.iter(qn("p:pic")))
        elif next(slide.element.iter(qn("p:pic"), qn("p:graphicFrame")), None) is not None:
            yield Omission(f"Slide {number} is a picture with no text. Add speaker notes to include it.")
    yield from office.unread("pictures or embedded objects", pictures)


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _in_reading_order(shape.shapes)
        elif _role(shape) not in _HEADERS_AND_FOOTERS:
            yield shape


def _role(shape: Any) -> Any:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _shape(shape: Any, number: int) -> Iterator[Block]:
    if shape.has_text_frame:
        yield from drawings.paragraphs(shape.element, number)
    elif getattr(shape, "has_table", False):
        rows = ([_cell(cell) for cell in row.cells if not cell.is_spanned] for row in shape.table.rows)
        yield from table((replace(row, page=number) for row in place(rows)), expects_header=True)
    else:
        for reference in shape.element.iter(*drawings.FRAMES):
            yield from drawings.frame(shape.part, reference, number)


def _cell(cell: Any) -> Cell:
    return Cell(drawings.text(cell._tc), columns=cell.span_width, rows=cell.span_height)
