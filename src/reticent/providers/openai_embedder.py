"""Embeddings from any OpenAI-compatible endpoint."""

import base64
from typing import Any

import numpy as np

from reticent.core.call_record import ModelUsage
from reticent.errors import Refused, Unavailable
from reticent.providers.endpoint import Endpoint
from reticent.providers.o200k import O200kBase
from reticent.providers.spending import spend, stated_cost

# OpenAI takes 2,048 inputs and 300,000 tokens a request, and a token is at least a byte.
_MAX_TEXTS = 256
_MAX_BYTES = 200_000


class OpenAIEmbedder:
    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.name = model
        self._endpoint = endpoint
        self._max_texts = _MAX_TEXTS

    def embed(self, texts: list[str], /) -> list[Any]:
        """Halve a refused batch: Gemini takes 100 texts, and DashScope 10. The size is kept if all then go through."""
        vectors: list[Any] = []
        max_texts = self._max_texts
        while len(vectors) < len(texts):
            batch = _first_batch(texts[len(vectors) : len(vectors) + max_texts])
            try:
                vectors += self._embed_batch(batch)
            except Refused:
                if len(batch) == 1:
                    raise
                max_texts = len(batch) // 2
        self._max_texts = max_texts
        return vectors

    def close(self) -> None:
        self._endpoint.close()

    def _embed_batch(self, batch: list[str]) -> list[Any]:
        reply = self._endpoint.post("/embeddings", {"model": self.name, "input": batch})
        usage = reply.get("usage") or {}
        tokens = usage.get("prompt_tokens") or sum(map(O200kBase().count, batch))
        spend(ModelUsage("embedding", self.name, int(tokens), cost=stated_cost(usage)))
        if len(reply["data"]) != len(batch):
            raise Unavailable("It must give one vector of finite numbers for each text.")
        # OpenRouter may leave the index out, and then keeps the order.
        vectors = [
            item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index") or 0)
        ]
        return [
            np.frombuffer(base64.b64decode(vector), "<f4") if isinstance(vector, str) else vector
            for vector in vectors
        ]


def _first_batch(texts: list[str]) -> list[str]:
    sizes = np.cumsum([len(text.encode()) for text in texts])
    return texts[: max(1, int(sizes.searchsorted(_MAX_BYTES, "right")))]
