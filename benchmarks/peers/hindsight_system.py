"""Hindsight's engine with no language model, in which mode it stores each message whole.

Reranked, it has its default settings. Without the reranker, its graph search is off too: no model has extracted
entities for it, and it then lowered recall@10 from 0.61 to 0.41 on a LoCoMo case. Giving the speaker as an entity or
as the context, or the session as the document, did not help.
"""

import asyncio
from datetime import datetime
from typing import Any

from hindsight_api import CrossEncoderModel, Embeddings, MemoryEngine, RequestContext
from shared_model import DIMENSIONS, embed, spoken

from reticent.providers.reranking import CrossEncoder


class Embedder(Embeddings):
    provider_name = "onnx"
    dimension = DIMENSIONS

    async def initialize(self) -> None:
        pass

    async def encode(self, texts: list[str]) -> list[list[float]]:
        return embed(texts)


class Reranker(CrossEncoderModel):
    """Hindsight's default cross-encoder, quantised and run by ONNX Runtime in place of PyTorch."""

    provider_name = "onnx"

    async def initialize(self) -> None:
        self._model = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")

    async def _predict(self, pairs: list[tuple[str, str]]) -> list[float]:
        return self._model.rerank(pairs[0][0], [text for _, text in pairs])


class System:
    def __init__(self, url: str, reranking: str) -> None:
        self._reranking = reranking
        self._ids: dict[tuple[str, str], str] = {}
        self._found: dict[tuple[str, str], list[str]] = {}
        self._runner = asyncio.Runner()
        self._engine = MemoryEngine(url, embeddings=Embedder(), cross_encoder=Reranker())
        self._runner.run(self._engine.initialize())

    def load(self, user: str, messages: list[dict[str, Any]]) -> None:
        items = [
            {
                "content": spoken(message),
                **({"event_date": datetime.fromisoformat(message["at"])} if message["at"] else {}),
            }
            for message in messages
        ]
        if self._reranking == "rrf":
            settings = {"enable_graph_retrieval": False}
            self._runner.run(
                self._engine.update_bank_config(user, settings, request_context=RequestContext())
            )
        self._retain(user, items)
        # Hits are recognised by their text: some come without metadata, and a batch's ids are not in its order.
        self._ids |= {(user, spoken(message).strip()): message["id"] for message in messages}

    def write(self, user: str, text: str) -> None:
        self._retain(user, [{"content": text}])

    def recall(self, user: str, query: str) -> list[str]:
        """Its recall has no limit on the number of hits. By default it returns 4,096 tokens of them."""
        found = self._runner.run(
            self._engine.recall_async(
                user, query, reranking=self._reranking, request_context=RequestContext()
            )
        )
        self._found[user, query] = [self._ids[user, fact.text.strip()] for fact in found.results]
        return self._found[user, query][:10]

    def ranked(self, user: str, query: str, limit: int) -> list[str]:
        return self._found[user, query][:limit]

    def close(self) -> None:
        self._runner.run(self._engine.close())
        self._runner.close()

    def _retain(self, user: str, items: list[dict[str, Any]]) -> None:
        self._runner.run(self._engine.retain_batch_async(user, items, request_context=RequestContext()))
