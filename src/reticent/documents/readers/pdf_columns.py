"""Finds the tables of a PDF page that have no ruled cells, by how their text lines up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise
from statistics import median

from reticent.documents.readers.grids import Cell, GridRow, kind_of
from reticent.documents.readers.pdf_headers import header_lines, header_rows
from reticent.documents.readers.pdf_pages import Line
from reticent.documents.readers.pdf_phrases import (
    PROSE_CHARACTERS,
    Phrase,
    PhraseRow,
    Span,
    candidate_runs,
    cell_of,
    covered,
    has_figure,
    is_bold,
    line_gap,
    overlap,
    to_phrases,
)
from reticent.documents.readers.pdf_words import Box, Word

_LEADER = re.compile(r"[-=._·…]{3,}|[.·]")
_MARKER = re.compile(r"\W|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|\[\w+\]|\d+(?:\.\d+)+\.?|\[ \]")
_BULLETS = re.compile(r"([-+•])(?: \1){3,}")
_HALF_EQUATION = re.compile(r"^= \D|\S =$")
_MAX_COLUMNS = 60


@dataclass(eq=False)
class Table:
    """One with no `rows` is columns of `prose`, in the order to read them."""

    columns: list[Span]
    rows: list[GridRow] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    caption: str = ""
    prose: list[Line] = field(default_factory=list)

    def places_of(self, others: list[Span]) -> list[int] | None:
        """The column that each of the others lines up with, if each has its own."""
        places = [
            max(range(len(self.columns)), key=lambda at: overlap(self.columns[at], one)) for one in others
        ]
        is_aligned = all(overlap(self.columns[at], one) > -3 for at, one in zip(places, others, strict=True))
        return places if is_aligned and len(set(places)) == len(places) else None


def aligned_tables(words: list[Word], rules: list[Box], earlier: Table | None) -> Iterator[Table]:
    """`earlier` is a table that the page before ended with."""
    upright = [rule for rule in rules if rule.bottom - rule.top > rule.right - rule.left][:500]
    leaders = {word for word in words if _LEADER.fullmatch(word.text) and word.spaced}
    for word, following in pairwise(words):
        if following in leaders and word not in leaders and following.text[0] == "." and word.letters[1:]:
            word.letters = word.letters[:-1] if word.text.endswith(".") else word.letters
    phrases = list(to_phrases([word for word in words if word not in leaders], upright))
    for run in candidate_runs(phrases):
        if table := _table(run, earlier if any(phrases[0] in row for row in run) else None):
            top, bottom = run[0][0].line.down - 2, run[-1][0].line.down + 2
            left, right = table.columns[0][0] - 2, table.columns[-1][1]
            table.words += [
                w for w in leaders if top < w.down < bottom and left < w.left < right and table.rows
            ]
            yield table


def _columns(names: PhraseRow, body: list[PhraseRow]) -> tuple[list[Span], bool]:
    """Return the columns, and whether it is in doubt which name each has.

    The fullest rows define them. A phrase that would join two is a merged cell, and widens neither.
    """
    columns: list[Span] = []
    for row in sorted([*body, names], key=len, reverse=True):
        for phrase in row:
            hit = [at for at, column in enumerate(columns) if overlap(column, phrase.span) > 0]
            if len(hit) == 1:
                columns[hit[0]] = (
                    min(columns[hit[0]][0], phrase.span[0]),
                    max(columns[hit[0]][1], phrase.span[1]),
                )
            elif not hit:
                columns = sorted([*columns, phrase.span])
    sides = set()
    # A centred name overlaps neither figures at the right of its column nor short words at the left. Going from
    # the right leaves the first column unnamed, as it often is.
    for at in range(min(len(columns), _MAX_COLUMNS) - 2, -1, -1):
        pair = columns[at : at + 2]
        named = [any(overlap(column, phrase.span) > 0 for phrase in names) for column in pair]
        filled = [any(overlap(column, phrase.span) > 0 for row in body for phrase in row) for column in pair]
        if named[0] != named[1] and filled == named[::-1]:
            columns[at : at + 2] = [(pair[0][0], pair[1][1])]
            if all(one.kind == "figure" for row in body for one in row if overlap(columns[at], one.span) > 0):
                sides.add(named[0])
    # With figures to the left of some names and to the right of others, some may have their neighbour's.
    return columns, len(sides) > 1


def _parted(phrase: Phrase, columns: list[Span]) -> Iterator[Phrase]:
    """Cut a phrase where two narrow columns stand too close to have parted it."""
    start = 0
    for at, (before, word) in enumerate(
        pairwise(phrase.words) if len(covered(phrase.span, columns)) > 1 else (), 1
    ):
        is_apart = word.left - before.right > 0.45 * word.size or kind_of(word.text) in ("figure", "period")
        if (
            is_apart
            and covered((before.left, before.right), columns)[-1]
            < covered((word.left, word.right), columns)[0]
        ):
            yield Phrase(phrase.words[start:at])
            start = at
    yield Phrase(phrase.words[start:]) if start else phrase


def _table(run: list[PhraseRow], earlier: Table | None) -> Table | None:
    if max(map(len, run)) > _MAX_COLUMNS:
        return None
    depth = header_lines(run)
    columns, is_in_doubt = _columns(max(reversed(run[:depth]), key=len), run[depth:])
    if not 1 < len(columns) <= _MAX_COLUMNS:
        return None
    if depth > 1 and run[0][0].span[1] < columns[0][0] - 3 * run[0][0].line.size:
        # Text far to the left of the table is no part of its header.
        rest = list(dropwhile(lambda row: len(row) == 1, run[1:]))
        return _table(rest, None) if rest else None
    table = Table(columns, words=[word for row in run for phrase in row for word in phrase.words])
    lines = [[part for phrase in row for part in _parted(phrase, columns)] for row in run]
    placed = [[(covered(phrase.span, columns), phrase) for phrase in row] for row in lines]
    stacks = [[one for row in placed for at, one in row if at[0] == column] for column in range(len(columns))]
    if _is_prose(stacks, lines):
        table.prose = [phrase.line for stack in stacks for phrase in stack]
        return table
    if is_in_doubt:
        return _as_lines(table, run)
    table.rows = (
        header_rows(lines[:depth], columns) + _joined_rows(placed[depth:])
        if depth > 1
        else _joined_rows(placed)
    )
    if earlier and earlier.places_of(columns) is not None:
        return table
    wide = sum(len(row.distinct) > 1 for row in table.rows)
    is_list = len(columns) == 2 and all(_MARKER.fullmatch(phrase.line.text) for phrase in stacks[0])
    merged = sum(len(at) > 1 for row in placed[depth:] for at, _ in row)
    is_ragged = merged * 5 > sum(map(len, lines)) or sum(len(stack) < 2 for stack in stacks) * 2 > len(
        columns
    )
    is_small = wide < 2 or (
        wide == 2 and len(columns) == 2 and not (is_bold(lines[0]) or has_figure(lines[-1]))
    )
    # Two lines of text may have a wide space at the same place by chance.
    is_narrow = min(b[0] - a[1] for a, b in pairwise(columns)) < 1.5 * lines[0][0].line.size
    is_long = all(sum(len(phrase.line.text) for phrase in row) > 2 * PROSE_CHARACTERS for row in lines[:2])
    is_small |= is_narrow and (wide == 2 or (wide < 5 and is_long and _has_sentences(lines[0])))
    if is_list or is_small:
        return None
    if is_ragged or _is_scattered(table, depth):
        # Read as a paragraph, each line's amount would run into the next line's label.
        amounts = sum(len(row) > 1 and (row[0].kind, row[-1].kind) == ("text", "figure") for row in run)
        return _as_lines(table, run) if amounts * 2 > len(run) > 2 else None
    return table


def _as_lines(table: Table, run: list[PhraseRow]) -> Table:
    """Make it one column of plain lines, which puts no figure under a wrong name."""
    table.columns = [(table.columns[0][0], table.columns[-1][1])]
    table.rows = [GridRow({0: Cell(" ".join(phrase.line.text for phrase in row))}) for row in run]
    return table


def _has_sentences(row: PhraseRow) -> bool:
    return not is_bold(row) and any(len(phrase.line.text) > PROSE_CHARACTERS for phrase in row)


def _is_scattered(table: Table, depth: int) -> bool:
    """A diagram's labels and a formula's parts leave many cells empty, and no row names all their columns."""
    rows, width = table.rows, len(table.columns)
    texts = [cell.text for row in rows for cell in row.distinct]
    filled = sum(len(row.cells) for row in rows) / (len(rows) * width)
    is_named = any(len(row.cells.keys() - {0}) == width - 1 for row in rows[:depth])
    # A table of figures may well have gaps, and a column of notes with no name.
    has_figures = sum(kind_of(text) in ("figure", "period") for text in texts) * 4 > len(texts)
    return (
        (filled < 0.55 and depth == 1 and len(rows[0].cells) < width - 1)
        or (filled < 0.7 and not is_named and not has_figures)
        or (not has_figures and any(map(_BULLETS.fullmatch, texts)))
        or sum(bool(_HALF_EQUATION.search(text)) for text in texts) * 2 >= len(rows)
    )


def _is_prose(stacks: list[list[Phrase]], body: list[PhraseRow]) -> bool:
    """In columns of prose, each is wide, and most lines start in mid-sentence."""
    texts = [[phrase.line.text for phrase in stack] for stack in stacks]
    if len(body) < 3 or not all(
        stack and median(map(len, stack)) > PROSE_CHARACTERS * 0.75 for stack in texts
    ):
        return False
    is_tight = max(line_gap(*pair) for pair in pairwise(body)) < 1.3 * min(
        line_gap(*pair) for pair in pairwise(body)
    )
    starts = [not text[0].isupper() and not text[0].isdigit() for stack in texts for text in stack]
    return sum(starts) * 2 > len(starts) and (is_tight or not is_bold(body[0]))


def _joined_rows(placed: list[list[tuple[list[int], Phrase]]]) -> list[GridRow]:
    """Join the lines of cells whose text wraps."""
    lines = [[phrase for _, phrase in row] for row in placed]
    gaps = [line_gap(*pair) for pair in pairwise(lines)]
    loose = sorted(gaps)[len(gaps) * 4 // 5] if gaps else 0
    rows: list[dict[int, tuple[list[int], list[Phrase]]]] = []
    for index, row in enumerate(placed):
        above, gap = rows[-1] if rows else {}, gaps[index - 1] if index else 0
        clashes = any(
            phrase.kind in ("figure", "period") and at[0] in above and above[at[0]][1][-1].kind != "text"
            for at, phrase in row
        )
        is_full = len(row) >= len(above) and row[0][0][0] == 0
        starts_small = all(phrase.line.text[0].islower() or phrase.line.text[0] == "(" for _, phrase in row)
        is_tight = gap < 0.85 * loose and (gap < 1.3 or not is_full)
        is_rest = not has_figure(lines[index]) and not is_full and (row[0][0][0] > 0 or starts_small)
        is_same_style = bool(index) and is_bold(lines[index]) == is_bold(lines[index - 1])
        # A label that wraps has its figures on its last line.
        is_label_end = list(above) == [0] and row[0][0][0] == 0 and row[0][1].line.text[0].islower()
        is_close = is_rest or is_label_end or (is_tight and (is_same_style or not is_full))
        wraps = gap < 0.8 or (gap < 1.5 and is_close)
        if not rows or clashes or not wraps:
            rows.append({})
        for at, phrase in row:
            rows[-1].setdefault(at[0], (at, []))[1].append(phrase)
    grid = []
    for joined in rows:
        cells = {
            start: cell_of([phrase.line for phrase in phrases]) for start, (_, phrases) in joined.items()
        }
        spread = {column: cells[start] for start, (at, _) in joined.items() for column in at}
        grid.append(GridRow(dict(sorted((spread | cells).items()))))
    return grid
