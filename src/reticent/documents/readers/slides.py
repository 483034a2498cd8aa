"""Reads a PowerPoint presentation. A slide's number is its page."""

from collections.abc import Iterator
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from reticent.documents.readers import office
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage
from reticent.files.source import Source

_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE)
_HEADERS_AND_FOOTERS = (
    PP_PLACEHOLDER.FOOTER,
    PP_PLACEHOLDER.HEADER,
    PP_PLACEHOLDER.DATE,
    PP_PLACEHOLDER.SLIDE_NUMBER,
)
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"
_CHOICE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Choice"


def blocks(source: Source) -> Iterator[Block]:
    with office.refusing_damage():
        office.check_package(source, ".pptx", "ppt/")
        yield from office.with_text(_blocks(Presentation(source.rewind())))


def _blocks(presentation: Any) -> Iterator[Block]:
    yield from office.titled(presentation.core_properties.title)
    for number, slide in enumerate(presentation.slides, 1):
        shapes = list(_in_reading_order(slide.shapes))
        title = next((shape for shape in shapes if _role(shape) in _TITLES and shape.has_text_frame), None)
        heading = " ".join(title.text_frame.text.split()) if title else ""
        found = [block for shape in shapes if shape is not title for block in _shape(shape, number)]
        # python-pptx passes over shapes that have a second form for older programs, such as any with a formula.
        for choice in slide.element.iter(_CHOICE):
            found += _paragraphs(choice, number)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            found.append(Passage("Speaker notes: " + notes.text.strip().replace("\v", "\n"), number))
        if heading or found:
            # A slide with no title is still not part of the slide before it.
            yield Heading(1, heading or f"Slide {number}")
            # A heading has no page, so a title that stands alone could not be cited.
            yield from found or [Passage(heading, number)]
        elif next(slide.element.iter(qn("p:pic"), qn("p:graphicFrame")), None) is not None:
            yield Omission(f"Slide {number} is a picture with no text. Add speaker notes to include it.")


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
        yield from _paragraphs(shape.element, number)
    elif getattr(shape, "has_table", False):
        yield from office.table([(cells, number) for cells in _grid(shape.table)])
    elif getattr(shape, "has_chart", False):
        yield from _chart(shape.chart, number)
    elif (diagram := shape.element.find(f".//{_DIAGRAM}")) is not None:
        yield from _paragraphs(parse_xml(shape.part.related_part(diagram.get(qn("r:dm"))).blob), number)


def _paragraphs(element: Any, number: int) -> Iterator[Passage]:
    for paragraph in element.iter(qn("a:p")):
        pieces = paragraph.iter("{*}t", qn("a:br"))
        if text := "".join("\n" if at.tag == qn("a:br") else at.text or "" for at in pieces).strip():
            yield Passage(text, number)


def _grid(table: Any) -> list[list[str]]:
    grid = [[cell.text.replace("\v", "\n").strip() for cell in row.cells] for row in table.rows]
    for down, row in enumerate(table.rows):
        for across, cell in enumerate(row.cells):
            if cell.is_merge_origin:
                for covered in grid[down : down + cell.span_height]:
                    for at in range(across, min(across + cell.span_width, len(covered))):
                        covered[at] = grid[down][across]
    return grid


def _chart(chart: Any, number: int) -> Iterator[Block]:
    """Read its titles, and the values that it caches. python-pptx knows only some kinds of chart."""
    root = chart.part._element
    yield from _paragraphs(root, number)
    for series in root.iter(qn("c:ser")):
        name = " ".join(_points(series, "tx").values()) or "Value"
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        grid = [["Category", name], *([labels.get(at, ""), found] for at, found in values.items())]
        if values:
            yield from office.table([(cells, number) for cells in grid])


def _points(series: Any, kind: str) -> dict[str, str]:
    points = series.findall(f"{qn('c:' + kind)}//{qn('c:pt')}")
    found: dict[str, str] = {}
    for point in points:
        found.setdefault(point.get("idx"), point.findtext(qn("c:v")) or "")
    return found
