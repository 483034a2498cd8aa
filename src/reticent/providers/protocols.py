"""What Reticent asks of the models that a caller brings."""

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


class Reranker(Protocol):
    """Judges texts against a query. It is called from several threads, and may raise anything when it is down."""

    def rerank(self, query: str, texts: list[str], /) -> Any:
        """Return a number for each text, in order, on any scale: higher is more relevant."""
