"""The text, charts and diagrams of DrawingML, which PowerPoint and Word share."""

import re
from collections.abc import Iterator
from typing import Any

from docx.oxml.parser import parse_xml

from reticent.documents.readers import inline
from reticent.documents.readers.blocks import Passage, Row
from reticent.documents.readers.equations import OMML, omml_text
from reticent.documents.readers.number_formats import displayed
from reticent.files.workbooks import serial_date

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
# The elements that refer to a chart or a diagram, and the attribute that names its part.
FRAMES = {
    _C + "chart": _R + "id",
    "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds": _R + "dm",
}
_NUMBERING = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}


def text(element: Any) -> str:
    return "\n".join(passage.text for passage in paragraphs(element, None))


def paragraphs(element: Any, page: int | None) -> Iterator[Passage]:
    counts: dict[int, int] = {}
    for paragraph in element.iter(_A + "p"):
        if not (words := inline.plain("".join(map(_run_text, paragraph))).strip()):
            continue
        properties = paragraph.find(_A + "pPr")
        level = 0 if properties is None else int(properties.get("lvl", 0))
        numbering = paragraph.find(f"{_A}pPr/{_A}buAutoNum")
        earlier = counts.get(level)
        counts = {outer: count for outer, count in counts.items() if outer < level}
        if numbering is not None:
            counts[level] = earlier + 1 if earlier else int(numbering.get("startAt", 1))
            words = f"{inline.list_number(counts[level], _NUMBERING.get(numbering.get('type', '')[:7], ''))}. {words}"
        yield Passage(words, page)


def _run_text(run: Any) -> str:
    if run.tag == _A + "br":
        return "\n"
    if formulas := list(run.iter(OMML + "oMath")):
        return " ".join(map(omml_text, formulas))
    properties = dict(found.attrib) if (found := run.find(_A + "rPr")) is not None else {}
    if properties.get("strike", "noStrike") != "noStrike":
        return ""
    offset = float(properties.get("baseline", "0").rstrip("%"))
    position = "superscript" if offset > 0 else "subscript" if offset < 0 else None
    return inline.shifted(run.findtext(_A + "t") or "", position)


def frame(part: Any, reference: Any, page: int | None) -> Iterator[Passage | Row]:
    """Read a diagram's text, or a chart's titles and the values that it caches."""
    root = parse_xml(part.rels[reference.get(FRAMES[reference.tag])].target_part.blob)
    yield from paragraphs(root, page)
    for series in root.iter(_C + "ser"):
        name = " ".join(_points(series, "tx").values()) or series.findtext(f"{_C}tx/{_C}v") or "Value"
        labels = _points(series, "cat") or _points(series, "xVal")
        for at, value in (_points(series, "val") or _points(series, "yVal")).items():
            yield Row([("Category", labels[at]), (name, value)] if at in labels else [(name, value)], page)


def _points(series: Any, kind: str) -> dict[str, str]:
    number_format = series.findtext(f"{_C}{kind}//{_C}formatCode")
    found: dict[str, str] = {}
    for point in series.findall(f"{_C}{kind}//{_C}pt"):
        value = point.findtext(_C + "v") or ""
        if number_format and re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", value):
            value = displayed(serial_date(float(value), number_format), number_format)
        # Categories of several levels come innermost first.
        found[point.get("idx")] = " / ".join(filter(None, (value, found.get(point.get("idx")))))
    return found
