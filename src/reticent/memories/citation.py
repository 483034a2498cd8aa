"""Cites the document that a chunk came from."""

from reticent.memories.models import Memory


def citation(chunk: Memory) -> str | None:
    """Return the document's name with the chunk's page, sheet or row, or None for any other memory."""
    positions = (
        f"{name} {chunk.metadata[name]}" for name in ("page", "sheet", "row") if name in chunk.metadata
    )
    return chunk.document and ", ".join([chunk.document, *positions])
