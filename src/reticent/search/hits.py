"""What a search returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from reticent.memories.models import Memory


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory, with its relevance from 0 to 1. The rest is there when it was asked for."""

    memory: Memory
    score: float
    explanation: dict[str, float] | None = None
    # In order. The hit itself belongs after the first `neighbours_before` of them.
    neighbours: list[Memory] | None = None
    neighbours_before: int | None = None

    def __hash__(self) -> int:
        return hash(self.memory)


Degraded = Literal[False, "no_reranker", "local", "keywords", "stale", "instructions"]


Skipped = Literal["policy", "memory_off"]


class Hits(list[Hit]):
    """Hits, best first.

    `degraded` is false, or names what recall had to fall back on. `skipped` says why it did not search at all,
    and `cached` that the result cache answered.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), degraded: Degraded = False, skipped: Skipped | None = None
    ) -> None:
        super().__init__(hits)
        self.degraded = degraded
        self.skipped = skipped
        self.cached = False


def described(hits: Hits) -> dict[str, Any]:
    """Return what HTTP and the command line print as JSON: nothing that was not asked for."""
    shown = [_plain(hit) for hit in hits]
    return {"hits": shown, "degraded": hits.degraded} | ({"skipped": hits.skipped} if hits.skipped else {})


def worst(*steps: Degraded) -> Degraded:
    """Return the lowest of these steps of the ladder."""
    return max((False, *steps), key=get_args(Degraded).index)


def with_plain_hits(record: Any) -> dict[str, Any]:
    """Return a context or an answer as it is printed as JSON."""
    return {**vars(record), "hits": [_plain(hit) for hit in record.hits]}


def _plain(hit: Hit) -> dict[str, Any]:
    return {name: value for name in Hit.__slots__ if (value := getattr(hit, name)) is not None}
