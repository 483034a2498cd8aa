"""What Reticent asks of an embedding model that the caller brings."""

from typing import Any, Protocol


class Embedder(Protocol):
    """Turns texts into vectors. It is called from several threads, and may raise anything when it is down.

    A model that words queries differently may also have `embed_query(text)`, which returns one vector.
    """

    @property
    def name(self) -> str:
        """What the store records. Vectors made under one name must be comparable."""

    def embed(self, texts: list[str], /) -> Any:
        """Return a vector for each text, in order: lists of floats, or an array."""
