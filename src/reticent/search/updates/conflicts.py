"""Finds what a memory that was just stored appears to change."""

from collections.abc import Iterable
from typing import Protocol

from reticent.core import limits
from reticent.memories.models import Memory
from reticent.search.hits import Hit

_CONSIDERED = 30


class Recall(Protocol):
    def __call__(self, query: str, *, limit: int) -> Iterable[Hit]: ...


def likely_conflicts(recall: Recall, memory: Memory) -> list[Memory]:
    """Return the earlier memories that this one appears to change. `recall` is that of the scope that stored it."""
    query = memory.text[: limits.QUERY_CHARACTERS]
    return [hit.memory for hit in recall(query, limit=_CONSIDERED) if memory.id in hit.updated_by]
