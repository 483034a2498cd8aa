"""Embeddings from any OpenAI-compatible endpoint."""

import base64
from collections.abc import Iterator
from typing import Any

import numpy as np

from reticent.core.call_record import ModelUsage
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

    def embed(self, texts: list[str], /) -> list[Any]:
        vectors: list[Any] = []
        for batch in _batches(texts):
            reply = self._endpoint.post("/embeddings", {"model": self.name, "input": batch})
            usage = reply.get("usage") or {}
            tokens = usage.get("prompt_tokens") or sum(map(O200kBase().count, batch))
            spend(ModelUsage("embedding", self.name, int(tokens), cost=stated_cost(usage)))
            # OpenRouter may leave the index out, and then keeps the order.
            for item in sorted(reply["data"], key=lambda item: item.get("index") or 0):
                vector = item["embedding"]
                vectors.append(
                    np.frombuffer(base64.b64decode(vector), "<f4") if isinstance(vector, str) else vector
                )
        return vectors

    def close(self) -> None:
        self._endpoint.close()


def _batches(texts: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        length = len(text.encode())
        if batch and (len(batch) == _MAX_TEXTS or size + length > _MAX_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += length
    yield batch
