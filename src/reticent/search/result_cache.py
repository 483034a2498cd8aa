"""Recent results, kept on request: to answer again, and to ride out an outage of the database."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from reticent.core.cache import TtlCache
from reticent.core.principal import LABELS, Principal
from reticent.memories.models import Memory
from reticent.search.hits import Hits
from reticent.search.requests import Search

_MOST_BYTES = 32 * 2**20
_USUAL_SECONDS, _CONVENTION_SECONDS, _SETTLED_SECONDS = 300, 900, 3600


@dataclass(frozen=True)
class _Result:
    hits: Hits
    entries: list[int]
    room: str
    is_for_a_group: bool
    good_until: float


class ResultCache:
    def __init__(self) -> None:
        self.kept = TtlCache(_MOST_BYTES, _SETTLED_SECONDS)
        self._eras: Counter[str] = Counter()

    def key(self, principal: Principal, search: Search) -> Hashable:
        scope = {name: value for name, value in principal.described().items() if name not in LABELS}
        return (
            self._eras[principal.tenant],
            principal.credential.id,
            repr(scope),
            search.model_dump_json(exclude={"use"}),
        )

    def clear(self, tenant: str) -> None:
        """What this process has just forgotten or closed must not come back even as a stale result."""
        self._eras[tenant] += 1

    def put(
        self, key: Hashable, search: Search, hits: Hits, entries: list[int], room: str, is_for_a_group: bool
    ) -> None:
        seconds = min((_lifetime(hit.memory, search) for hit in hits), default=_USUAL_SECONDS)
        size = len(str(key)) + sum(
            2000 + 4 * len(hit.memory.text) + len(str(hit.memory.metadata)) for hit in hits
        )
        result = _Result(Hits(hits), entries, room, is_for_a_group, time.monotonic() + seconds)
        self.kept.put(key, result, size, time.monotonic())

    def fresh(self, key: Hashable, room: str, fetch: Callable[[list[int]], dict[int, Memory]]) -> Hits | None:
        """The hits are read again under the rule, so only their order comes from the cache."""
        if (result := self._get(key)) is None or result.room != room:
            return None
        memories = fetch(result.entries)
        if len(memories) < len(result.entries):
            self.kept.put(key, None, 0, time.monotonic())
            return None
        return _cached(
            Hits(
                replace(hit, memory=memories[entry])
                for hit, entry in zip(result.hits, result.entries, strict=True)
            )
        )

    def stale(self, key: Hashable) -> Hits | None:
        """Someone may have joined a group since, so none is ever given one."""
        result = self._get(key)
        if result is None or result.is_for_a_group:
            return None
        now = datetime.now(UTC)
        return _cached(Hits((hit for hit in result.hits if (hit.memory.expires_at or now) >= now), "stale"))

    def _get(self, key: Hashable) -> _Result | None:
        result: _Result | None = self.kept.get(key)
        return result if result and time.monotonic() < result.good_until else None


def _lifetime(memory: Memory, search: Search) -> int:
    if search.as_of or search.known_at:
        return _SETTLED_SECONDS
    if memory.type == "convention":
        return _CONVENTION_SECONDS
    return _SETTLED_SECONDS if memory.layer == "ecosystem" else _USUAL_SECONDS


def _cached(hits: Hits) -> Hits:
    hits.cached = True
    return hits
