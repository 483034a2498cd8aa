"""Reads JSON Lines as people save it: perhaps gzipped, in UTF-8, UTF-16 or UTF-32, with any line ending."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from reticent.core.validation import parsed_json
from reticent.errors import InvalidInput
from reticent.files.paths import marked_encoding


def read(file: io.BufferedReader, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each line's place, for errors to name, and its value."""
    try:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        text = io.TextIOWrapper(stream, marked_encoding(stream.peek(4)) or "utf-8")
        # Files that were joined have a mark each.
        for number, line in enumerate((line.removeprefix("\ufeff") for line in text), 1):
            if line.strip():
                place = f"{name}, line {number}"
                yield place, parsed_json(line.rstrip(), f"{place} (one JSON value a line)")
    except UnicodeError:
        raise InvalidInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"{name} cannot be read, or is cut off: {error}.") from None
