"""Turns a document into chunks that can be cited."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from reticent.documents.models import Chunk
from reticent.documents.readers.blocks import Omission
from reticent.documents.readers.chunking import chunked
from reticent.documents.readers.formats import read
from reticent.errors import InvalidInput
from reticent.files.source import Source


def chunks(source: Source, max_bytes: int) -> Iterator[Chunk | Omission]:
    """Stream its chunks in reading order. A fault late in the file raises after some were yielded."""
    found, cause = False, "Check that it was saved with its content."
    for item in chunked(read(source), PurePosixPath(source.name).stem, max_bytes):
        if isinstance(item, Chunk):
            found = True
        else:
            cause = item.text
        yield item
    if not found:
        raise InvalidInput(f"The file has no text that can be read. {cause}")
