"""Makes blocks of a stream of HTML tags and text. It builds no tree, so deep nesting is no problem."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from reticent.documents.readers import inline
from reticent.documents.readers.blocks import Block, Heading, Passage, Title
from reticent.documents.readers.equations import MATHML, mathml_text
from reticent.documents.readers.grids import Cell, flat, place, table


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


INLINE = _tags(
    "a abbr b big br cite code del em font i img ins kbd mark q s samp small span strike strong sub sup tt u var wbr"
)
BREAKING = _tags(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table tbody td tfoot th thead "
    "tr ul"
)
LEFT_OUT = _tags("script style nav template noscript svg iframe datalist annotation annotation-xml rp rt")
MATH = _tags("math mi mn mo mtext mrow mstyle msqrt mtable mtr mtd semantics") | frozenset(MATHML)
_STRUCK = _tags("s strike del")
_SHIFTED = {"sup": "superscript", "super": "superscript", "sub": "subscript"}
_LIST_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
VOID = _tags("area base br col embed hr img input link meta param source track wbr")
_HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
_NAVIGATION_ROLES = _tags("navigation banner contentinfo search")
_CONTENT = ("article", "main", "section", "blockquote", "figure")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_STRIKING_STYLE = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.IGNORECASE)
_SHIFTING_STYLE = re.compile(r"vertical-align\s*:\s*(super|sub)\b")
_CLASS_SELECTOR = re.compile(r"\w*\.([\w-]+)")
_UNSEEN_INPUTS = _tags("hidden password submit button reset image file search")


@dataclass
class _Table:
    rows: list[list[Cell]] = field(default_factory=lambda: [[]])
    in_cell: bool = False
    in_head: bool = False
    # A table that only lays out the page is read as running text.
    layout: bool = False


@dataclass
class _List:
    number: int | None
    form: str = ""
    step: int = 1


class Elements:
    """A parser's target. `take` returns the blocks that are complete."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._text: list[str] = []
        self._open: list[str] = []
        self._count: Counter[str] = Counter()
        self._hidden_at: int | None = None
        self._tables: list[_Table] = []
        self._lists: list[_List] = []
        # For each open superscript, subscript or part of a formula: its depth, its kind and where its text starts.
        self._spans: list[tuple[int, str, int]] = []
        self._stylesheet: list[str] = []
        self._class_styles: dict[str, str] = {}
        self._is_bold = True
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
            classes = attributes.get("class", "").split()
            style = ";".join(
                [*(self._class_styles.get(name, "") for name in classes), attributes.get("style", "")]
            )
            if tag in _STRUCK or _STRIKING_STYLE.search(style) or self._is_left_out(tag, attributes):
                self._hidden_at = None if tag in VOID else len(self._open)
            else:
                self._enter(tag, attributes)
                shift = _SHIFTING_STYLE.search(style) if tag in INLINE else None
                kind = tag if tag in MATH else _SHIFTED.get(shift[1] if shift else tag)
                if kind and tag not in VOID:
                    self._spans.append((len(self._open), kind, len(self._text)))
        if tag not in VOID:
            self._open.append(tag)
            self._count[tag] += 1

    def end(self, tag: str) -> None:
        closed = None
        while self._count[tag] and closed != tag:
            closed = self._open[-1]
            if self._hidden_at is None:
                self._leave(closed)
            elif closed == "style":
                self._read_stylesheet()
            self._count[self._open.pop()] -= 1
            if self._hidden_at == len(self._open):
                self._hidden_at = None

    def data(self, text: str) -> None:
        if self._hidden_at is None:
            self._text.append(text if self._count["pre"] else text.replace("\n", " "))
            self._is_bold &= bool(self._count["b"] or self._count["strong"] or not text.strip())
        elif self._open[-1] == "style":
            self._stylesheet.append(text)

    def close(self) -> None:
        while self._open:
            self.end(self._open[-1])
        self._flush()

    def _read_stylesheet(self) -> None:
        """Word processors export strikes and superscripts as classes."""
        for rule in "".join(self._stylesheet).split("}"):
            selectors, _, style = rule.rpartition("{")
            for selector in selectors.split(","):
                if found := _CLASS_SELECTOR.fullmatch(selector.strip()):
                    self._class_styles[found[1]] = style
        self._stylesheet = []

    def _is_left_out(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in ("html", "body"):
            # Pages hide these only until their scripts have loaded.
            return False
        if tag in ("header", "footer") and not any(self._count[outer] for outer in _CONTENT):
            return True
        return (
            tag in LEFT_OUT
            or (tag == "option" and "selected" not in attributes)
            or attributes.get("hidden", "until-found") != "until-found"
            # A formula's picture is hidden from screen readers, and its MathML from everyone else.
            or (attributes.get("aria-hidden") == "true" and "math" not in attributes.get("class", ""))
            or attributes.get("role") in _NAVIGATION_ROLES
            or "headerlink" in attributes.get("class", "").split()
            or bool(_HIDING_STYLE.search(attributes.get("style", "")))
        )

    def _enter(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in BREAKING or tag == "title":
            self._flush()
        current = self._tables[-1] if self._tables else None
        is_cell = (
            current and current.in_cell and (tag == "table" or tag in _HEADINGS) and len(current.rows) < 3
        )
        if current and is_cell and not any(cell.header for row in current.rows for cell in row):
            self._blocks += [Passage(cell.text) for row in current.rows for cell in row]
            current.rows, current.in_cell, current.layout = [[]], False, True
        if tag == "br":
            self._text.append("\n")
        elif tag == "img":
            self.data(f" {attributes.get('alt', '')} ")
        elif tag == "input" and (kind := attributes.get("type", "").lower()) not in _UNSEEN_INPUTS:
            is_box = kind in ("checkbox", "radio")
            self.data(
                f" {inline.checkbox('checked' in attributes) if is_box else attributes.get('value', '')} "
            )
        elif tag in ("button", "label", "option", "textarea"):
            self.data(" ")
        elif tag in _HEADINGS:
            self._level = int(tag[1])
        elif tag in ("ul", "ol"):
            start = _number(attributes.get("start")) if tag == "ol" else None
            step = -1 if "reversed" in attributes and "start" in attributes else 1
            self._lists.append(_List(start, _LIST_FORMS.get(attributes.get("type", ""), ""), step))
        elif tag == "li":
            self._marker = "- "
            if self._lists and (items := self._lists[-1]).number is not None:
                number = _number(attributes["value"]) if "value" in attributes else items.number
                self._marker, items.number = (
                    f"{inline.list_number(number, items.form)}. ",
                    number + items.step,
                )
        elif tag == "table":
            self._tables.append(_Table(layout=attributes.get("role") == "presentation"))
        elif current and tag in ("thead", "tbody", "tfoot", "tr"):
            current.rows += [[]] if tag == "tr" and current.rows != [[]] else []
            current.in_cell = False
            current.in_head = current.in_head if tag == "tr" else tag == "thead"
        elif current and tag in ("td", "th") and not current.layout:
            spans = (max(_number(attributes.get(name)), 1) for name in ("colspan", "rowspan"))
            current.rows[-1].append(Cell("", tag == "th" or current.in_head, True, *spans))
            current.in_cell = True

    def _leave(self, tag: str) -> None:
        if self._spans and self._spans[-1][0] == len(self._open) - 1:
            _, kind, start = self._spans.pop()
            parts = self._text[start:]
            self._text[start:] = [
                mathml_text(kind, parts) if kind in MATH else inline.shifted("".join(parts), kind)
            ]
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
        elif self._tables and tag == "thead":
            self._tables[-1].in_head = False
        elif self._tables and tag == "table":
            found = table(place(self._tables.pop().rows), expects_header=False)
            if self._tables and self._tables[-1].in_cell:
                self._text.append(" ".join(map(flat, found)))
            else:
                self._blocks += found

    def _flush(self) -> None:
        text, self._text = inline.plain("".join(self._text)), []
        is_bold, self._is_bold = self._is_bold, True
        if not text.strip():
            return
        if not self._count["pre"]:
            text = "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))
        if self._count["title"]:
            self._blocks.append(Title(text))
        elif self._tables and self._tables[-1].in_cell:
            cell = self._tables[-1].rows[-1][-1]
            cell.bold &= is_bold
            cell.text = f"{cell.text} {self._marker}{text}".strip()
        elif self._level:
            self._blocks.append(Heading(self._level, text))
        else:
            self._blocks.append(Passage(self._marker + text))
        self._marker = ""


def _number(text: str | None) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else 1
