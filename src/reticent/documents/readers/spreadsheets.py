"""CSV files and Excel workbooks, as they are displayed. Each table has its own title and header."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from reticent.core import limits
from reticent.documents.readers import inline
from reticent.documents.readers.blocks import Block, Heading, Omission, Row
from reticent.documents.readers.grids import Cell, GridRow, table
from reticent.documents.readers.number_formats import displayed
from reticent.documents.readers.sheet_regions import is_apart, regions
from reticent.errors import LimitExceeded
from reticent.files import archives, tables, workbooks
from reticent.files.source import Source

_MAX_MERGED_COLUMNS = 100
_UNREAD_PARTS = {"comments": "xl/comments", "charts": "xl/charts/chart", "pictures": "xl/media/"}


def blocks(source: Source) -> Iterator[Block]:
    if not workbooks.is_workbook(source):
        with tables.csv_rows(source) as (_, lines):
            rows = _collect(
                GridRow(
                    {at: Cell(text) for at, cell in enumerate(cells) if (text := cell.strip())}, None, number
                )
                for number, cells in enumerate(lines, 1)
            )
        yield from _tables(rows, None)
        return
    for sheet in workbooks.sheets(source):
        if sheet.is_hidden:
            yield Omission(f"The sheet {sheet.name!r} is hidden, and was left out. Unhide it to include it.")
        else:
            yield from _sheet(sheet)
    if archives.is_zip(source):
        yield from _unread_parts(source)


def _collect(rows: Iterable[GridRow]) -> list[GridRow]:
    """A table's extent is known only at its end, so a sheet is held whole."""
    found, cells = [], 0
    for row in rows:
        if row.cells:
            found.append(row)
            cells += len(row.cells)
        if cells > limits.SHEET_CELLS:
            raise LimitExceeded(f"A sheet has more than {limits.SHEET_CELLS:,} cells, the limit. Split it.")
        if len(found) > 2 * limits.DOCUMENT_CHUNKS:
            raise LimitExceeded(f"It has more than {limits.DOCUMENT_CHUNKS:,} chunks, the limit. Split it.")
    return found


def _sheet(sheet: workbooks.Sheet) -> Iterator[Block]:
    uncalculated = 0

    def displayed_rows() -> Iterator[GridRow]:
        nonlocal uncalculated
        for number, cells in sheet.rows:
            uncalculated += sum(cell.is_uncalculated for cell in cells.values())
            shown = ((at, _text(cell), cell.font.bold) for at, cell in sorted(cells.items()))
            yield GridRow({at: Cell(text, bold=bold) for at, text, bold in shown if text}, None, number)

    rows = sorted(_collect(displayed_rows()), key=lambda row: row.number or 0)
    _spread_merged(rows, sheet.merged)
    used = {column for row in rows for column in row.cells}
    hidden = {column for column in used if any(column in columns for columns in sheet.hidden_columns)}
    visible = [row for row in rows if row.number not in sheet.hidden_rows]
    for kind, count in (("rows", len(rows) - len(visible)), ("columns", len(hidden))):
        if count:
            yield Omission(
                f"The sheet {sheet.name!r} has hidden {kind} ({count:,}), which were left out. "
                "Unhide them, or clear the filter, to include them."
            )
    if uncalculated:
        yield Omission(
            f"The sheet {sheet.name!r} has formulas with no saved result ({uncalculated:,}), which were stored as "
            "formulas. Open the file in Excel and save it again."
        )
    # Hidden rows and columns leave no gap on the screen, so they must not part a table.
    skipped_rows, skipped_columns = sorted(sheet.hidden_rows), sorted(hidden)
    numbers = {}
    for row in visible if hidden or skipped_rows else ():
        kept = ((at, cell) for at, cell in row.cells.items() if at not in hidden)
        row.cells = {at - bisect_left(skipped_columns, at): cell for at, cell in kept}
        number = row.number or 0
        row.number = number - bisect_left(skipped_rows, number)
        numbers[row.number] = number
    for block in _tables([row for row in visible if row.cells], sheet.name):
        if isinstance(block, Row) and block.number in numbers:
            block = replace(block, number=numbers[block.number])
        yield block


def _text(cell: workbooks.SheetCell) -> str:
    runs = cell.runs or [(displayed(cell.value, cell.number_format), cell.font)]
    parts = (inline.shifted(text, font.position) for text, font in runs if not font.struck)
    return inline.plain("".join(parts)).replace("_x000D_", "").strip()


