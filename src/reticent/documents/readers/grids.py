"""Puts the cells of a table in markup under their column names."""

from collections.abc import Iterator
from dataclasses import dataclass

from reticent.documents.readers.blocks import Block, Passage, Row

# HTML's own limit on a span of columns.
_MAX_SPAN = 1000


@dataclass(slots=True)
class GridCell:
    text: str = ""
    header: bool = False
    columns: int = 1
    rows: int = 1


class Grid:
    """Takes a table's rows in order. A merged cell counts in each row, and heads each column, that it covers."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.started = False
        self._unused_headers: list[str] = []
        self._row_spans: dict[int, tuple[GridCell, int]] = {}

    def row(self, cells: list[GridCell]) -> Iterator[Block]:
        carried = set(self._row_spans)
        placed = self._by_column(cells)
        texts = [cell.text for cell in cells if cell.text]
        if not texts:
            return
        if len(cells) == 1 and cells[0].columns > 1 and len(placed) == cells[0].columns:
            # A banner across the table names no column.
            yield Passage(texts[0])
            return
        if all(cell.header for cell in cells if cell.text) and (
            len(texts) > 1 or self._unused_headers or not self.started
        ):
            if not self._unused_headers:
                self.names = {}
            self._unused_headers += texts
            for column, cell in placed.items():
                if column not in carried:
                    self.names[column] = f"{self.names.get(column, '')} {cell.text}".strip()
        else:
            self._unused_headers = []
            yield Row(
                [
                    (self.names.get(column, ""), cell.text)
                    for column, cell in sorted(placed.items())
                    if cell.text and placed.get(column - 1) is not cell
                ]
            )
        self.started = True

    def close(self) -> Iterator[Block]:
        if self._unused_headers:
            yield Passage("; ".join(self._unused_headers))
        self._unused_headers = []

    def _by_column(self, cells: list[GridCell]) -> dict[int, GridCell]:
        placed = {column: cell for column, (cell, _) in self._row_spans.items()}
        self._row_spans = {
            column: (cell, left - 1) for column, (cell, left) in self._row_spans.items() if left > 1
        }
        column = 0
        for cell in cells:
            for _ in range(min(cell.columns, _MAX_SPAN)):
                while column in placed:
                    column += 1
                placed[column] = cell
                if cell.rows > 1:
                    self._row_spans[column] = (cell, cell.rows - 1)
        return placed
