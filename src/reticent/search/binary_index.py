"""A binary-quantized index for large spaces, held in the process: one bit for each dimension of each vector.

It only suggests entries. PostgreSQL compares those exactly, under the access rule, together with everything written
since the index was built. So a missing or outdated index costs time, but cannot leak anything.
"""

import threading
import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.background import Background
from reticent.core.cache import DEFAULT_TTL, TtlCache
from reticent.db.database import Database

_REBUILD_AFTER_SECONDS = DEFAULT_TTL / 2


class Key(NamedTuple):
    model_id: int
    dimensions: int
    space: int
    # A failover may lose writes, and their entry numbers are then reused.
    primary_started_at: datetime


@dataclass(frozen=True)
class BinaryIndex:
    # The mean vector. A bit says whether a dimension is above the mean.
    centre: NDArray[np.float32]
    # The PostgreSQL snapshot that the index is complete for.
    snapshot: str
    # The last axis of each column runs over the vectors, so that a scan reads contiguous memory.
    columns: dict[str, NDArray[Any]]
    created_at: float = field(default_factory=time.monotonic)

    def __len__(self) -> int:
        return len(self.columns["entry"])

    @property
    def size(self) -> int:
        return sum(column.nbytes for column in self.columns.values())

    def nearest(
        self,
        query: NDArray[np.float32],
        limit: int,
        period: tuple[int, int] | None = None,
        speakers: list[int] | None = None,
    ) -> NDArray[np.int64]:
        """Return the nearest entries by Hamming distance: overall, within the period, and by the speakers."""
        distances = self._distances(query)
        best = [_smallest(distances, limit // 2 if speakers else limit)]
        if period is not None:
            in_period = np.flatnonzero(
                (self.columns["said"] >= period[0]) & (self.columns["said"] < period[1])
            )
            best.append(in_period[_smallest(distances[in_period], limit // 3)])
        if speakers:
            by_speakers = np.concatenate([np.flatnonzero(self.columns["speaker"] == key) for key in speakers])
            best.append(by_speakers[_smallest(distances[by_speakers], limit // 2)])
        return self.columns["entry"].take(np.concatenate(best))

    def _distances(self, query: NDArray[np.float32]) -> NDArray[np.uint16]:
        direction = self.centre / max(float(np.linalg.norm(self.centre)), 1e-9)
        residual = query - (query @ direction) * direction
        # Only the larger half of the query's dimensions count. The signs of the others are mostly noise.
        magnitudes = np.abs(residual)
        is_large = magnitudes >= np.partition(magnitudes, len(residual) // 2)[len(residual) // 2]
        query_words, mask_words = _as_words(np.packbits(np.stack([residual > 0, is_large]), axis=1))
        distances = np.zeros(len(self), np.uint16)
        differing = np.empty(len(self), np.uint64)
        for row, word, mask in zip(self.columns["signs"], query_words, mask_words, strict=True):
            np.bitwise_and(np.bitwise_xor(row, word, out=differing), mask, out=differing)
            distances += np.bitwise_count(differing)
        return distances


class BinaryIndexes:
    """Builds the indexes in the background, and keeps them in the cache."""

    def __init__(self, primary: Database, cache: TtlCache, background: Background) -> None:
        # Not a replica, whose snapshots do not list the transactions in progress.
        self._primary = primary
        self._cache = cache
        self._background = background
        self._build_lock = threading.Lock()

    def get(self, key: Key, scope: dict[str, Any]) -> BinaryIndex | None:
        """Return the space's index if there is one. Start building it if it is missing or old."""
        index: BinaryIndex | None = self._cache.get(key)
        if index is None and not self._cache.get(("requested", key)):
            # Wait for a second search, because a one-off command would never use the index.
            self._cache.put(("requested", key), True)
        elif index is None or time.monotonic() - index.created_at > _REBUILD_AFTER_SECONDS:
            self._background.start(key, partial(self._build, key, scope, incremental=False))
        return index

    def extend(self, key: Key, scope: dict[str, Any]) -> None:
        """Start adding what was written since the index was built."""
        self._background.start(key, partial(self._build, key, scope, incremental=True))

    def _build(self, key: Key, scope: dict[str, Any], *, incremental: bool) -> None:
        old: BinaryIndex | None = self._cache.get(key) if incremental else None
        # One at a time, so that a scope with many spaces does not take all the connections.
        with self._build_lock:
            centre, snapshot, packed = self._primary.rows(
                "binary_index",
                scope=scope,
                size=key.dimensions,
                space=key.space,
                centre=old.centre if old else None,
                snapshot=old.snapshot if old else None,
            )[0]
        if packed is None:
            return
        octets = (key.dimensions + 7) // 8
        rows = np.frombuffer(
            packed, [("entry", ">i8"), ("signs", "u1", (octets,)), ("said", ">i8"), ("speaker", ">i4")]
        )
        columns = {
            name: rows[name].astype(rows[name].dtype.newbyteorder("="))
            for name in ("entry", "said", "speaker")
        }
        columns["signs"] = np.ascontiguousarray(_as_words(rows["signs"]).T)
        if old is None:
            index = BinaryIndex(np.array(centre, np.float32), snapshot, columns)
        else:
            columns = {name: np.hstack([old.columns[name], added]) for name, added in columns.items()}
            index = replace(old, snapshot=snapshot, columns=columns)
        self._cache.put(key, index, index.size, index.created_at)


def _as_words(octets: NDArray[np.uint8]) -> NDArray[np.uint64]:
    padded = np.zeros((len(octets), -(-octets.shape[1] // 8) * 8), np.uint8)
    padded[:, : octets.shape[1]] = octets
    return padded.view(np.uint64)


def _smallest(distances: NDArray[np.uint16], limit: int) -> NDArray[np.intp]:
    if len(distances) <= limit:
        return np.arange(len(distances))
    # Partitioning values is far quicker than partitioning their indices.
    near = np.flatnonzero(distances <= np.partition(distances, limit)[limit])
    return near[np.lexsort((-near, distances[near]))[:limit]]
