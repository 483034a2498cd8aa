import uuid
from contextlib import ExitStack
from typing import Any

from langgraph.store.base import PutOp
from langgraph.store.postgres import PostgresStore
from shared_model import DIMENSIONS, embed, spoken


class System:
    def __init__(self, url: str) -> None:
        self._stack = ExitStack()
        index = {"dims": DIMENSIONS, "embed": embed, "fields": ["text"]}
        self._store = self._stack.enter_context(PostgresStore.from_conn_string(url, index=index))
        self._store.setup()

    def load(self, user: str, messages: list[dict[str, Any]]) -> None:
        self._store.batch([PutOp((user,), message["id"], {"text": spoken(message)}) for message in messages])

    def write(self, user: str, text: str) -> None:
        self._store.put((user,), str(uuid.uuid4()), {"text": text})

    def recall(self, user: str, query: str) -> list[str]:
        return self.ranked(user, query, 10)

    def ranked(self, user: str, query: str, limit: int) -> list[str]:
        return [item.key for item in self._store.search((user,), query=query, limit=limit)]

    def close(self) -> None:
        self._stack.close()
