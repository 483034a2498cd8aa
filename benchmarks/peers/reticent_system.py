"""Runs on today's source and on release 0.1.0, so it uses only what both have."""

from typing import Any

from reticent import Reticent


class System:
    def __init__(self, url: str) -> None:
        self._url = url
        self._store = Reticent(url, tenant="default")
        self._ids: dict[str, str] = {}

    def load(self, user: str, messages: list[dict[str, Any]]) -> None:
        fields = ("role", "speaker", "at", "session")
        given = ({"content": m["text"], **{name: m[name] for name in fields}} for m in messages)
        added = self._store.scope(user=user).add_messages(given)
        self._ids |= {memory.id: message["id"] for memory, message in zip(added, messages, strict=True)}

    def write(self, user: str, text: str) -> None:
        self._store.scope(user=user).remember(text)

    def recall(self, user: str, query: str) -> list[str]:
        return [self._ids[hit.memory.id] for hit in self._store.scope(user=user).recall(query, limit=10)]

    def context(self, user: str, query: str) -> str:
        return self._store.scope(user=user).context(query, session="new").text

    def create_key(self, tenant: str) -> str:
        with Reticent(self._url, tenant=tenant) as store:
            return store.keys.create("benchmark").secret

    def close(self) -> None:
        self._store.close()
