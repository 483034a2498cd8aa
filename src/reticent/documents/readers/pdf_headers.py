"""Reads the header of a PDF's table that has no ruled cells, with its wrapped names and groups of columns."""

from reticent.documents.readers.grids import Cell, GridRow
from reticent.documents.readers.pdf_phrases import (
    Phrase,
    PhraseRow,
    Span,
    cell_of,
    covered,
    is_bold,
    line_gap,
    overlap,
)

_MAX_LINES = 5


def header_lines(run: list[PhraseRow]) -> int:
    """How many lines the header has, if the table has one."""
    left = min(row[0].span[0] for row in run)
    stub = next(row[0].span for row in sorted(run, key=len, reverse=True) if row[0].span[0] < left + 20)
    bold = next((at for at, row in enumerate(run) if not is_bold(row) or _has_amount(row)), 0)
    count = bold or next((at for at, row in enumerate(run) if _has_amount(row)), 1)
    # A lone label before the data belongs to the rows under it.
    while count > 1 and len(run[count - 1]) == 1 and line_gap(*run[count - 2 : count]) > 1.3:
        count -= 1
    labelled = [at for at, row in enumerate(run[:count]) if row[0].span[0] < stub[1]]
    is_wrapped = len(labelled) == 2 and line_gap(*(run[at] for at in labelled)) < 0.85 * line_gap(
        *run[count - 1 : count + 1]
    )
    return count if 0 < count <= _MAX_LINES and (bold or len(labelled) < 2 or is_wrapped) else 1


def _has_amount(row: PhraseRow) -> bool:
    return any(phrase.kind == "figure" and not phrase.line.text[0].isalpha() for phrase in row)


def header_rows(lines: list[PhraseRow], columns: list[Span]) -> list[GridRow]:
    """Return a row for each line that names groups of columns, and one with the columns' own names."""
    leaves = max(reversed(lines), key=len)
    names: dict[int, list[Phrase]] = {}
    rows = []
    for line in lines:
        stub = [
            phrase
            for phrase in line[:1]
            if phrase.span[1] < columns[1][0] and covered(phrase.span, columns) == [0]
        ]
        rest = line[len(stub) :]
        groups = (
            _groups(rest, leaves, columns)
            if lines.index(line) < lines.index(leaves) and _are_groups(rest, leaves, columns)
            else {}
        )
        rows += [GridRow(groups)] if groups else []
        for phrase in stub if groups else line:
            for column in covered(phrase.span, columns):
                names.setdefault(column, []).append(phrase)
    rows.append(GridRow({column: cell_of([one.line for one in names[column]]) for column in sorted(names)}))
    for cell in (cell for row in rows for cell in row.distinct):
        cell.header = len(lines) > 1
    return rows


def _are_groups(upper: PhraseRow, leaves: PhraseRow, columns: list[Span]) -> bool:
    """The first line of wrapped names looks the same, but each of those stands over one column."""
    repeats = [len(row) - len({phrase.line.text for phrase in row}) for row in (upper, leaves)]
    if not upper or repeats[0] or len(upper) >= len(columns) - 1:
        return False
    return repeats[1] > 1 or any(
        sum(overlap(one.span, column) > 0 for column in columns) != 1 for one in upper
    )


def _groups(names: PhraseRow, leaves: PhraseRow, columns: list[Span]) -> dict[int, Cell]:
    """A group's name stands at the start of its columns, or at their middle."""
    texts = [phrase.line.text for phrase in leaves]
    for width in range(len(texts) // len(names), 1, -1) if len(names) > 1 else ():
        # Where each group has the same columns, their names say where it starts.
        if texts[-width * len(names) :] == texts[-width:] * len(names):
            cells = [cell_of([name.line]) for name in names]
            grouped = leaves[-width * len(names) :]
            return {covered(leaf.span, columns)[0]: cells[at // width] for at, leaf in enumerate(grouped)}
    is_flush = all(any(abs(one.span[0] - column[0]) < 1.5 for column in columns) for one in names)
    placed: dict[int, Cell] = {}
    start = covered(names[0].span, columns)[0] if is_flush else 1
    for name, following in zip(names, [*names[1:], None], strict=True):
        own = covered(name.span, columns)
        end = covered(following.span, columns)[0] if following else len(columns)
        spans = [
            (first, last)
            for first in range(min(start, own[0]), own[0] + 1)
            for last in range(own[-1], max(end, own[-1] + 1))
        ]

        def distance(span: tuple[int, int], name: Phrase = name) -> tuple[float, int]:
            left, right = columns[span[0]][0], columns[span[1]][1]
            # The widest run of columns whose middle is near the name's.
            return max(abs(left + right - sum(name.span)) / (right - left) - 0.2, 0), span[0] - span[1]

        first, last = (own[0], max(end - 1, own[-1])) if is_flush else min(spans, key=distance)
        cell = cell_of([name.line])
        for column in range(first, last + 1):
            placed[column] = Cell(f"{placed[column].text} {cell.text}") if column in placed else cell
        start = last + 1
    return placed
