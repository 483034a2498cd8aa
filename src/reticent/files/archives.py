"""Opens zip files, including Office documents, within the limit on their expanded size."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from reticent.core import limits
from reticent.errors import InvalidInput, LimitExceeded
from reticent.files.source import Source

_MARKUP = re.compile(r"(?!xl/(worksheets|pivotCache|calcChain)).*\.(xml|rels|x?html?|opf)", re.IGNORECASE)


def is_zip(source: Source) -> bool:
    return source.head(4) == b"PK\x03\x04"


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """Call `check_members` before reading any. `zipfile` yields no more bytes than a member declares."""
    try:
        with zipfile.ZipFile(source.rewind()) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InvalidInput(f"It is damaged or cut off ({error}). Save or download it again.") from None


def check_archive(source: Source) -> None:
    """Call this before a library reads an Office document."""
    with open_zip(source) as archive:
        check_members(entries := archive.infolist())
    # Sheets are streamed, and other parts are parsed whole.
    whole = (entry for entry in entries if _MARKUP.fullmatch(entry.filename))
    if (size := sum(entry.file_size for entry in whole)) > limits.MARKUP_BYTES:
        raise LimitExceeded(
            f"Its text and markup take {size // 2**20:,} MB, and the limit is {limits.MARKUP_BYTES // 2**20} MB. "
            "Split it."
        )


def check_members(entries: list[zipfile.ZipInfo]) -> None:
    if any(entry.flag_bits & 1 for entry in entries):
        raise InvalidInput("It is encrypted. Save a copy without the password.")
    # `zipfile` unpacks the other methods with no bound on memory, whatever size a member declares.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InvalidInput("It is compressed by a method other than Deflate. Unpack it, or zip it again.")
    if any(entry.header_offset < 0 for entry in entries):
        raise zipfile.BadZipFile("a member starts before the file")
    if (size := sum(entry.file_size for entry in entries)) > limits.EXPANDED_BYTES:
        raise LimitExceeded(
            f"It expands to {size // 2**20:,} MB, and the limit is {limits.EXPANDED_BYTES // 2**20:,} MB. "
            "Unpack or split it."
        )
    inflated = (entry for entry in entries if entry.file_size > limits.EXPANSION_RATIO * entry.compress_size)
    if (size := sum(entry.file_size for entry in inflated)) > limits.EXPANSION_FREE_BYTES:
        raise LimitExceeded(
            f"It expands to {size // 2**20:,} MB, and the limit is {limits.EXPANSION_RATIO} times its packed size. "
            "Unpack or split it."
        )
