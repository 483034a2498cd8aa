"""What the readers of PDF, Word and PowerPoint share: refusals, titles and tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from reticent.documents.readers.blocks import Block, Omission, Passage, Row, Title
from reticent.errors import InvalidInput, ReticentError
from reticent.files import archives
from reticent.files.source import Source

EMPTY = "It is empty. Save it again with its content."
DAMAGED = "It is damaged or cut off. Save or download it again."
ENCRYPTED = "It is encrypted. Save a copy without the password."
SCANNED = "It holds only pictures, as a scanned document does. Run text recognition (OCR) on it first."

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_NOT_A_TITLE = re.compile(
    r"untitled[\w -]*|(document|presentation|slide) ?\d*|no title|title|unknown|\(?anonymous\)?"
    r"|word document|powerpoint.presentation|microsoft \w+ - .*"
    r"|.*\.(docx?|pptx?|xlsx?|pdf|odt|rtf|txt|tex|dvi|indd|qxd|html?|ps)|\W*",
    re.IGNORECASE,
)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """These libraries raise any kind of exception for a damaged file, and its text may quote the document."""
    try:
        yield
    except (ReticentError, MemoryError):
        raise
    except Exception as error:
        raise InvalidInput(DAMAGED) from error


def check_package(source: Source, suffix: str, main_folder: str) -> None:
    head = source.head(len(_OLE))
    if not head:
        raise InvalidInput(EMPTY)
    if head == _OLE:
        raise InvalidInput(
            f"It is encrypted, or in the format of Office 97-2003. Save a copy as {suffix}, without a password."
        )
    archives.check_archive(source)
    with archives.open_zip(source) as archive:
        if not any(name.startswith(main_folder) for name in archive.namelist()):
            raise InvalidInput(f"It is not a {suffix} file inside. Give it the extension of its real format.")


def titled(text: object) -> Iterator[Title]:
    """Programs fill the title with a file's name or a template's, which says nothing."""
    if isinstance(text, str) and not _NOT_A_TITLE.fullmatch(
        title := " ".join(text.replace("\0", "").split())
    ):
        yield Title(title)


def with_text(blocks: Iterator[Block]) -> Iterator[Block]:
    """Refuse a document that has no text, before any block is yielded."""
    held: list[Block] = []
    for block in blocks:
        held.append(block)
        if not isinstance(block, Title | Omission):
            yield from held
            yield from blocks
            return
    raise InvalidInput(SCANNED if any(isinstance(block, Omission) for block in held) else EMPTY)


def table(grid: list[tuple[list[str], int | None]], header_rows: int = 1) -> Iterator[Passage | Row]:
    """`grid` has each row's cells and page. A merged cell's text is in every place that it covers."""
    rows = [(cells, page) for cells, page in grid if any(cells)]
    # A caption may be merged across the top.
    while rows and len(set(rows[0][0])) == 1:
        cells, page = rows.pop(0)
        header_rows -= 1
        yield Passage(cells[0], page)
    if not rows:
        return
    top = rows[0][0]
    grouped = len(set(filter(None, top))) < len(list(filter(None, top)))
    depth = min(max(header_rows, 2 if grouped else 1), len(rows) - 1)
    # A form has its labels down the side, and no header.
    if not depth or all(cells[0].endswith(":") for cells, _ in rows):
        for cells, page in rows:
            yield Passage(_join_distinct(cells, " " if cells[0].endswith(":") else " | "), page)
        return
    names = [
        _join_distinct([" ".join(cells[at].split()) for cells, _ in rows[:depth] if at < len(cells)], " / ")
        or f"Column {at + 1}"
        for at in range(max(len(cells) for cells, _ in rows))
    ]
    for cells, page in rows[depth:]:
        if pairs := [(name, cell) for name, cell in zip(names, cells, strict=False) if cell]:
            yield Row(list(dict.fromkeys(pairs)), page)


def _join_distinct(texts: list[str], between: str) -> str:
    return between.join(text for at, text in enumerate(texts) if text and (not at or text != texts[at - 1]))
