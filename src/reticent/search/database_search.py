"""The database's part of a search: gather candidates, compare their vectors, and fetch the winners.

A replica may gather and compare. The memories are always fetched from the primary, which checks access again.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.stages import stage
from reticent.db.database import Database, Row
from reticent.db.timestamps import microseconds
from reticent.embeddings.scale import Scale
from reticent.memories.models import Memory
from reticent.search import vector_cache
from reticent.search.binary_index import BinaryIndexes, Key
from reticent.search.candidates import FEATURES, TERMS, Candidates, Totals
from reticent.search.replica import ReadRouter, Replica
from reticent.search.vector_cache import ScopeVectors

# In a scope of up to this many memories, every memory is a candidate.
WHOLE_SCOPE = 3_000
_MIN_INITIAL_CANDIDATES = 40
_COSINES = np.dtype([("entry", ">i8"), ("cosine", ">f8")])
_SPARE_SUGGESTIONS = 60
# Filters are applied after the binary index, so it must suggest more entries.
_OVERSAMPLING_WITH_FILTERS = 5
_DERIVED_PER_FEATURE_BYTE = 5
_VECTOR_CACHE_KEY = (
    "tenant",
    "bound",
    "user",
    "agent",
    "project",
    "chat",
    "projects",
    "chats",
    "in_the_past",
)
_TIMES = ("as_of", "known_at")

Period = tuple[datetime, datetime]


class Room(NamedTuple):
    # A hash of who is present and of what they may read.
    digest: str
    is_alone: bool


@dataclass(frozen=True)
class Selection:
    """The memories that one search may return: those of the caller's scope that pass the filters."""

    database: Database
    scope: dict[str, Any]
    filters: dict[str, Any]

    @classmethod
    def of(cls, call: Call, filters: dict[str, Any], projects: list[str] | str | None = None) -> Self:
        in_the_past = not filters.keys().isdisjoint((*_TIMES, "versions"))
        return cls(call.database, call.principal.to_sql(projects, in_the_past=in_the_past), filters)

    def unfiltered(self) -> Self:
        """Return the selection of all that the scope may read, at the same point in time."""
        return replace(self, filters={name: self.filters[name] for name in _TIMES if name in self.filters})

    def room(self) -> Room:
        return Room(*self.database.rows("room_on_server", scope=self.scope)[0])

    def validate(self) -> None:
        """Raise if the scope or a filter is invalid. It is for calls that return without searching."""
        self._rows("fetch", [])

    @stage("fetch")
    def fetch(self, entries: Sequence[int]) -> dict[int, Memory]:
        """Read these entries, leaving out any that the scope may no longer read."""
        return {row[0]: Memory(*row[1:]) for row in self._rows("fetch", entries)} if entries else {}

    def neighbours(self, entries: Sequence[int], limit: int) -> dict[tuple[int, int], list[Memory]]:
        """Return the memories next to each entry, by entry and side: -1 is before it, and 1 after it."""
        neighbours = defaultdict(list)
        for entry, side, *columns in self._rows("neighbours", entries, limit=limit):
            neighbours[entry, side].append(Memory(*columns))
        return neighbours

    def _rows(self, query: str, entries: Sequence[int], **arguments: object) -> list[Row]:
        return self.database.rows(
            query, scope=self.scope, filters=self.filters, entries=np.array(entries, np.int64), **arguments
        )


class _Batch(NamedTuple):
    """Candidates, as the SQL functions pack them."""

    features: bytes | None
    terms: bytes | None
    allowed: bytes | None
    initial: bytes | None


class ScopeInfo(NamedTuple):
    """What the SQL function _gather returns besides its batch of candidates."""

    query_terms: list[int]
    framing_terms: list[int]
    query_digest: int
    model_id: int
    model_name: str | None
    dimensions: int | None
    unrelated: float | None
    related: float | None
    lacks_vectors: bool
    timezone: str | None
    # The query's date words in English, if it has any in another language.
    date_words: str | None
    # From here to `initial_limit`, the fields are set only for a large scope.
    size: int | None
    total_length: int
    term_counts: list[int]
    large_spaces: list[int]
    speakers: list[int] | None
    initial_limit: int
    # This goes into cache keys, because entry numbers may be reused after a failover.
    primary_started_at: datetime

    @property
    def scale(self) -> Scale | None:
        return None if self.unrelated is None or self.related is None else Scale(self.unrelated, self.related)


