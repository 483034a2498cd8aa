"""Finds a PDF's tables, and keeps the header and title of one that continues on the next page."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from pdfplumber import table as lattice

from reticent.documents.readers import pdf_pages
from reticent.documents.readers.grids import Cell, GridRow, header_depth, kind_of
from reticent.documents.readers.pdf_columns import Table, aligned_tables
from reticent.documents.readers.pdf_pages import Line, Page
from reticent.documents.readers.pdf_phrases import CAPTION, cell_of
from reticent.documents.readers.pdf_words import Box, Word

# Finding the cells takes time by the product of the level and the upright rules.
_MAX_CROSSINGS = 6_000
_CONTINUED = re.compile(r"continued|cont['\u2019]?d|\(cont\.?\)", re.IGNORECASE)


class Tables:
    """Takes a document's pages in order."""

    def __init__(self) -> None:
        self._open: Table | None = None

    def find(self, page: Page) -> list[Line | Table]:
        """Return the page's lines, with each table in the place of its own."""
        words = [word for line in page.lines for word in line.words]
        turn = words[0].turn if words else 0
        tables = list(_ruled_tables(page.rules, [word for word in words if word.turn == turn]))
        taken = {word for table in tables for word in table.words}
        free = [word for word in words if word not in taken and word.turn == turn]
        tables += aligned_tables(free, page.rules, self._open)
        owners = {word: table for table in tables for word in table.words}
        parts: dict[Line | Table, None] = {}
        for line in page.lines:
            for table, group in groupby(line.words, owners.get):
                own = list(group)
                if table and not table.rows:
                    parts |= dict.fromkeys(table.prose)
                else:
                    parts |= dict.fromkeys(
                        [table] if table else [line] if own == line.words else pdf_pages.lines(own)
                    )
        return self._with_titles(list(parts), page.number)

    def _with_titles(self, parts: list[Line | Table], page: int) -> list[Line | Table]:
        earlier, self._open = self._open, None
        kept: list[Line | Table] = []
        for at, part in enumerate(parts):
            if isinstance(part, Table):
                above = kept[-1] if kept and isinstance(kept[-1], Line) else None
                leads = all(isinstance(one, Line) and _CONTINUED.search(one.text) for one in kept)
                if not (earlier and leads and _continue(earlier, part)):
                    part.caption = _caption(kept, above, part)
                for row in part.rows:
                    row.page = page
                # Footnotes and "continued" may come between it and the foot of the page.
                rest = parts[at + 1 :]
                size = part.words[0].size
                if all(
                    isinstance(one, Line) and (one.size < size or _CONTINUED.search(one.text)) for one in rest
                ):
                    self._open = part
            kept.append(part)
        return kept


def _caption(kept: list[Line | Table], above: Line | None, table: Table) -> str:
    """Take a table's title from the lines above it. A larger one is left to be a heading."""
    top, size = min(word.down for word in table.words), table.words[0].size
    lines = [one for one in kept[-3:] if isinstance(one, Line)] if above else []
    for count in range(1, len(lines) + 1):
        title = lines[-count:]
        is_bold = count == 1 and title[0].size < size * 1.15 and all(word.bold for word in title[0].words)
        is_named = CAPTION.match(title[0].text) and (count == 1 or title[0].size == title[-1].size)
        if (
            kept[-count:] == title
            and (is_named or is_bold)
            and 0 < top - title[0].down < (3 + 1.5 * count) * size
        ):
            del kept[-count:]
            return " ".join(line.text for line in title)
    return ""


def _continue(earlier: Table, table: Table) -> bool:
    """Give a table the header and title of the one that it continues, if it does."""
    header = earlier.rows[: _header_rows(earlier)]
    texts = [[cell.text for cell in rows[0].distinct] for rows in (earlier.rows, table.rows)]
    if texts[0] != texts[1]:
        places = earlier.places_of(table.columns)
        top, body = table.rows[0], earlier.rows[len(header) :]
        if places is None or not header or (top.is_bold and len(table.rows) > 1 and len(top.distinct) > 1):
            return False
        figures = {column for row in body for column in row.columns_of("figure", "period")} & set(places)
        has_names = figures and figures <= {places[column] for column in top.columns_of("text")}
        # A few columns line up with some of a wide table's by chance.
        is_narrow = len(places) < max(len(earlier.columns) / 2, 2)
        if len(table.rows) > 1 and (has_names or is_narrow):
            return False
        marked = {cell: replace(cell, header=True) for row in header for cell in row.distinct}
        table.rows = [
            *(GridRow({column: marked[cell] for column, cell in row.cells.items()}) for row in header),
            *(GridRow({places[column]: cell for column, cell in row.cells.items()}) for row in table.rows),
        ]
        table.columns = earlier.columns
    table.caption = earlier.caption
    return True


