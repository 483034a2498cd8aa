"""What a search returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from reticent.core.call_record import CallRecord
from reticent.memories.models import Memory


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory, with its relevance from 0 to 1. An explanation and neighbours come only on request."""

    memory: Memory
    score: float
    explanation: dict[str, float] | None = None
    # In their original order. The hit itself belongs after the first `neighbours_before` of them.
    neighbours: list[Memory] | None = None
    neighbours_before: int | None = None
    # The ids of later memories, readable in this room, that appear to change this one. The latest is last.
    updated_by: list[str] = field(default_factory=list)

    def __hash__(self) -> int:
        return hash(self.memory)


# The fallbacks, from the mildest to the most severe.
Degraded = Literal[False, "no_reranker", "local", "language", "keywords", "stale", "instructions"]


Skipped = Literal["policy", "memory_off"]


class Hits(list[Hit]):
    """Hits, best first.

    `degraded` is false, or names what recall had to fall back on. `skipped` says why it did not search at all.
    `cached` is true if the result cache answered.
    """

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        degraded: Degraded = False,
        skipped: Skipped | None = None,
        *,
        cached: bool = False,
    ) -> None:
        super().__init__(hits)
        self.degraded = degraded
        self.skipped = skipped
        self.cached = cached


def record_hits(record: CallRecord, hits: Hits, *, as_uses: bool) -> Hits:
    """Note the hits for the access log. Their neighbours are listed after them, without scores."""
    record.is_offline |= hits.degraded == "stale"
    record.add_reads([hit.memory for hit in hits])
    record.add_reads([neighbour for hit in hits for neighbour in hit.neighbours or ()])
    record.scores += [hit.score for hit in hits]
    record.uses = len(hits) if as_uses else 0
    record.degraded = hits.degraded or None
    record.cached |= hits.cached
    if hits.skipped:
        record.outcome = "skipped"
    return hits


def worst(*fallbacks: Degraded) -> Degraded:
    return max((False, *fallbacks), key=get_args(Degraded).index)


def hits_as_dict(hits: Hits) -> dict[str, Any]:
    """Return hits for JSON output, without the fields that were not requested."""
    body = {"hits": [_as_dict(hit) for hit in hits], "degraded": hits.degraded}
    return body | ({"skipped": hits.skipped} if hits.skipped else {})


def result_as_dict(result: Any) -> dict[str, Any]:
    """Return a context or an answer for JSON output."""
    return {**vars(result), "hits": [_as_dict(hit) for hit in result.hits]}


def _as_dict(hit: Hit) -> dict[str, Any]:
    return {name: value for name in Hit.__slots__ if (value := getattr(hit, name)) is not None}
