"""Queries the second source, with a timeout and a circuit breaker, and scores its results."""

import uuid
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

import numpy as np

from reticent.core.fields import make_storable
from reticent.embeddings.scale import STANDARD, Scale
from reticent.errors import InvalidInput, Refused, Unavailable
from reticent.memories.models import Memory
from reticent.providers.breaker import Breaker
from reticent.providers.deadline import within
from reticent.providers.embedding import EmbeddingModel
from reticent.search.second_source import OutsideMemory, SecondSource

# A logistic curve from cosine to score, which is close to what ranking gives a note in a small scope.
_MIDPOINT, _SLOPE = 0.33, 10
_SCORE_WITHOUT_EMBEDDER = 0.5
_MEMORY_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(field.name for field in fields(Memory)),
    **{"kind": "note", "visibility": "private", "layer": "personal", "tier": "session", "archived": False},
    **{"confidence": 0.95, "current_confidence": 0.95, "uses": 0, "value": 0.0, "pinned": False},
    # No stored memory has version 0, so it identifies those from the second source.
    "version": 0,
}


class SecondSourceClient:
    def __init__(self, source: SecondSource, timeout: float) -> None:
        self._source = source
        self._timeout = timeout
        self._breaker = Breaker(f"The second source {source.name!r}")

    def search(self, query: str, user: str, limit: int) -> list[Memory]:
        with self._breaker.guard():
            return within(self._timeout, self._search, query, user, limit)

    def score(
        self, memories: list[Memory], query: np.ndarray | None, model: EmbeddingModel, scale: Scale
    ) -> list[float]:
        """Score with our own embedder, because another system's scores are not comparable with ours."""
        if query is None or not memories:
            return [_SCORE_WITHOUT_EMBEDDER] * len(memories)
        try:
            vectors = model.texts([model.parts(memory.text, None)[0] for memory in memories], self._timeout)
        except Unavailable:
            return [_SCORE_WITHOUT_EMBEDDER] * len(memories)
        cosines = scale.convert(vectors @ query, STANDARD)
        return [float(score) for score in 1 / (1 + np.exp(_SLOPE * (_MIDPOINT - cosines)))]

    def _search(self, query: str, user: str, limit: int) -> list[Memory]:
        try:
            results = list(self._source.search(query, user=user, limit=limit))[:limit]
        except Exception as error:
            # Graphiti and mem0 each have a ValidationError of their own. Its message may quote the query.
            name = type(error).__name__
            if isinstance(error, ValueError | InvalidInput) or name.endswith("ValidationError"):
                raise Refused(f"It refused the user's id or the query with {name}.") from error
            raise
        return [self._to_memory(result, user) for result in results if result.text.strip()]

    def _to_memory(self, result: OutsideMemory, user: str) -> Memory:
        now, text = datetime.now(UTC), make_storable(result.text)
        external_id = make_storable(result.id or text)
        values: dict[str, Any] = {
            "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self._source.name}:{external_id}")),
            "text": text,
            "user": user,
            "source": self._source.name,
            "metadata": {"id": external_id} if result.id else {},
            "valid_from": result.at.replace(tzinfo=result.at.tzinfo or UTC) if result.at else now,
            "recorded_at": now,
            "tags": [],
            "derived_from": [],
        }
        return Memory(**_MEMORY_DEFAULTS | values)