def _header_rows(table: Table) -> int:
    """How many rows come before the data, with any banner above the header."""
    start = next((at for at, row in enumerate(table.rows) if len(row.distinct) > 1), 0)
    columns = {column for row in table.rows for column in row.cells}
    depth = header_depth(table.rows, start, columns, expects_header=False)
    return depth and start + depth


def _ruled_tables(rules: list[Box], words: list[Word]) -> Iterator[Table]:
    edges: list[dict[str, Any]] = [
        {"x0": left, "x1": right, "top": top, "bottom": bottom, "doctop": top, "object_type": "line"}
        | {"width": right - left, "height": bottom - top, "orientation": "h" if top == bottom else "v"}
        for left, top, right, bottom in map(_centre_line, rules)
    ]
    edges = lattice.merge_edges(edges, 3, 3, 3, 3) if edges else []
    level = [edge for edge in edges if edge["orientation"] == "h"]
    if not 0 < len(level) * (len(edges) - len(level)) <= _MAX_CROSSINGS * 10:
        return
    if len(crossings := lattice.edges_to_intersections(edges, 3, 3)) > _MAX_CROSSINGS:
        return
    words = sorted(words, key=lambda word: word.down - word.size / 3) if crossings else []
    for found in lattice.cells_to_tables(lattice.intersections_to_cells(crossings)):
        boxes = [Box(*cell) for cell in found]
        left, right = min(box.left for box in boxes), max(box.right for box in boxes)
        tops = {box.top for box in boxes}
        # Without outer borders, its first and last columns are in no cell.
        is_open = any(
            e["top"] in tops and e["x0"] < right and e["x1"] > left and e["width"] > right - left + 20
            for e in level
        )
        if not is_open and (table := _fill(boxes, words)):
            yield table


def _centre_line(rule: Box) -> Box:
    if rule.right - rule.left > rule.bottom - rule.top:
        return rule._replace(top=(middle := (rule.top + rule.bottom) / 2), bottom=middle)
    return rule._replace(left=(middle := (rule.left + rule.right) / 2), right=middle)


def _fill(boxes: list[Box], words: list[Word]) -> Table | None:
    levels = [word.down - word.size / 3 for word in words]
    lefts, tops = sorted({box.left for box in boxes}), sorted({box.top for box in boxes})
    table = Table(list(zip(lefts, [*lefts[1:], max(box.right for box in boxes)], strict=True)))
    grid: list[dict[int, Cell]] = [{} for _ in tops]
    stacks = [0] * len(tops)
    for box in boxes:
        band = words[bisect_left(levels, box.top) : bisect_left(levels, box.bottom)]
        own = sorted(
            (word for word in band if box.left <= word.middle < box.right), key=lambda word: word.order
        )
        if not own:
            continue
        lines = list(pdf_pages.lines(own))
        cell, down = cell_of(lines), range(bisect_left(tops, box.top), bisect_left(tops, box.bottom))
        cell.rows = len(down)
        stacks[down[0]] += len(lines) > 1 and all(kind_of(line.text) == "figure" for line in lines)
        table.words += own
        for row in down:
            grid[row] |= dict.fromkeys(
                range(bisect_left(lefts, box.left), bisect_left(lefts, box.right)), cell
            )
    table.rows = [GridRow(dict(sorted(cells.items()))) for cells in grid if cells]
    if _is_diagram(boxes, table):
        return None
    # Several figures in a cell mean that the rows have no rules between them.
    if (
        not any(len(row.distinct) > 1 for row in table.rows)
        or max(stacks) > 1
        or (max(stacks) and len(tops) < 4)
    ):
        return None
    return table


def _is_diagram(boxes: list[Box], table: Table) -> bool:
    """Its boxes overlap or are out of line with each other, or its lines cross in mostly empty space."""
    lefts, tops, rights, bottoms = (sorted(set(edges)) for edges in zip(*boxes, strict=True))
    filled = [len(row.cells) / len(lefts) for row in table.rows]
    return (
        len(set(table.words)) < len(table.words)
        or (lefts[1:], tops[1:]) != (rights[:-1], bottoms[:-1])
        or (max(filled, default=0) < 0.5 and sum(filled) < 0.2 * len(filled))
    )
