"""CSV files and Excel workbooks, as rows under their column names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain, groupby, islice, takewhile, zip_longest

from reticent.errors import InvalidInput
from reticent.files import workbooks
from reticent.files.lines import bounded_lines
from reticent.files.source import Source

Cell = str | int | float | bool | datetime | date | time
_Row = tuple[int, list[Cell]]
_IsKnownColumn = Callable[[str], bool]

SAMPLE_ROWS = 50
_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+TZ-]+")


@dataclass(frozen=True)
class Table:
    """`rows` streams each row's number in the file, and its cells that are not empty, by column.

    A column without a name is called "Column 3". `columns` grows when a row is longer than the header.
    """

    sheet: str | None
    title: str | None
    columns: list[str]
    rows: Iterator[tuple[int, dict[str, Cell]]]


def tables(source: Source, *, known: _IsKnownColumn | None = None, ragged: bool = True) -> Iterator[Table]:
    """Yield a CSV file's one table, or each sheet of a workbook. Read a table's rows before taking the next.

    `known` recognises a column name that the header should have. Unless `ragged`, a CSV row that is longer than
    the header is an error.
    """
    if workbooks.is_workbook(source):
        for sheet in workbooks.sheets(source):
            yield from _parse_table(sheet.name, ((at, _values(cells)) for at, cells in sheet.rows), known)
        return
    with csv_rows(source, known) as (delimiter, rows):
        numbered = ((number, list[Cell](row)) for number, row in enumerate(rows, 1))
        yield from _parse_table(None, numbered, known, delimiter, ragged)


@contextmanager
def csv_rows(
    source: Source, known: _IsKnownColumn | None = None
) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Give a CSV file's delimiter, and a stream of all its rows."""
    with source.text() as text:
        sample = text.read(65_536)
    declared = re.match(r'"?sep=([^"\n])"?[,;\t]*\n', sample, re.IGNORECASE)
    delimiter = declared[1] if declared else _detect_delimiter(sample, known)
    with source.text() as text:
        yield delimiter, _csv_rows(islice(bounded_lines(text), 1 if declared else 0, None), delimiter)


def _values(cells: dict[int, workbooks.SheetCell]) -> list[Cell]:
    values: list[Cell] = [""] * (max(cells) + 1)
    for at, cell in cells.items():
        values[at] = str(cell.value) if isinstance(cell.value, timedelta) else cell.value
    return values


def as_text(cell: Cell) -> str:
    """Format a cell as a CSV file would."""
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _detect_delimiter(sample: str, known: _IsKnownColumn | None) -> str:
    def fit(delimiter: str) -> tuple[int, bool, int]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows = [row for row in islice(reader, 4 * SAMPLE_ROWS) if len(row) > 1]
        width, agreeing = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(0, 0))
        # Punctuation in prose is followed by a space, which a delimiter seldom is.
        return agreeing, sample.count(f"{delimiter} ") * 2 < sample.count(delimiter), width

    best = max(",", *_DELIMITERS, key=fit)
    agreeing, is_unspaced, _ = fit(best)
    lines = [line for line in sample.split("\n") if line.strip()][: 4 * SAMPLE_ROWS]
    above = list(takewhile(lambda line: best not in line, lines))
    if is_unspaced or len(above) in (0, len(lines)):
        return best
    if known:
        is_one_column = any(map(known, above)) and not any(map(known, lines[len(above)].split(best)))
    else:
        is_one_column = agreeing * 2 <= len(lines)
    return _ONE_COLUMN if is_one_column else best


