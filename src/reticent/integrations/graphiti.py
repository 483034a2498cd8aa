"""Zep's Graphiti as a second source of memories: `Reticent(second_source=GraphitiSource(graphiti))`."""

import asyncio
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from reticent.search.second_source import OutsideMemory

__all__ = ["GraphitiSource"]


class GraphitiSource:
    """Each user's facts are in a group of their own, which `group_of` names.

    Graphiti's driver belongs to one event loop. Give that `loop` if your program uses the same client.
    """

    name = "graphiti"

    def __init__(
        self,
        graphiti: Any,
        *,
        group_of: Callable[[str], str] = str,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self._graphiti = graphiti
        self._group_of = group_of
        self._loop = loop or asyncio.new_event_loop()
        if loop is None:
            threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def search(self, query: str, /, *, user: str, limit: int) -> list[OutsideMemory]:
        group, now = self._group_of(user), datetime.now(UTC)
        searching = self._graphiti.search(query, group_ids=[group], num_results=limit)
        return [
            OutsideMemory(edge.fact, edge.uuid, edge.valid_at or edge.created_at)
            for edge in asyncio.run_coroutine_threadsafe(searching, self._loop).result()
            # It also returns facts that have ceased to be true.
            if edge.group_id == group and (edge.invalid_at is None or edge.invalid_at > now)
        ]
