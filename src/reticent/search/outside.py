"""Hits from the second source of memories."""

import uuid
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

import numpy as np

from reticent.core.fields import storable
from reticent.embeddings.scale import STANDARD, Scale
from reticent.errors import Unavailable
from reticent.memories.models import Memory
from reticent.providers.breaker import Breaker
from reticent.providers.deadline import within
from reticent.providers.embedding import Embedding
from reticent.search.second_source import OutsideMemory, SecondSource

# The cosine that scores 0.5, and the steepness there: about what ranking gives a note in a small scope.
_MIDDLE, _SLOPE = 0.33, 10
_WITHOUT_EMBEDDER = 0.5
_UNKNOWN: dict[str, Any] = {
    **dict.fromkeys(field.name for field in fields(Memory)),
    **{"kind": "note", "visibility": "private", "layer": "personal", "tier": "session", "archived": False},
    **{"confidence": 0.95, "current_confidence": 0.95, "uses": 0, "value": 0.0},
    # No stored memory has this version, which is how the rest of Reticent tells them apart.
    "version": 0,
}


class Outside:
    def __init__(self, source: SecondSource, seconds: float) -> None:
        self._source = source
        self._seconds = seconds
        self._breaker = Breaker()

    def search(self, query: str, user: str, limit: int) -> list[Memory]:
        def call() -> list[Memory]:
            found = list(self._source.search(query, user=user, limit=limit))[:limit]
            return [self._memory(one, user) for one in found if one.text.strip()]

        return self._breaker.guarded(
            f"The second source {self._source.name!r}", lambda: within(self._seconds, call)
        )

    def scores(
        self, memories: list[Memory], query: np.ndarray | None, embedding: Embedding, scale: Scale | None
    ) -> list[float]:
        """Another system's scores are on a scale of its own, so its texts are judged by our embedder."""
        if query is not None and memories:
            try:
                vectors = embedding.texts(
                    [embedding.parts(one.text, None)[0] for one in memories], self._seconds
                )
            except Unavailable:
                return [_WITHOUT_EMBEDDER] * len(memories)
            cosines = (scale or STANDARD).mapped(vectors @ query, STANDARD)
            return [float(score) for score in 1 / (1 + np.exp(_SLOPE * (_MIDDLE - cosines)))]
        return [_WITHOUT_EMBEDDER] * len(memories)

    def _memory(self, found: OutsideMemory, user: str) -> Memory:
        now, text = datetime.now(UTC), storable(found.text)
        own_id = storable(found.id or text)
        given: dict[str, Any] = {
            "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self._source.name}:{own_id}")),
            "text": text,
            "user": user,
            "source": self._source.name,
            "metadata": {"id": own_id} if found.id else {},
            "valid_from": found.at.replace(tzinfo=found.at.tzinfo or UTC) if found.at else now,
            "recorded_at": now,
            "tags": [],
            "derived_from": [],
        }
        return Memory(**_UNKNOWN | given)
