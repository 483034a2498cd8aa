"""Turns a document into chunks that can be cited."""

from collections.abc import Iterator

from reticent.ingest.documents.blocks import Omission
from reticent.ingest.source import Source
from reticent.model.documents import Chunk


def chunks(source: Source, most_bytes: int) -> Iterator[Chunk | Omission]:
    raise NotImplementedError
