"""Finds the separate tables of a sheet, stacked or side by side."""

import re
from collections.abc import Iterator
from itertools import pairwise

from reticent.documents.readers.grids import GridRow, kind_of

_SAMPLE_ROWS = 50
_MAX_NESTING = 3


def regions(rows: list[GridRow], nesting: int = 0) -> Iterator[list[GridRow]]:
    """Yield each table's rows in reading order, from its title to the notes under it."""
    parts = _side_by_side(rows)
    if len(parts) == 1:
        parts = _stacked(rows)
    for part in parts:
        yield from regions(part, nesting + 1) if len(parts) > 1 and nesting < _MAX_NESTING else [part]


def is_apart(upper: GridRow, lower: GridRow) -> bool:
    return (lower.number or 0) - (upper.number or 0) > 1


def _side_by_side(rows: list[GridRow]) -> list[list[GridRow]]:
    """Cut at empty columns. One that only spaces out a table is no border."""
    # A merged title may span both tables.
    used = {column for row in rows for column in (row.cells if len(row.distinct) > 1 else [min(row.cells)])}
    starts = [min(used), *(right for left, right in pairwise(sorted(used)) if right > left + 1)]
    if not 1 < len(starts) <= _SAMPLE_ROWS:
        return [rows]
    bounds = [*starts, max(used) + 1]
    cuts = starts[:1]
    for start, end in pairwise(bounds[1:]):
        sample = rows[: 4 * _SAMPLE_ROWS]
        if _are_separate(_slice(sample, cuts[-1], start), _slice(sample, start, end)):
            cuts.append(start)
    return [_slice(rows, start, end) for start, end in pairwise([*cuts, bounds[-1]])] if cuts[1:] else [rows]


def _slice(rows: list[GridRow], start: int, end: int) -> list[GridRow]:
    return [
        GridRow(cells, number=row.number)
        for row in rows
        if (len(row.distinct) > 1 or min(row.cells) >= start)
        and (cells := {column: cell for column, cell in row.cells.items() if start <= column < end})
    ]


def _are_separate(left: list[GridRow], right: list[GridRow]) -> bool:
    wide_left, wide_right = ([row for row in side if len(row.distinct) > 1] for side in (left, right))
    if len(wide_left) < 2 or len(wide_right) < 2:
        return False
    if not {row.number for row in wide_right[1:]} <= {row.number for row in left}:
        return True
    # Figures with no labels of their own belong to those on the left.
    first = min(column for row in wide_right for column in row.cells)
    labels = [kind_of(row.cells[first].text) for row in wide_right[1:] if first in row.cells]
    if wide_left[0].distinct[0].text == wide_right[0].distinct[0].text:
        return True
    if (labels.count("text") + labels.count("period")) * 2 <= len(labels):
        return False
    return (
        right[0] is not wide_right[0]
        or (wide_left[0].number, wide_left[-1].number) != (wide_right[0].number, wide_right[-1].number)
        or all(side[-1].columns_of("figure") for side in (wide_left, wide_right))
    )


def _stacked(rows: list[GridRow]) -> list[list[GridRow]]:
    """Cut above each row that heads another table, and above that table's title."""
    wide = [at for at, row in enumerate(rows) if len(row.distinct) > 1]
    cuts, first = [0], 0
    for index in range(1, len(wide)):
        previous, at = wide[index - 1 : index + 1]
        gaps = [one + 1 for one in range(previous, at) if is_apart(rows[one], rows[one + 1])]
        if not (gaps or at > previous + 1 or rows[at].is_bold) or (index == first + 1 and not gaps):
            continue
        above = [rows[one] for one in wide[first : min(index, first + _SAMPLE_ROWS)]]
        # The title is the last group of lines above the header.
        start = max((gap for gap in gaps if gap < at), default=previous + 1)
        if start == previous + 1 and gaps == [at] and above[-1].distinct[0].bold == rows[start].is_bold:
            start = at
        titles = (cuts[-1] < wide[first], start < at)
        blank = (rows[start].number or 0) - (rows[start - 1].number or 0) - 1
        if _starts_table(rows[at : at + 3], above, titles, blank, rows[previous]):
            cuts.append(start)
            first = index
    return [rows[start:end] for start, end in pairwise([*cuts, len(rows)])]


def _is_like_data(row: GridRow, others: list[GridRow]) -> bool:
    """Whether a cell recurs in its column, or has the form of a code there, such as A-17."""

    def form(text: str) -> str:
        return re.sub(r"\d+", "0", text) if kind_of(text) == "text" else ""

    return any(
        form(cell.text) and column in other.cells and form(other.cells[column].text) == form(cell.text)
        for column, cell in row.cells.items()
        for other in others
    )


def _starts_table(
    rows: list[GridRow], above: list[GridRow], titles: tuple[bool, bool], blank: int, last: GridRow
) -> bool:
    """`titles` says whether the table above has one, and whether this row has. `blank` rows part the two."""
    row, *below = rows
    header, body = above[0], above[1:]
    if not below or not (body or header.columns_of("figure", "period")):
        return False
    if [cell.text for cell in row.distinct] == [cell.text for cell in header.distinct]:
        return True
    if all(is_apart(*pair) for pair in pairwise([*above, row])) and body and not titles[1]:
        # The whole table is double-spaced.
        blank -= 1
    numeric = ("figure", "period")
    used = {column for one in above for column in one.cells}
    is_moved = bool(blank) and (
        len(row.cells.keys() - used) * 3 >= len(row.cells) or not used & row.cells.keys()
    )
    if row.columns_of("figure"):
        # A list of names and values has no header to go by.
        is_list = len(used) > 2 and titles[1] and max(max(one.cells) for one in rows) <= min(used) + 1
        return (is_moved and (len(body) > 0 or titles[1])) or (bool(blank) and is_list)
    figures = {column for one in body for column in one.columns_of(*numeric)}
    texts = {column for one in body for column in one.columns_of("text")}
    words = row.columns_of("text") | (row.columns_of("period") - last.columns_of("period"))
    is_over_figures = any(words & one.columns_of(*numeric) for one in below)
    if (
        row.is_bold
        and not last.is_bold
        and not below[0].is_bold
        and len(row.cells) >= len(below[0].cells) - 1
    ):
        return True
    # With no gap, a lone cell may as well be a row with empty cells.
    if (not blank and not all(titles)) or _is_like_data(row, [*body, *below]):
        return False
    if is_moved or (words & (figures - texts) and (is_over_figures or titles[1] or words >= figures)):
        return True
    if is_over_figures and not words & figures & texts:
        return True
    # Where all is text, only the layout tells a new table from a new group of rows.
    is_solid = not any(is_apart(*pair) for pair in pairwise(above))
    is_narrower = max(max(one.cells) for one in rows) < min(max(one.cells) for one in above)
    is_set_off = all(titles) or blank > 1 or is_narrower
    return bool(blank) and is_solid and is_set_off and not header.is_bold and not row.columns_of(*numeric)
