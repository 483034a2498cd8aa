"""The interfaces of a caller's own embedder and reranker."""

from typing import Any, Protocol


class Embedder(Protocol):
    """Turns texts into vectors. It is called from several threads, and may raise anything when it is down.

    A model that embeds queries differently may also have `embed_query(text)`, which returns one vector.
    """

    @property
    def name(self) -> str:
        """The name that the store records. All vectors made under one name must be comparable."""

    def embed(self, texts: list[str], /) -> Any:
        """Return a vector for each text, in order: lists of floats, or an array."""


class Reranker(Protocol):
    """Scores texts against a query. It is called from several threads, and may raise anything when it is down."""

    def rerank(self, query: str, texts: list[str], /) -> Any:
        """Return a number for each text, in order, on any scale: higher is more relevant."""