def _csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    row_lines: list[str] = []

    def recorded_lines() -> Iterator[str]:
        # With an added line, a quote that is still open at the end spans lines, and is caught like any other.
        for line in chain(lines, ["\n"]):
            row_lines.append(line)
            yield line

    for number, row in enumerate(csv.reader(recorded_lines(), delimiter=delimiter, skipinitialspace=True), 1):
        if len(row_lines) > 1:
            try:
                next(csv.reader(row_lines, delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                raise InvalidInput(
                    f"Row {number} ({row_lines[0].strip()[:60]!r}) opens a quoted cell that is not closed, so the "
                    "file is cut off or has a stray quote. Close the quote, or export it again."
                ) from None
        row_lines.clear()
        yield row


def _parse_table(
    sheet: str | None,
    lines: Iterable[_Row],
    known: _IsKnownColumn | None,
    delimiter: str = "",
    ragged: bool = True,
) -> Iterator[Table]:
    rows = ((number, cells) for number, cells in lines if _non_empty(cells))
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return
    top, start, header = find_header(sample, known)
    title = "\n".join(" ".join(_non_empty(cells)) for _, cells in sample[:top])
    names: list[str] = []
    copies: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        names.append(_unique_name(" ".join(as_text(cell).split()) or f"Column {position}", copies))
    columns = [name for name, cell in zip(names, header, strict=True) if _non_empty([cell])]

    def named_rows() -> Iterator[tuple[int, dict[str, Cell]]]:
        listed = set(columns)
        for number, cells in chain(sample[start + 1 :], rows):
            if delimiter and not ragged and (extra := _non_empty(cells[len(header) :])):
                raise InvalidInput(
                    f"Row {number} has more cells than the header, from {extra[0][:60]!r} on. "
                    f"Put quotes around a cell that holds {delimiter!r}, or name the column."
                )
            while len(names) < len(cells):
                names.append(_unique_name(f"Column {len(names) + 1}", copies))
            trimmed = (cell.strip() if isinstance(cell, str) else cell for cell in cells)
            row = {name: cell for name, cell in zip(names, trimmed, strict=False) if cell != ""}
            columns.extend(name for name in row if name not in listed)
            listed.update(row)
            yield number, row

    yield Table(sheet, title or None, columns, named_rows())


def find_header(sample: list[_Row], known: _IsKnownColumn | None) -> tuple[int, int, list[Cell]]:
    """Return the indexes of the header's first and last row in a table's first rows, and the columns' names."""
    start = _header_index(sample, known)
    for upper in range(max(start - 1, 0), start + 1):
        if both := _merge_header_rows(sample[upper:], known):
            return upper, upper + 1, [*both]
    return start, start, sample[start][1]


def _header_index(sample: list[_Row], known: _IsKnownColumn | None) -> int:
    """Return the index of the header, below any title rows. Titles are narrower than the table."""
    filled = [_non_empty(cells) for _, cells in sample]
    widths = sorted(map(len, filled))
    usual = max(widths[len(widths) // 2], widths[-1] if len(filled[-1]) == widths[-1] else 0)
    wide = [index for index, cells in enumerate(filled) if len(cells) * 2 > usual]
    start = wide[0]
    if len(filled[start]) == 1:
        # Sparse rows are no wider than a title, but their header is wider than all of them.
        widest = next(index for index, cells in enumerate(filled) if len(cells) == widths[-1])
        if 0 < widest < min(5, len(sample) - 1):
            start = widest
    above = filled[start - 1] if start and sample[start - 1][0] + 1 == sample[start][0] else []
    if len(above) > 1 and not _has_number(above) and all(map(_NUMBER_OR_DATE.fullmatch, filled[start])):
        # A header that leaves many columns unnamed is as narrow as a title.
        start -= 1
    if start + 2 < len(sample):
        (first, _), (second, _), (third, _) = sample[start : start + 3]
        this, following = filled[start : start + 2]
        apart = second > first + 1 and third == second + 1
        # Such as "Exported, 2026-05-03".
        caption = len(this) < len(following) and (apart or _has_number(this))
        if (caption or (apart and widths[-1] == 1)) and not _has_number(following):
            start += 1
    if known and not any(map(known, filled[start])):
        hinted = [index for index, cells in enumerate(filled[:10]) if any(map(known, cells))]
        # A lone "Notes" above a wide table is its title, and "note" further down is a value.
        fitting = [i for i in hinted if (len(filled[i]) > len(filled[start]) or (i < start and usual == 1))]
        start = fitting[0] if fitting else start
    return start


def _merge_header_rows(rows: list[_Row], known: _IsKnownColumn | None) -> list[str] | None:
    """Return the columns' names if the first row groups those of the second, as merged cells do."""
    if len(rows) < 3 or rows[1][0] != rows[0][0] + 1:
        return None
    written = ([as_text(cell).strip() for cell in cells] for _, cells in rows[:2])
    # Each column's group and own name. A merged cell is saved once with blanks after it, or in each place.
    pairs: list[tuple[str, str]] = []
    for upper, lower in zip_longest(*written, fillvalue=""):
        pairs.append((upper or (pairs[-1][0] if pairs and pairs[-1][1] and lower else ""), lower))
    runs = [(upper, [lower for _, lower in run]) for upper, run in groupby(pairs, lambda pair: pair[0])]
    groups = {upper: lowers for upper, lowers in runs if upper and len(lowers) > 1 and all(lowers)}
    is_repeated = len(set(map(tuple, groups.values()))) < len(groups)
    stacked = {upper for upper, lower in pairs if upper and upper not in groups and lower not in ("", upper)}
    if not groups or (stacked and (known or not is_repeated)):
        return None
    lowers = [lower for _, lower in pairs]
    if len({upper for upper, _ in pairs if upper}) < 2 or (known and any(map(known, groups))):
        return None
    # A header with unnamed columns looks the same, so the second row must also be unlike those below.
    is_over_numbers = any(
        _has_number(_non_empty(rows[2][1][at : at + 1]))
        for at, (upper, _) in enumerate(pairs)
        if upper in groups
    )
    if not is_repeated and (_has_number(lowers) or not (is_over_numbers or len(groups) > 1)):
        return None
    # An import matches its columns by their own names.
    both = {*groups, *stacked}
    return [
        f"{upper} / {lower}" if upper in both and (not known or lowers.count(lower) > 1) else lower or upper
        for upper, lower in pairs
    ]


def _has_number(cells: list[str]) -> bool:
    return any(map(_NUMBER_OR_DATE.fullmatch, cells))


def _non_empty(cells: list[Cell]) -> list[str]:
    return [text for cell in cells if (text := as_text(cell).strip())]


def _unique_name(name: str, copies: Counter[str]) -> str:
    """Return the name, numbered if it is taken. `copies` keeps the last number, so a wide header stays quick."""
    free = name
    while copies[free]:
        copies[name] += 1
        free = f"{name} ({copies[name]})"
    copies[free] = 1
    return free