@dataclass(frozen=True)
class Gathered:
    """Candidates without cosines, and what `DatabaseSearch.compare` needs to add them."""

    candidates: Candidates
    info: ScopeInfo
    batch: _Batch
    router: ReadRouter
    # None for a large scope, whose vectors are compared in the database.
    vectors: ScopeVectors | None


class DatabaseSearch:
    def __init__(self, cache: TtlCache, indexes: BinaryIndexes, replica: Replica | None) -> None:
        self._cache = cache
        self._indexes = indexes
        self._replica = replica

    @stage("words")
    def gather(
        self, selection: Selection, text: str, framing: str, limit: int, dimensions: int | None
    ) -> Gathered:
        """Return all of a small scope, or a large scope's keyword matches.

        `dimensions` is the length of the query's vector, if the caller supplied one.
        """
        position = None if self._replica is None else self._replica.position()
        router = ReadRouter(selection.database, self._replica, position)
        row = router.row(
            "gather",
            scope=selection.scope,
            filters=selection.filters,
            query=text,
            framing=framing,
            dimensions=dimensions,
            whole=WHOLE_SCOPE,
            initial_limit=max(_MIN_INITIAL_CANDIDATES, limit),
        )
        batch, info = _Batch(*row[:4]), ScopeInfo(*row[4:])
        if router.position is not None:
            info = info._replace(primary_started_at=router.position.started_at)
        candidates = _unpack_candidates(info, [batch])
        if info.size is not None:
            return Gathered(candidates, info, batch, router, None)
        key = _cache_key(selection.scope, info)
        candidates = replace(candidates, derived=self._derived(key, batch))
        return Gathered(
            candidates, info, batch, router, self._vectors(key, selection, router, info, candidates)
        )

    @stage("meaning")
    def compare(
        self,
        selection: Selection,
        gathered: Gathered,
        model: str | None,
        vector: NDArray[np.float32],
        period: Period | None,
    ) -> Candidates:
        """Add cosines, and in a large scope also the nearest memories. `model` is None for a caller's own vector.

        If the stored vectors come from another model, the candidates are returned without cosines.
        """
        info = gathered.info
        if info.dimensions not in (None, len(vector)) or (model and info.model_name not in (None, model)):
            return gathered.candidates
        if gathered.vectors is not None:
            return replace(
                gathered.candidates, cosines=gathered.vectors.cosines(vector), vectors=gathered.vectors
            )
        cosines, nearest, outdated_spaces, *batch = gathered.router.row(
            "compare",
            scope=selection.scope,
            filters=selection.filters,
            model=info.model_id,
            vector=vector,
            known=gathered.candidates.entries,
            period_start=period and period[0],
            period_end=period and period[1],
            speakers=info.speakers,
            initial_limit=info.initial_limit,
            **self._index_suggestions(selection, info, vector, period),
        )
        for space in outdated_spaces:
            self._indexes.extend(
                Key(info.model_id, len(vector), space, info.primary_started_at), selection.scope
            )
        candidates = _unpack_candidates(info, [gathered.batch, _Batch(*batch)])
        vectors = vector_cache.merge(None, candidates.entries, [nearest], len(vector))
        return replace(candidates, cosines=_best_cosines(candidates.entries, cosines), vectors=vectors)

    def _derived(self, key: Hashable, batch: _Batch) -> dict[object, Any]:
        """Return what earlier searches computed from a small scope's candidates, if those are still the same."""
        packed = batch.features or b"", batch.terms or b""
        cached_for, derived = self._cache.get(("derived", key)) or (None, {})
        if cached_for != packed:
            derived = {}
            size = _DERIVED_PER_FEATURE_BYTE * len(packed[0]) + len(packed[1])
            self._cache.put(("derived", key), (packed, derived), size)
        return derived

    def _vectors(
        self, key: Hashable, selection: Selection, router: ReadRouter, info: ScopeInfo, candidates: Candidates
    ) -> ScopeVectors:
        """Return a small scope's vectors, reading only those that are not cached."""
        scope, entries = selection.scope, candidates.entries
        cached: ScopeVectors | None = self._cache.get(key)
        digests = candidates.features["digest"].astype(np.int64)
        if cached is not None and cached.was_rewritten(entries, digests):
            cached = None
        if cached is not None and cached.covers(entries):
            return cached
        packed = (
            router.row("vectors", scope=scope, model=info.model_id, entries=batch)[0]
            for batch in vector_cache.missing_batches(cached, entries)
            if info.dimensions is not None
        )
        vectors = replace(vector_cache.merge(cached, entries, packed, info.dimensions or 0), digests=digests)
        self._cache.put(key, vectors, vectors.size, vectors.created_at)
        return vectors

    def _index_suggestions(
        self, selection: Selection, info: ScopeInfo, vector: NDArray[np.float32], period: Period | None
    ) -> dict[str, object]:
        """Search the binary indexes that are ready. PostgreSQL searches the other spaces itself."""
        indexes = {}
        for space in info.large_spaces:
            index = self._indexes.get(
                Key(info.model_id, len(vector), space, info.primary_started_at), selection.scope
            )
            if index is not None:
                indexes[space] = index
        total = sum(len(index) for index in indexes.values())
        times = period and (microseconds(period[0]), microseconds(period[1]))
        limit = 2 * info.initial_limit + _SPARE_SUGGESTIONS
        if selection.filters:
            limit *= _OVERSAMPLING_WITH_FILTERS
        suggested = [np.empty(0, np.int64)]
        for index in indexes.values():
            share = max((len(index) / total) ** 0.5, 0.25)
            suggested.append(index.nearest(vector, int(share * limit), times, info.speakers))
        return {
            "spaces": np.array(list(indexes), np.int64),
            "snapshots": [index.snapshot for index in indexes.values()],
            "suggested": np.array(sorted(set(np.concatenate(suggested).tolist())), np.int64),
        }


