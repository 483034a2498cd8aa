"""An index for large spaces that lives in the process: one bit for each number of each vector.

It only suggests entries. PostgreSQL compares those exactly, under the access rule, together with whatever was
written since the sketch was made. A missing or outdated sketch therefore costs time, and reveals nothing.
"""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.cache import MOST_SECONDS, TtlCache
from reticent.core.principal import Described
from reticent.db.database import Database

_RENEWED_AFTER_SECONDS = MOST_SECONDS / 2


class Key(NamedTuple):
    dimensions: int
    space: int
    # A failover may lose writes, and then their numbers are given out again.
    primary_started_at: datetime


@dataclass(frozen=True)
class Sketch:
    centre: NDArray[np.float32]
    snapshot: str
    # The last axis of each of these runs over the vectors, so that a scan runs along memory.
    columns: dict[str, NDArray[Any]]
    made_at: float = field(default_factory=time.monotonic)

    def __len__(self) -> int:
        return len(self.columns["entry"])

    @property
    def size(self) -> int:
        return sum(column.nbytes for column in self.columns.values())

    def nearest(
        self,
        query: NDArray[np.float32],
        most: int,
        period: tuple[int, int] | None = None,
        speakers: list[int] | None = None,
    ) -> NDArray[np.int64]:
        """Return the entries whose signs agree best with the query's: of all, of the period, and of the speakers."""
        distances = self._distances(query)
        best = [_smallest(distances, most // 2 if speakers else most)]
        if period is not None:
            within = np.flatnonzero((self.columns["said"] >= period[0]) & (self.columns["said"] < period[1]))
            best.append(within[_smallest(distances[within], most // 3)])
        if speakers:
            theirs = np.concatenate([np.flatnonzero(self.columns["speaker"] == mark) for mark in speakers])
            best.append(theirs[_smallest(distances[theirs], most // 2)])
        return self.columns["entry"].take(np.concatenate(best))

    def _distances(self, query: NDArray[np.float32]) -> NDArray[np.uint16]:
        direction = self.centre / max(float(np.linalg.norm(self.centre)), 1e-9)
        aside = query - (query @ direction) * direction
        # The signs of the query's smaller half are mostly noise.
        strength = np.abs(aside)
        telling = strength >= np.partition(strength, len(aside) // 2)[len(aside) // 2]
        wanted, mask = _words(np.packbits(np.stack([aside > 0, telling]), axis=1))
        distances = np.zeros(len(self), np.uint16)
        differing = np.empty(len(self), np.uint64)
        for row, word, bits in zip(self.columns["signs"], wanted, mask, strict=True):
            np.bitwise_and(np.bitwise_xor(row, word, out=differing), bits, out=differing)
            distances += np.bitwise_count(differing)
        return distances


class Sketches:
    """`later` runs a chore in the background, unless one with the same key is under way."""

    def __init__(
        self, database: Database, kept: TtlCache, later: Callable[[Hashable, Callable[[], object]], object]
    ) -> None:
        self._database = database
        self._kept = kept
        self._later = later
        self._building = threading.Lock()

    def get(self, key: Key, scope: Described) -> Sketch | None:
        """Return the space's sketch if it is at hand, and see to it that a fresh one will be."""
        sketch: Sketch | None = self._kept.get(key)
        if sketch is None and not self._kept.get(("asked", key)):
            # Not yet: a command that asks one question would never use it.
            self._kept.put(("asked", key), True, 0, time.monotonic())
        elif sketch is None or time.monotonic() - sketch.made_at > _RENEWED_AFTER_SECONDS:
            self._later(key, lambda: self._build(key, scope, None))
        return sketch

    def extend(self, key: Key, scope: Described) -> None:
        self._later(key, lambda: self._build(key, scope, self._kept.get(key)))

    def _build(self, key: Key, scope: Described, old: Sketch | None) -> None:
        # On the primary, because a replica's snapshots do not list the transactions under way.
        # One at a time, so that a scope of many spaces does not take all the connections.
        with self._building:
            centre, snapshot, packed = self._database.rows(
                "sketch",
                scope=scope,
                size=key.dimensions,
                space=key.space,
                centre=old.centre if old else None,
                taken=old.snapshot if old else None,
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
        columns["signs"] = np.ascontiguousarray(_words(rows["signs"]).T)
        if old is None:
            sketch = Sketch(np.array(centre, np.float32), snapshot, columns)
        else:
            columns = {name: np.hstack([old.columns[name], added]) for name, added in columns.items()}
            sketch = replace(old, snapshot=snapshot, columns=columns)
        self._kept.put(key, sketch, sketch.size, sketch.made_at)


def _words(octets: NDArray[np.uint8]) -> NDArray[np.uint64]:
    padded = np.zeros((len(octets), -(-octets.shape[1] // 8) * 8), np.uint8)
    padded[:, : octets.shape[1]] = octets
    return padded.view(np.uint64)


def _smallest(distances: NDArray[np.uint16], most: int) -> NDArray[np.intp]:
    if len(distances) <= most:
        return np.arange(len(distances))
    # Partitioning values is far quicker than partitioning their indices.
    near = np.flatnonzero(distances <= np.partition(distances, most)[most])
    return near[np.lexsort((-near, distances[near]))[:most]]