def _spread_merged(rows: list[GridRow], merged: list[tuple[range, range]]) -> None:
    """Put a merged cell in each place that it covers, in the rows that have other text."""
    numbers = [row.number or 0 for row in rows]
    budget = limits.SHEET_CELLS
    for down, across in merged:
        first, end = bisect_left(numbers, down.start), bisect_left(numbers, down.stop)
        if first < end and numbers[first] == down.start and (cell := rows[first].cells.get(across.start)):
            cell.rows, covered = end - first, dict.fromkeys(across[:_MAX_MERGED_COLUMNS], cell)
            if (budget := budget - cell.rows * len(covered)) < 0:
                raise LimitExceeded(
                    f"A sheet merges more than {limits.SHEET_CELLS:,} cells, the limit. Split it."
                )
            for row in rows[first:end]:
                row.cells = dict(sorted((row.cells | covered).items()))


def _tables(rows: list[GridRow], sheet: str | None) -> Iterator[Block]:
    if not rows:
        return
    # Below the top level, so that neither a sheet nor a table is taken for the whole file's title.
    yield Heading(2, sheet or "")
    has_heading = False
    found = list(regions(rows))
    widths = [max(len(row.distinct) for row in region) for region in found]
    for count, region in enumerate(found, 1):
        top, header = _header(region)
        if widths[count - 1] == 2 < max(widths[count : count + 1], default=0) and _is_preamble(region, top):
            for row in region:
                row.distinct[0].header = len(row.distinct) > 1
        title = "\n".join(" ".join(cell.text for cell in row.distinct) for row in region[:top])
        # A table without a title must not fall under that of the one before.
        yield Heading(3, title or (f"Table {count}" if has_heading else ""))
        has_heading |= bool(title)
        end = _notes_start(region, top)
        yield from table([*header, *region[top + 2 * len(header) : end]], expects_header=True, sheet=sheet)
        for note in region[end:]:
            yield Row([("", note.distinct[0].text)], sheet=sheet, number=note.number)


def _header(region: list[GridRow]) -> tuple[int, list[GridRow]]:
    """Return where the table starts below its title. If its first two rows are one header, also that header."""
    sample: list[tuple[int, list[tables.Cell]]] = []
    for row in islice(region, tables.SAMPLE_ROWS):
        cells = (
            row.cells if len(row.distinct) > 1 else dict([min(row.cells.items(), key=lambda pair: pair[0])])
        )
        sample.append(
            (row.number or 0, [cells[at].text if at in cells else "" for at in range(max(cells) + 1)])
        )
    top, start, names = tables.find_header(sample, None)
    if len(region[top].distinct) == 1:
        # However many notes there are, a table's header is wider than they are.
        top = next((at for at, row in enumerate(region[:-1][:10]) if len(row.distinct) > 1 and at > top), top)
        return top, []
    for at in range(top + 2, min(len(region) - 1, 10)):
        # Lines of a preamble can be several cells wide, but not as wide as a header over figures.
        row, above = region[at], region[top:at]
        is_over_figures = not row.columns_of("figure") and region[at + 1].columns_of("figure")
        if is_over_figures and all(
            len(one.distinct) < len(row.distinct) and not one.columns_of("figure") for one in above
        ):
            top, names = at, []
            break
    # The upper row of a merged header is narrower than the table, as a title is.
    while top and len(region[top - 1].cells) > len(region[top - 1].distinct) > 1:
        top, names = top - 1, []
    if not names or start == top or len(region[top].cells) > len(region[top].distinct):
        return top, []
    return top, [GridRow({at: Cell(str(name), header=True) for at, name in enumerate(names) if name})]


def _is_preamble(region: list[GridRow], top: int) -> bool:
    """A few names and values over a wider table, such as an invoice's client and number, have no header."""
    return not top and len(region) < 8 and not region[0].is_bold


def _notes_start(region: list[GridRow], top: int) -> int:
    """Lone cells under a table and apart from it are notes, not values of its first column."""
    last = max((at for at, row in enumerate(region) if len(row.distinct) > 1), default=len(region))
    apart = (at for at in range(max(last, top) + 1, len(region)) if is_apart(region[at - 1], region[at]))
    return next(apart, len(region))


def _unread_parts(source: Source) -> Iterator[Omission]:
    with archives.open_zip(source) as archive:
        names = archive.namelist()
        kinds = [
            kind for kind, start in _UNREAD_PARTS.items() if any(name.startswith(start) for name in names)
        ]
        drawings = (name for name in names if re.fullmatch(r"xl/drawings/[^/]+\.xml", name))
        if any(b"<a:t>" in archive.read(name) for name in drawings):
            kinds.append("text boxes")
    if kinds:
        yield Omission(f"Only cells are read, so these were left out: {', '.join(kinds)}.")
