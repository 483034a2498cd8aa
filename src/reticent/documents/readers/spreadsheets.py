"""CSV files and Excel workbooks, a row at a time."""

from collections.abc import Iterator
from datetime import datetime, time

from reticent.documents.readers.blocks import Block, Heading, Passage, Row
from reticent.files.source import Source
from reticent.files.tables import Cell, tables


def blocks(source: Source) -> Iterator[Block]:
    for table in tables(source):
        # Below the top level, so that neither is taken for the whole file's title.
        yield Heading(2, table.sheet or "")
        yield Heading(3, table.title or "")
        empty = True
        for number, cells in table.rows:
            empty = False
            yield Row([(name, _text(cell)) for name, cell in cells.items()], sheet=table.sheet, number=number)
        if empty:
            yield Passage("; ".join(table.columns))


def _text(cell: Cell) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    # Excel shows 15 digits; those past them are the noise of binary fractions.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
