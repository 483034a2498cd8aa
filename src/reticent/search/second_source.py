"""The interface that a second source of memories implements."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True)
class OutsideMemory:
    """`at` is when it became true, if the source knows."""

    text: str
    id: str | None = None
    at: datetime | None = None


class SecondSource(Protocol):
    """Another memory system. It is called from several threads, and may raise anything when it is down."""

    @property
    def name(self) -> str:
        """The `source` of its hits."""

    def search(self, query: str, /, *, user: str, limit: int) -> Iterable[OutsideMemory]:
        """Return this user's memories, and no one else's."""
