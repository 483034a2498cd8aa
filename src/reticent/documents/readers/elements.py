"""Makes blocks of a stream of HTML tags and text. It builds no tree, so deep nesting is no problem."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from reticent.documents.readers.blocks import Block, Heading, Passage, Title
from reticent.documents.readers.grids import Grid, GridCell


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


INLINE = _tags(
    "a abbr b big br cite code del em font i img ins kbd mark q s samp small span strong sub sup tt u var wbr"
)
BREAKING = _tags(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table tbody td tfoot th thead "
    "tr ul"
)
LEFT_OUT = _tags("script style nav template noscript svg iframe select datalist")
VOID = _tags("area base br col embed hr img input link meta param source track wbr")
_HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
_NAVIGATION_ROLES = _tags("navigation banner contentinfo search")
_CONTENT = ("article", "main", "section", "blockquote", "figure")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)


@dataclass
class _Table:
    grid: Grid = field(default_factory=Grid)
    cells: list[GridCell] = field(default_factory=list)
    in_cell: bool = False
    in_head: bool = False
    # A table that only lays out the page is read as running text.
    layout: bool = False


class Elements:
    """A parser's target. `take` returns the blocks that are complete."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._text: list[str] = []
        self._open: list[str] = []
        self._count: Counter[str] = Counter()
        self._hidden_at: int | None = None
        self._tables: list[_Table] = []
        self._lists: list[int | None] = []
        self._marker = ""
        self._level = 0

    @property
    def leaving_out(self) -> str | None:
        """The open element whose content is being left out."""
        return None if self._hidden_at is None else self._open[self._hidden_at]

    def take(self) -> list[Block]:
        taken, self._blocks = self._blocks, []
        return taken

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if self._hidden_at is None:
            if not self._is_left_out(tag, attributes):
                self._enter(tag, attributes)
            elif tag not in VOID:
                self._hidden_at = len(self._open)
        if tag not in VOID:
            self._open.append(tag)
            self._count[tag] += 1

    def end(self, tag: str) -> None:
        closed = None
        while self._count[tag] and closed != tag:
            closed = self._open[-1]
            if self._hidden_at is None:
                self._leave(closed)
            self._count[self._open.pop()] -= 1
            if self._hidden_at == len(self._open):
                self._hidden_at = None

    def data(self, text: str) -> None:
        if self._hidden_at is None:
            self._text.append(text if self._count["pre"] else text.replace("\n", " "))

    def close(self) -> None:
        while self._open:
            self.end(self._open[-1])
        self._flush()

    def _is_left_out(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in ("html", "body"):
            # Pages hide these only until their scripts have loaded.
            return False
        if tag in ("header", "footer") and not any(self._count[outer] for outer in _CONTENT):
            return True
        return (
            tag in LEFT_OUT
            or attributes.get("hidden", "until-found") != "until-found"
            or attributes.get("aria-hidden") == "true"
            or attributes.get("role") in _NAVIGATION_ROLES
            or "headerlink" in attributes.get("class", "").split()
            or bool(_HIDING_STYLE.search(attributes.get("style", "")))
        )

    def _enter(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in BREAKING or tag == "title":
            self._flush()
        table = self._tables[-1] if self._tables else None
        if table and table.in_cell and not table.grid.names and (tag == "table" or tag in _HEADINGS):
            self._blocks += [Passage(cell.text) for cell in table.cells]
            table.cells, table.in_cell, table.layout = [], False, True
        if tag == "br":
            self._text.append("\n")
        elif tag == "img":
            self.data(f" {attributes.get('alt', '')} ")
        elif tag in ("button", "label", "input", "textarea"):
            self.data(" ")
        elif tag in _HEADINGS:
            self._level = int(tag[1])
        elif tag in ("ul", "ol"):
            self._lists.append(_number(attributes.get("start")) if tag == "ol" else None)
        elif tag == "li":
            number = self._lists[-1] if self._lists else None
            self._marker = "- " if number is None else f"{number}. "
            if number is not None:
                self._lists[-1] = number + 1
        elif tag == "table":
            self._tables.append(_Table(layout=attributes.get("role") == "presentation"))
        elif table and tag in ("thead", "tbody", "tfoot", "tr"):
            self._end_row(table)
            table.in_head = table.in_head if tag == "tr" else tag == "thead"
        elif table and tag in ("td", "th") and not table.layout:
            spans = (max(_number(attributes.get(name)), 1) for name in ("colspan", "rowspan"))
            table.cells.append(GridCell("", tag == "th" or table.in_head, *spans))
            table.in_cell = True

    def _leave(self, tag: str) -> None:
        if tag in BREAKING or tag == "title":
            self._flush()
        if tag in _HEADINGS:
            self._level = 0
        elif tag in ("ul", "ol"):
            self._lists.pop()
        elif tag == "li":
            self._marker = ""
        elif self._tables and tag in ("td", "th"):
            self._tables[-1].in_cell = False
        elif self._tables and tag in ("tr", "thead", "table"):
            self._end_row(self._tables[-1])
            self._tables[-1].in_head &= tag == "tr"
            if tag == "table":
                self._blocks += self._tables.pop().grid.close()

    def _end_row(self, table: _Table) -> None:
        cells, table.cells, table.in_cell = table.cells, [], False
        if not table.grid.started and _reads_as_header(cells):
            for cell in cells:
                cell.header = True
        if cells:
            self._blocks += table.grid.row(cells)

    def _flush(self) -> None:
        text, self._text = "".join(self._text), []
        if not text.strip():
            return
        if not self._count["pre"]:
            text = "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))
        if self._count["title"]:
            self._blocks.append(Title(text))
        elif self._tables and self._tables[-1].in_cell:
            cell = self._tables[-1].cells[-1]
            cell.text = f"{cell.text} {self._marker}{text}".strip()
        elif self._level:
            self._blocks.append(Heading(self._level, text))
        else:
            self._blocks.append(Passage(self._marker + text))
        self._marker = ""


def _reads_as_header(cells: list[GridCell]) -> bool:
    """Word and Google Docs mark no header row. A table of two columns is as often names and their values."""
    return (
        len(cells) > 2
        and not any(cell.header for cell in cells)
        and all(0 < len(cell.text) <= 40 and not cell.text[0].isdigit() for cell in cells)
    )


def _number(text: str | None) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else 1
