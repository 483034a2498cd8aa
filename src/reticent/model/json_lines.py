"""Reads JSON Lines as people save it: perhaps gzipped, in UTF-8, UTF-16 or UTF-32, with any line ending."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from reticent.model.checking import parsed_json
from reticent.model.errors import InvalidInput

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read(file: io.BufferedReader, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each line's place, for errors to name, and its value."""
    try:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        start = stream.peek(4)
        encoding = next((found for mark, found in _MARKS.items() if start.startswith(mark)), "utf-8-sig")
        for number, line in enumerate(io.TextIOWrapper(stream, encoding), 1):
            if line.strip():
                place = f"{name}, line {number}"
                yield place, parsed_json(line.rstrip(), f"{place} (one JSON value a line)")
    except UnicodeError:
        raise InvalidInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"{name} cannot be read, or is cut off: {error}.") from None
