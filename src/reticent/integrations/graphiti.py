"""Zep's Graphiti as a second source of memories: `Reticent(second_source=GraphitiSource(graphiti))`."""

import asyncio
import hashlib
import re
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from reticent.search.second_source import OutsideMemory

__all__ = ["GraphitiSource", "group_id"]

_REFUSED_CHARACTER = re.compile(r"[^A-Za-z0-9_-]")
_MAPPED = re.compile(r"--[0-9a-f]{32}$")


def group_id(user: str) -> str:
    """Return the user's id if Graphiti takes it, and else a form that it takes. No two users share one."""
    # An id that looks mapped is mapped too, or its holder would read someone else's group.
    if not (_REFUSED_CHARACTER.search(user) or _MAPPED.search(user)):
        return user
    return f"{_REFUSED_CHARACTER.sub('_', user)}--{hashlib.sha256(user.encode()).hexdigest()[:32]}"


class GraphitiSource:
    """Searches one Graphiti group for each user. `group_of` maps a user's id to the group's id.

    Graphiti's driver belongs to one event loop. Pass that `loop` if your program uses the same client.
    """

    name = "graphiti"

    def __init__(
        self,
        graphiti: Any,
        *,
        group_of: Callable[[str], str] = group_id,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self._graphiti = graphiti
        self._group_of = group_of
        self._loop = loop or asyncio.new_event_loop()
        if loop is None:
            threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def search(self, query: str, /, *, user: str, limit: int) -> list[OutsideMemory]:
        group, now = self._group_of(user), datetime.now(UTC)
        coroutine = self._graphiti.search(query, group_ids=[group], num_results=limit)
        return [
            OutsideMemory(edge.fact, edge.uuid, edge.valid_at or edge.created_at)
            for edge in asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()
            # Graphiti also returns facts that are no longer true.
            if edge.group_id == group and (edge.invalid_at is None or edge.invalid_at > now)
        ]
