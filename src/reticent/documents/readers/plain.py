"""Plain text, as paragraphs."""

from collections.abc import Iterator

from reticent.documents.readers.blocks import Block, Passage
from reticent.files.source import Source

# A log has no blank lines, and should not be held whole.
_MAX_BUFFERED = 32_768


def blocks(source: Source) -> Iterator[Block]:
    paragraph = ""
    with source.text() as stream:
        for line in stream:
            if line := line.rstrip():
                paragraph += line + "\n"
            if paragraph and (not line or len(paragraph) > _MAX_BUFFERED):
                yield Passage(paragraph)
                paragraph = ""
    yield Passage(paragraph)
