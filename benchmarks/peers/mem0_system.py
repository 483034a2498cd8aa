import logging
from typing import Any

from mem0 import Memory
from shared_model import DIMENSIONS, embed, spoken

# Without its optional spaCy, it warns on each call.
logging.getLogger("mem0").setLevel(logging.ERROR)


class Embedder:
    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return embed([text])[0]

    def embed_batch(self, texts: list[str], memory_action: str = "add") -> list[list[float]]:
        return embed(texts)


class System:
    def __init__(self, url: str) -> None:
        # It insists on these two clients. With infer=False and our embedder, it calls neither.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {
            "provider": "pgvector",
            "config": {"connection_string": url, "embedding_model_dims": DIMENSIONS},
        }
        self._memory = Memory.from_config({"vector_store": store, "llm": unused, "embedder": unused})
        self._memory.embedding_model = Embedder()
        self._memory.llm = None

    def load(self, user: str, messages: list[dict[str, Any]]) -> None:
        for message in messages:
            self._memory.add(spoken(message), user_id=user, metadata={"given_id": message["id"]}, infer=False)

    def write(self, user: str, text: str) -> None:
        self._memory.add(text, user_id=user, infer=False)

    def recall(self, user: str, query: str) -> list[str]:
        return self.ranked(user, query, 10)

    def ranked(self, user: str, query: str, limit: int) -> list[str]:
        found = self._memory.search(query, top_k=limit, filters={"user_id": user})
        return [result["metadata"]["given_id"] for result in found["results"]]

    def close(self) -> None:
        self._memory.close()
