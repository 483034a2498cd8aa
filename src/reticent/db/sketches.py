"""An index for large spaces that lives in the process: one bit for each number of each vector.

It only suggests entries. PostgreSQL compares those exactly, under the access rule, together with whatever was
written since the sketch was made. A missing or outdated sketch therefore costs time, and reveals nothing.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from psycopg.types.json import Jsonb

from reticent.db.database import Database

_MOST_BYTES = 96 * 2**20
# Bounds how long the bits of a forgotten memory stay in the process, and take up suggestions.
_RENEWED_AFTER_SECONDS = 300
_DROPPED_AFTER_SECONDS = 600
_MOST_SIGHTINGS = 10_000


class Key(NamedTuple):
    dimensions: int
    space: int


@dataclass(frozen=True)
class Sketch:
    centre: NDArray[np.float32]
    snapshot: str
    entries: NDArray[np.int64]
    said: NDArray[np.int64]
    # A row for each 64 numbers, so that a scan runs along memory.
    signs: NDArray[np.uint64]
    made_at: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return self.entries.nbytes + self.said.nbytes + self.signs.nbytes

    def nearest(
        self, query: NDArray[np.float32], most: int, period: tuple[int, int] | None
    ) -> NDArray[np.int64]:
        """Return the entries whose signs agree best with the query's, and then those within the period."""
        direction = self.centre / max(float(np.linalg.norm(self.centre)), 1e-9)
        aside = query - (query @ direction) * direction
        # The signs of the query's smaller half are mostly noise.
        strength = np.abs(aside)
        telling = strength >= np.partition(strength, len(aside) // 2)[len(aside) // 2]
        wanted, mask = _words(np.packbits(np.stack([aside > 0, telling]), axis=1))
        distances = np.zeros(len(self.entries), np.uint16)
        differing = np.empty(len(self.entries), np.uint64)
        for row, word, bits in zip(self.signs, wanted, mask, strict=True):
            np.bitwise_and(np.bitwise_xor(row, word, out=differing), bits, out=differing)
            distances += np.bitwise_count(differing)
        best = _smallest(distances, most)
        if period is not None:
            within = np.flatnonzero((self.said >= period[0]) & (self.said < period[1]))
            best = np.concatenate([best, within[_smallest(distances[within], most // 3)]])
        return self.entries[best]


class Sketches:
    """`later` runs a chore in the background, unless one with the same key is under way."""

    def __init__(self, database: Database, later: Callable[[Hashable, Callable[[], object]], object]) -> None:
        self._database = database
        self._later = later
        self._lock = threading.Lock()
        self._building = threading.Lock()
        self._kept: OrderedDict[Key, Sketch] = OrderedDict()
        self._seen: set[Key] = set()

    def get(self, key: Key, scope: Jsonb) -> Sketch | None:
        """Return the space's sketch if it is at hand, and see to it that a fresh one will be."""
        with self._lock:
            if sketch := self._kept.get(key):
                self._kept.move_to_end(key)
            # A command that asks one question would never use it.
            is_wanted = key in self._seen or sketch is not None
            self._seen = self._seen if len(self._seen) < _MOST_SIGHTINGS else set()
            self._seen.add(key)
        age = time.monotonic() - sketch.made_at if sketch else _DROPPED_AFTER_SECONDS
        if is_wanted and age >= _RENEWED_AFTER_SECONDS:
            self._later(key, lambda: self._build(key, scope, None))
        return sketch if age < _DROPPED_AFTER_SECONDS else None

    def extend(self, key: Key, scope: Jsonb) -> None:
        self._later(key, lambda: self._build(key, scope, self._kept.get(key)))

    def drop_old(self) -> None:
        oldest = time.monotonic() - _DROPPED_AFTER_SECONDS
        with self._lock:
            self._kept = OrderedDict(item for item in self._kept.items() if item[1].made_at > oldest)
            # The newest stays whatever its size, or it would be built again for every query.
            while len(self._kept) > 1 and sum(kept.size for kept in self._kept.values()) > _MOST_BYTES:
                self._seen.discard(self._kept.popitem(last=False)[0])

    def _build(self, key: Key, scope: Jsonb, old: Sketch | None) -> None:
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
        layout = np.dtype([("entry", ">i8"), ("said", ">i8"), ("signs", "u1", ((key.dimensions + 7) // 8,))])
        rows = np.frombuffer(packed, layout)
        entries, said = rows["entry"].astype(np.int64), rows["said"].astype(np.int64)
        signs = np.ascontiguousarray(_words(rows["signs"]).T)
        if old is None:
            sketch = Sketch(np.array(centre, np.float32), snapshot, entries, said, signs)
        else:
            entries, said = np.hstack([old.entries, entries]), np.hstack([old.said, said])
            sketch = Sketch(old.centre, snapshot, entries, said, np.hstack([old.signs, signs]), old.made_at)
        with self._lock:
            self._kept[key] = sketch
        self.drop_old()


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
