"""Groups a PDF page's words into phrases, and those into the runs of rows that may be tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from reticent.documents.readers import pdf_pages
from reticent.documents.readers.grids import Cell, kind_of
from reticent.documents.readers.paragraphs import join_lines
from reticent.documents.readers.pdf_pages import Line
from reticent.documents.readers.pdf_words import Box, Word

Span = tuple[float, float]
PROSE_CHARACTERS = 28
CAPTION = re.compile(
    r"(?:tab(?:le|elle|la|leau|ela|ella|\.)?|exhibit|schedule|таблица|表) ?[A-Z]?[-.]?\d", re.IGNORECASE
)


@dataclass(eq=False)
class Phrase:
    """Words that stand together on a line."""

    words: list[Word]

    def __post_init__(self) -> None:
        self.line = next(pdf_pages.lines(self.words))
        self.span = (min(word.left for word in self.words), max(word.right for word in self.words))
        self.kind = kind_of(self.line.text)


PhraseRow = list[Phrase]


def cell_of(lines: list[Line]) -> Cell:
    text = lines[0].text
    for line in lines[1:]:
        text = join_lines(text, line.text, "")
    return Cell(text.replace("\xad", ""), bold=all(word.bold for line in lines for word in line.words))


def overlap(one: Span, other: Span) -> float:
    return min(one[1], other[1]) - max(one[0], other[0])


def to_phrases(words: list[Word], upright: list[Box]) -> Iterator[Phrase]:
    for line in pdf_pages.lines(words):
        walls = [rule.left for rule in upright if rule.top < line.down - line.size / 3 < rule.bottom]
        group = line.words[:1]
        for before, word in pairwise(line.words):
            start, end = min(before.right, word.right), max(before.left, word.left)
            # A bullet or a currency sign belongs to what follows, however far off.
            is_sign = len(group) == 1 and before.text in "•◦▪‣●■\uf0b7$€£¥"
            if not is_sign and (
                end - start > 0.85 * line.size or any(start - 1 < x < end + 1 for x in walls)
            ):
                yield Phrase(group)
                group = []
            if before.text in "$€£¥" and is_sign:
                word.spaced = False
            group.append(word)
        yield Phrase(group)


def candidate_runs(phrases: list[Phrase]) -> Iterator[list[PhraseRow]]:
    for flow in _flows(phrases):
        yield from _runs(_rows(flow))


def _flows(phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    """Part the page's columns of prose: where the text jumps back up past several long lines, one starts."""
    flow: list[Phrase] = []
    for phrase in phrases:
        if flow and phrase.line.down < flow[-1].line.down - 4 * phrase.line.size:
            passed = [one for one in flow if one.line.down > phrase.line.down - 2]
            long = sum(len(one.line.text) > PROSE_CHARACTERS for one in passed)
            if long > 5 or (long > 3 and phrase.span[0] < flow[-1].span[1]):
                yield flow
                flow = []
        flow.append(phrase)
    yield flow


def _rows(flow: list[Phrase]) -> list[PhraseRow]:
    rows: list[PhraseRow] = []
    for phrase in sorted(flow, key=lambda phrase: phrase.line.down):
        if not rows or phrase.line.down - rows[-1][0].line.down > 0.3 * phrase.line.size:
            rows.append([])
        rows[-1].append(phrase)
    return [sorted(row, key=lambda phrase: phrase.span) for row in rows]


def line_gap(upper: PhraseRow, lower: PhraseRow) -> float:
    return (lower[0].line.down - upper[0].line.down) / max(upper[0].line.size, lower[0].line.size)


def has_figure(row: PhraseRow) -> bool:
    return any(phrase.kind == "figure" for phrase in row)


def is_bold(row: PhraseRow) -> bool:
    return all(phrase.words[0].bold for phrase in row)


def _runs(rows: list[PhraseRow]) -> Iterator[list[PhraseRow]]:
    """Yield the runs of close rows that are parted by gaps, with the lone phrases among them."""
    run: list[PhraseRow] = []
    for at, row in enumerate(rows):
        if run and not _extends(run, row, rows[at + 1 : at + 3]):
            yield _trimmed(run)
            run = []
        if not run and len(row) > 1 and at:
            # A group's name or a wrapped one may stand alone over the header, but not over its first column.
            above = rows[at - 1]
            [name, *others] = above
            is_over = not others and name.span[0] > row[0].span[1] and line_gap(above, row) < 2
            is_alike = (name.line.size, is_bold(above)) == (row[0].line.size, is_bold(row))
            if is_over and is_alike and len(name.line.text) < 40 and not CAPTION.match(name.line.text):
                run = [above]
        if run or len(row) > 1:
            run.append(row)
    if run:
        yield _trimmed(run)


def _extends(run: list[PhraseRow], row: PhraseRow, following: list[PhraseRow]) -> bool:
    gap, wide = line_gap(run[-1], row), [one for one in run if len(one) > 1][-8:]
    usual = max((line_gap(*pair) for pair in pairwise(run[-8:])), default=2.0)
    if gap > max(3.2, 1.3 * min(usual, 3.5)):
        return False
    if len(row) > 1:
        # Another table's header follows a table's figures after a wider gap.
        is_header = not has_figure(row) and (is_bold(row) or any(map(has_figure, following[:1])))
        return not (
            gap > 1.3 * usual and is_header and len(run) > 1 and (has_figure(run[-1]) or is_bold(row))
        )
    [phrase] = row
    spanned = max(sum(overlap(phrase.span, other.span) > 0 for other in one) for one in wide)
    is_title = (
        bool(following)
        and len(following[0]) > 1
        and not has_figure(following[0])
        and len(wide) > 1
        and (
            (gap > 1.15 * usual and has_figure(wide[-1])) or (is_bold(following[0]) and not is_bold(wide[-1]))
        )
        and gap > 1.4
    )
    is_larger = phrase.line.size > max(one.line.size for one in wide[-1]) + 0.5
    is_title |= bool(CAPTION.match(phrase.line.text))
    return spanned < 2 and not is_title and not is_larger and sum(len(one) == 1 for one in run[-6:]) < 6


def _trimmed(run: list[PhraseRow]) -> list[PhraseRow]:
    """Drop the lone phrases at its end, unless they are the wrapped text of its last cells."""
    end = max(at for at, row in enumerate(run) if len(row) > 1) + 1
    first = min(row[0].span[0] for row in run[:end])
    while end < len(run) and line_gap(run[end - 1], run[end]) < 1.45:
        [phrase] = run[end]
        if phrase.span[0] < first + 2 * phrase.line.size and not phrase.line.text[0].islower():
            break
        end += 1
    return run[:end]


def covered(span: Span, columns: list[Span]) -> list[int]:
    hit = [at for at, column in enumerate(columns) if overlap(column, span) > 0]
    return hit or [max(range(len(columns)), key=lambda at: overlap(columns[at], span))]
