"""Puts a table's cells under their column names, for every format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from reticent.documents.readers.blocks import Passage, Row

_MAX_SPAN = 100
_MAX_HEADER_ROWS = 4
_NAME_CHARACTERS = 80
_SHORT_LIST_ROWS = 12
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|(?:sep|nov|dec)(?:t|t?ember)?|oct(?:ober)?)"
)
_PERIOD = re.compile(
    r"(?:19|20)\d\d(?:[-/\u2013]\d\d(?:\d\d)?)?(?:\^\S+|\*+)?|\d\d?/(?:19|20)\d\d"
    r"|(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[./-]\d\d?[./-](?:\d\d){1,2}"
    rf"|\d{{1,4}}\W{{1,2}}{_MONTH}(?:\W{{1,2}}\d{{1,4}})?|{_MONTH}(?:\W{{1,2}}\d{{1,4}}){{1,2}})"
    r"(?:[ T][\d:]+(?: [AP]M)?)?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(?:USD|EUR|GBP|CHF|kr|R\$)?\W*\d[\d\W]*(?:[^\W\d]{1,3}\W*)?")
_PLACEHOLDER = re.compile(r"\W*(?:n[/.]?a|tb[acd]|x|nil|none|null|unknown|pending|free)?\W*", re.IGNORECASE)


@dataclass(eq=False, slots=True)
class Cell:
    """`header` is what the markup declares. A merged cell is one object, in each place that it covers."""

    text: str = ""
    header: bool = False
    bold: bool = False
    columns: int = 1
    rows: int = 1


@dataclass(eq=False, slots=True)
class GridRow:
    """`cells` are those with text, by column and in order. Only a spreadsheet's row has a `number`."""

    cells: dict[int, Cell]
    page: int | None = None
    number: int | None = None

    @property
    def distinct(self) -> list[Cell]:
        return list(dict.fromkeys(self.cells.values()))

    @property
    def is_bold(self) -> bool:
        return all(cell.bold or cell.header for cell in self.cells.values())

    def columns_of(self, *kinds: str) -> set[int]:
        return {column for column, cell in self.cells.items() if kind_of(cell.text) in kinds}


def kind_of(text: str) -> Literal["period", "figure", "placeholder", "text"]:
    """A year or a date is a "period", which may also name a column."""
    if len(text) > 40:
        return "text"
    if _PERIOD.fullmatch(text):
        return "period"
    return "figure" if _FIGURE.fullmatch(text) else "placeholder" if _PLACEHOLDER.fullmatch(text) else "text"


def place(rows: Iterable[list[Cell]]) -> Iterator[GridRow]:
    """Lay out cells by their spans, as HTML does."""
    spanning: dict[int, tuple[Cell, int]] = {}
    for cells in rows:
        placed = {column: cell for column, (cell, _) in spanning.items()}
        spanning = {column: (cell, left - 1) for column, (cell, left) in spanning.items() if left > 1}
        column = 0
        for cell in cells:
            for _ in range(min(cell.columns, _MAX_SPAN)):
                while column in placed:
                    column += 1
                placed[column] = cell
                if cell.rows > 1 and column < _MAX_SPAN:
                    spanning[column] = (cell, cell.rows - 1)
        if any(cell.text for cell in cells):
            yield GridRow({column: cell for column, cell in sorted(placed.items()) if cell.text})


def table(
    rows: Iterable[GridRow], *, expects_header: bool, sheet: str | None = None, caption: str = ""
) -> Iterator[Passage | Row]:
    """Unless it `expects_header`, a first row that is not marked needs evidence to name the columns."""
    grid = [row for row in rows if row.cells]
    columns = {column for row in grid for column in row.cells}
    names: dict[int, str] | None = None
    section, at = "", 0
    while at < len(grid):
        row, following = grid[at], grid[at + 1 : at + 2]
        if _is_banner(row, following, columns) or (names is None and _is_caption(row, following, columns)):
            text = row.distinct[0].text
            # A short label over a group of rows goes with each of them.
            is_label = names is not None and len(text) <= _NAME_CHARACTERS
            section = text if is_label and following and len(following[0].distinct) > 1 else ""
            if not section or _is_marked(following[0]):
                yield Passage(text, row.page)
        elif depth := header_depth(grid, at, columns, expects_header) if names is None else _marked(grid, at):
            names, section = _names(grid[at : at + depth]), ""
            if at + depth == len(grid):
                yield Passage("; ".join(names.values()), row.page)
            at += depth - 1
        else:
            names = names or {}
            section = "" if row.is_bold else section
            cells = _named(row, names, expects_header) if names else _paired(row, expects_header)
            yield Row([("", section)] * bool(section) + cells, row.page, sheet, row.number, caption)
        at += 1


def header_depth(grid: list[GridRow], at: int, columns: set[int], expects_header: bool) -> int:
    """Return how many rows from `at` on name the columns."""
    depth = _marked(grid, at)
    if not depth and not _reads_as_header(grid[at : at + _SHORT_LIST_ROWS + 1], columns, expects_header):
        return 0
    depth = max(depth, 1)
    while depth < _MAX_HEADER_ROWS and at + depth + 1 < len(grid):
        upper, lower = grid[at + depth - 1 : at + depth + 1]
        shared = any(upper.cells.get(column) is cell for column, cell in lower.cells.items())
        below = [(upper.cells.get(column), cell) for column, cell in lower.cells.items()]
        divides = any(a and a is b and one is not other for (a, one), (b, other) in pairwise(below))
        if not shared and (not divides or (lower.columns_of("figure") and not lower.is_bold)):
            break
        depth += 1
    return depth


