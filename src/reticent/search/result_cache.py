"""The optional cache of recent results. It answers repeated searches, and serves stale hits in a database outage."""

import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.principal import LABELS
from reticent.memories.models import Memory
from reticent.search.database_search import Selection
from reticent.search.hits import Hits
from reticent.search.requests import Search

_MAX_BYTES = 32 * 2**20
_DEFAULT_TTL, _CONVENTION_TTL, _STABLE_TTL = 300, 900, 3600


@dataclass(frozen=True)
class Lookup:
    """The cached hits, if any, and the state before the search, under which new hits are to be stored."""

    hits: Hits | None
    key: Hashable
    room_digest: str
    is_for_group: bool


@dataclass(frozen=True)
class _Result:
    hits: Hits
    # The hits' entries, and then those of the memories that update them.
    entries: list[int]
    room_digest: str
    is_for_group: bool
    expires_at: float


class ResultCache:
    def __init__(self) -> None:
        self._cache = TtlCache(_MAX_BYTES, _STABLE_TTL)
        self._generations: Counter[str] = Counter()

    def look_up(self, call: Call, search: Search, selection: Selection) -> Lookup:
        key, room = self._key(call, search), selection.room()
        may_have_others = call.principal.fields.chat is not None or call.principal.listeners is not None
        hits = self._refetch(key, room.digest, selection)
        return Lookup(hits, key, room.digest, may_have_others and not room.is_alone)

    def put(self, lookup: Lookup, search: Search, hits: Hits, entries: list[int]) -> None:
        ttl = min((_ttl(hit.memory, search) for hit in hits), default=_DEFAULT_TTL)
        size = len(str(lookup.key)) + sum(
            2000 + 4 * len(hit.memory.text) + len(str(hit.memory.metadata)) for hit in hits
        )
        result = _Result(Hits(hits), entries, lookup.room_digest, lookup.is_for_group, time.monotonic() + ttl)
        self._cache.put(lookup.key, result, size)

    def stale(self, call: Call, search: Search) -> Hits | None:
        """Return hits without checking the database. A group gets none, because someone may have joined it."""
        result = self._get(self._key(call, search))
        if result is None or result.is_for_group:
            return None
        now = datetime.now(UTC)
        unexpired = (hit for hit in result.hits if (hit.memory.expires_at or now) >= now)
        return Hits(unexpired, "stale", cached=True)

    def clear(self, tenant: str) -> None:
        """Invalidate a tenant's results, so that what was just forgotten or restricted cannot return as stale."""
        self._generations[tenant] += 1

    def clear_all(self) -> None:
        self._cache.clear()

    def _key(self, call: Call, search: Search) -> Hashable:
        scope = {name: value for name, value in call.principal.to_sql().items() if name not in LABELS}
        generation = self._generations[call.tenant]
        return (
            generation,
            call.credential.id,
            repr(scope),
            repr(search.now),
            search.model_dump_json(exclude={"use"}),
        )

    def _get(self, key: Hashable) -> _Result | None:
        result: _Result | None = self._cache.get(key)
        return result if result and time.monotonic() < result.expires_at else None

    def _refetch(self, key: Hashable, room_digest: str, selection: Selection) -> Hits | None:
        """Only the order and the scores come from the cache. The memories are read again, under the access rule."""
        result = self._get(key)
        if result is None or result.room_digest != room_digest:
            return None
        memories = selection.fetch(result.entries)
        if len(memories) < len(set(result.entries)):
            self._cache.discard(key)
            return None
        pairs = zip(result.hits, result.entries, strict=False)
        return Hits((replace(hit, memory=memories[entry]) for hit, entry in pairs), cached=True)


def _ttl(memory: Memory, search: Search) -> int:
    if search.as_of or search.known_at:
        return _STABLE_TTL
    if memory.type == "convention":
        return _CONVENTION_TTL
    return _STABLE_TTL if memory.layer == "ecosystem" else _DEFAULT_TTL