def _cache_key(scope: dict[str, Any], info: ScopeInfo) -> Hashable:
    names = (repr(scope.get(name)) for name in _VECTOR_CACHE_KEY)
    return info.primary_started_at, info.model_id, info.dimensions, *names


def _unpack_candidates(info: ScopeInfo, batches: list[_Batch]) -> Candidates:
    packed, terms, allowed, initial = (b"".join(filter(None, field)) for field in zip(*batches, strict=True))
    features = np.frombuffer(packed, FEATURES)
    is_allowed = None if batches[0].allowed is None else _is_among(features["entry"], allowed)
    totals = None
    if info.size is not None:
        is_initial = _is_among(features["entry"], initial)
        totals = Totals(info.size, info.total_length / info.size, info.term_counts, is_initial)
    return Candidates(features, np.frombuffer(terms, TERMS), None, is_allowed, *info[:3], totals)


def _is_among(entries: NDArray[Any], packed: bytes) -> NDArray[np.bool_]:
    members = np.sort(np.frombuffer(packed, ">i8").astype(np.int64))
    native = entries.astype(np.int64)
    return members.searchsorted(native, "right") > members.searchsorted(native)


def _best_cosines(entries: NDArray[np.int64], packed: bytes) -> NDArray[np.float32]:
    """A long text has a vector for each of its parts. Return each entry's highest cosine."""
    parts = np.frombuffer(packed, _COSINES)
    best, order = np.full(len(entries), np.nan, np.float32), np.argsort(entries)
    positions = order[entries[order].searchsorted(parts["entry"].astype(np.int64))]
    np.fmax.at(best, positions, parts["cosine"].astype(np.float32))
    return best
