"""mem0 as a second source of memories: `Reticent(second_source=Mem0Source(memory))`."""

from datetime import datetime
from typing import Any

from reticent.search.second_source import OutsideMemory

__all__ = ["Mem0Source"]


class Mem0Source:
    """Takes mem0's `Memory` or `MemoryClient`, version 2. Reticent's user ids must be mem0's `user_id`s."""

    name = "mem0"

    def __init__(self, memory: Any) -> None:
        self._memory = memory

    def search(self, query: str, /, *, user: str, limit: int) -> list[OutsideMemory]:
        found = self._memory.search(query, top_k=limit, filters={"user_id": user})["results"]
        return [
            OutsideMemory(
                item["memory"],
                item["id"],
                datetime.fromisoformat(at) if (at := item.get("created_at")) else None,
            )
            for item in found
            # To mem0, "*" is every user.
            if item.get("user_id") == user
        ]
