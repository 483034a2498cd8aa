"""Reads JSON Lines from a file or a pipe, which may be gzipped."""

import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from typing import Any

from reticent.core.validation import parse_json
from reticent.errors import InvalidInput
from reticent.files.decoding import read_lines


def read(file: io.BufferedReader, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each line's location, for error messages, and its value."""
    with tempfile.TemporaryFile() as copy:
        try:
            is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
            shutil.copyfileobj(gzip.GzipFile(fileobj=file) if is_gzipped else file, copy)
        except (OSError, EOFError, zlib.error) as error:
            raise InvalidInput(f"{name} cannot be read, or is cut off: {error}.") from None
        for number, line in enumerate(read_lines(copy, name), 1):
            # Files that were concatenated have a byte-order mark each.
            if line := line.removeprefix("\ufeff").rstrip():
                location = f"{name}, line {number}"
                yield location, parse_json(line, f"{location} (one JSON value a line)")
