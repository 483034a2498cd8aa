"""CSV files and Excel workbooks, as rows under their column names."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from reticent.ingest.source import Source

Cell = str | int | float | bool | datetime | date | time


@dataclass(frozen=True)
class Table:
    """`rows` streams each row's number in the file, and its cells that are not empty, by column."""

    sheet: str | None
    title: str | None
    columns: list[str]
    rows: Iterator[tuple[int, dict[str, Cell]]]


def tables(source: Source) -> Iterator[Table]:
    """Yield a CSV file's one table, or each sheet of a workbook. Read a table's rows before taking the next."""
    raise NotImplementedError
