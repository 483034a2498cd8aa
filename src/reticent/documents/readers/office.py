"""What the readers of PDF, Word and PowerPoint share: refusals, titles and reports."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from reticent.documents.readers.blocks import Block, Omission, Title
from reticent.errors import InvalidInput, ReticentError
from reticent.files import archives
from reticent.files.source import Source
from reticent.files.workbooks import OLE

EMPTY = "It is empty. Save it again with its content."
DAMAGED = "It is damaged or cut off. Save or download it again."
ENCRYPTED = "It is encrypted. Save a copy without the password."
SCANNED = "It holds only pictures, as a scanned document does. Run text recognition (OCR) on it first."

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
    head = source.head(len(OLE))
    if not head:
        raise InvalidInput(EMPTY)
    if head == OLE:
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
    reports = [block.text for block in held if isinstance(block, Omission)]
    is_scan = any("picture" in report or "scan" in report for report in reports)
    raise InvalidInput(SCANNED if is_scan else reports[0] if reports else EMPTY)


def unread(kind: str, count: int) -> Iterator[Omission]:
    if count:
        yield Omission(f"It has {kind} ({count:,}), whose content was not read.")
