"""Checks a PDF page's streams before PDFium reads them, as it has no limits and salvages damage silently."""

import re
import zlib
from collections import Counter
from typing import Any

from pypdf import PageObject
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, StreamObject

from reticent.core import limits
from reticent.errors import InvalidInput, LimitExceeded

_DRAWS = re.compile(rb"(/[^\s/]{1,127})\s+Do\b")
_SHOWS_TEXT = re.compile(rb"[)>\]]\s*T[jJ]")
_PAGE_BYTES = 32 * 2**20


class Streams:
    """Counts what the pages draw against a limit, since a form may draw another any number of times."""

    def __init__(self, file_size: int) -> None:
        self._limit = min(
            max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * file_size), limits.EXPANDED_BYTES
        )
        self._left = self._limit

    def check(self, page: PageObject, number: int) -> bool:
        """Return whether the page draws any text."""
        damaged = InvalidInput(f"Its page {number} is damaged. Save or download it again.")
        contents = page["/Contents"] if "/Contents" in page else ArrayObject()
        streams = [
            part.get_object() for part in (contents if isinstance(contents, ArrayObject) else [contents])
        ]
        data, room = bytearray(), min(self._left, _PAGE_BYTES)
        try:
            for stream in streams:
                if not isinstance(stream, StreamObject):
                    raise damaged
                if len(data) <= room:
                    data += stream.get_data()
                    if not _is_intact(stream):
                        raise damaged
            size = _drawn_size(bytes(data), page, {}, room)
        except LimitReachedError:
            size = room + 1
        if size > room:
            raise LimitExceeded(
                f"Its page {number} expands past the limit, which is {_PAGE_BYTES // 2**20} MB for a page and "
                f"{self._limit // 2**20:,} MB for a file of its size. Split it, or print it to a new PDF."
            )
        self._left -= size
        shows_text = bool(_SHOWS_TEXT.search(data))
        if shows_text and "/Resources" not in page:
            raise damaged
        return shows_text


def _drawn_size(data: bytes, owner: Any, sizes: dict[int, int], room: int, inherited: Any = None) -> int:
    resources = owner["/Resources"] if "/Resources" in owner else inherited  # noqa: SIM401
    objects = resources["/XObject"] if resources and "/XObject" in resources else {}
    size = len(data)
    for name, count in Counter(_DRAWS.findall(data) if size <= room else ()).items():
        key = name.decode("latin-1")
        if key in objects and (form := objects[key]).get("/Subtype") == "/Form" and size <= room:
            if id(form) not in sizes:
                # PDFium does not follow a form into itself.
                sizes[id(form)] = 0
                sizes[id(form)] = _drawn_size(form.get_data(), form, sizes, room - size, resources)
            # Each use also makes an object, however little the form holds.
            size += count * (sizes[id(form)] + 50)
    return size


def _is_intact(stream: StreamObject) -> bool:
    if "/Filter" not in stream:
        return not stream.get_data().startswith(b"x\x9c")
    if stream.get("/Filter") not in ("/FlateDecode", ["/FlateDecode"]):
        return True
    packed = StreamObject.get_data(stream)
    try:
        # Some programs leave off the checksum, or only flush.
        return (
            _ends(packed, zlib.MAX_WBITS | 32)
            or not packed.strip()
            or b"\0\0\xff\xff" in packed[-8:]
            or _ends(packed[2:], -zlib.MAX_WBITS)
        )
    except zlib.error:
        return False


def _ends(packed: bytes, window: int) -> bool:
    unpacker = zlib.decompressobj(window)
    for start in range(0, len(packed), 4096):
        unpacker.decompress(packed[start : start + 4096])
    return unpacker.eof