def _is_banner(row: GridRow, following: list[GridRow], columns: set[int]) -> bool:
    if len(columns) == 1 or len(row.distinct) > 1 or min(row.cells) != min(columns):
        return False
    # Where every row's label is bold, this is only a row with no values.
    stands_out = not any(
        one.distinct[0].bold or one.distinct[0].header for one in following if not one.is_bold
    )
    return len(row.cells) > 1 or (row.is_bold and stands_out and row.distinct[0].rows == 1)


def _is_caption(row: GridRow, following: list[GridRow], columns: set[int]) -> bool:
    is_lone = len(row.cells) == 1 and len(columns) > 2 and not _is_marked(row)
    return is_lone and any(len(other.distinct) > 2 for other in following)


def _is_marked(row: GridRow) -> bool:
    return all(cell.header for cell in row.cells.values())


def _marked(grid: list[GridRow], at: int) -> int:
    end = at
    while end < len(grid) and _is_marked(grid[end]) and (len(grid[end].distinct) > 1 or min(grid[end].cells)):
        end += 1
    return end - at if end - at <= _MAX_HEADER_ROWS else 1


def _reads_as_header(rows: list[GridRow], columns: set[int], expected: bool) -> bool:
    top, *body = rows
    body = [row for row in body if len(row.cells) == 1 or len(row.distinct) > 1]
    if not body:
        return False
    first, *rest = top.distinct
    if len(columns) == 1:
        return first.header or (expected and len(first.text) <= 40 and not first.text.endswith("."))
    if top.is_bold and not body[0].is_bold:
        return True
    has_corner = min(columns) in top.cells
    if first.text.endswith(":") and sum(row.distinct[0].text.endswith(":") for row in body) * 2 > len(body):
        return False
    if has_corner and first.header and not _is_marked(top):
        return False
    if numbers := top.columns_of("figure") | (top.columns_of("period") & body[0].columns_of("period")):
        # Sizes, ages or days of the month can name columns.
        steps = [int(text) for at in sorted(numbers) if (text := top.cells[at].text).isdecimal()]
        is_series = len(steps) == len(numbers) > 2 and len({b - a for a, b in pairwise(steps)} - {0}) == 1
        is_unlike = (
            expected and len(columns) > 2 and bool(top.columns_of("text") & body[0].columns_of("figure"))
        )
        return is_series or is_unlike or (expected and not has_corner and min(columns) in body[0].cells)
    if len(columns) == 2:
        # As often, it is a list of names and their values.
        kinds = {kind_of(cell.text) for row in body if (cell := row.cells.get(max(columns)))} - {
            "placeholder"
        }
        is_list = (len(kinds) > 1 and len(body) < _SHORT_LIST_ROWS) or (first.bold and not top.is_bold)
        return not is_list and (expected or ("text" not in kinds and bool(rest)))
    if expected or len(top.cells) * 2 <= len(columns):
        return expected
    if any(top.columns_of("text", "period") & row.columns_of("figure") for row in body):
        return all(len(cell.text) <= _NAME_CHARACTERS for cell in top.distinct)
    is_repeated = any(
        row.cells[at].text == top.cells[at].text for row in body for at in row.cells.keys() & top.cells.keys()
    )
    return not is_repeated and all(
        len(cell.text) <= 40 and not cell.text.endswith(".") for cell in top.distinct
    )


def _names(header: list[GridRow]) -> dict[int, str]:
    parts: dict[int, dict[str, None]] = {}
    for row in header:
        for column, cell in row.cells.items():
            parts.setdefault(column, {})[" ".join(cell.text.split()).removesuffix(":")] = None
    return {column: " / ".join(parts[column]) for column in sorted(parts)}


def _named(row: GridRow, names: dict[int, str], numbered: bool) -> list[tuple[str, str]]:
    """A cell that is merged across columns is written once, after all their names."""
    covered: dict[Cell, dict[str, None]] = {}
    for column, cell in row.cells.items():
        name = names.get(column, f"Column {column + 1}" if numbered and column > min(names) else "")
        covered.setdefault(cell, {})[name] = None
    return [(", ".join(filter(None, found)), cell.text) for cell, found in covered.items()]


def _paired(row: GridRow, is_list: bool) -> list[tuple[str, str]]:
    """Without a header, a label names the cell after it."""
    cells, pairs = row.distinct[::-1], []
    is_pair = len(cells) == 2 and kind_of(cells[1].text) == "text" and len(cells[1].text) <= _NAME_CHARACTERS
    while cells:
        cell = cells.pop()
        is_label = is_pair and (is_list or cell.bold or cell.header or bool(row.columns_of("figure")))
        if cells and (is_label or cell.text.endswith(":")) and not cells[-1].text.endswith(":"):
            pairs.append((cell.text.removesuffix(":"), cells.pop().text))
        else:
            pairs.append(("", cell.text))
    return pairs


def flat(block: Passage | Row) -> str:
    """The text of a nested table's row, for the cell that holds it."""
    if isinstance(block, Passage):
        return block.text
    return ", ".join(f"{name}: {cell}" if name else cell for name, cell in block.cells)
