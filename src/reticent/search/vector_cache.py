"""The vectors of a small scope, cached in the process so that cosines need no round trip to the database.

The vectors of a version change only with its text. For each search, PostgreSQL lists the versions that the room may
read, with a digest of each text, and only those are looked up here. So the cache plays no part in access control, and
it cannot be out of date.
"""

import mmap
import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Unit vectors are scaled by this and rounded. Integers add exactly, so equal texts get equal cosines.
_FIXED_POINT = 4000
# Entries per query. A connection's buffer and the heap both stay as large as the largest result made them.
_BATCH = 128

Entries = NDArray[np.int64]


@dataclass(frozen=True)
class ScopeVectors:
    entries: Entries
    # A row for each part of each entry that has been embedded, and for each row the index of its entry.
    rows: NDArray[np.int16]
    entry_indices: NDArray[np.intp]
    is_complete: bool
    created_at: float
    # Of the entries' texts. Only the cache sets them.
    digests: Entries | None = None

    @property
    def size(self) -> int:
        return max(self.rows.nbytes, mmap.PAGESIZE) + self.entries.nbytes + self.entry_indices.nbytes

    def covers(self, entries: Entries) -> bool:
        return self.is_complete and np.array_equal(self.entries, entries)

    def was_rewritten(self, entries: Entries, digests: Entries) -> bool:
        """Return whether one of these entries had another text when it was cached."""
        if self.digests is None or np.array_equal(self.digests, digests):
            return False
        _, cached, current = np.intersect1d(self.entries, entries, assume_unique=True, return_indices=True)
        return not np.array_equal(self.digests[cached], digests[current])

    def cosines(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the cosine of each entry's best part, or NaN if the entry has not been embedded yet."""
        best = np.full(len(self.entries), np.nan, np.float32)
        if len(self.rows):
            # A matrix product would start BLAS threads, which keep spinning on the cores that PostgreSQL needs.
            products = np.einsum("ij,j->i", self.rows, np.rint(query * _FIXED_POINT).astype(np.int32))
            np.fmax.at(best, self.entry_indices, products.astype(np.float32) / np.float32(_FIXED_POINT**2))
        return best

    def means(self, indices: list[int]) -> NDArray[np.float32]:
        """Return a unit vector for each of these entries, the mean of its parts, or zeros if it has none."""
        places = np.full(len(self.entries), -1)
        places[indices] = np.arange(len(indices))
        places = places[self.entry_indices]
        rows = (places >= 0).nonzero()[0]
        places = places[rows]
        means = np.zeros((len(indices), self.rows.shape[1]), np.float32)
        means[places] = self.rows[rows]
        for place in (np.bincount(places) > 1).nonzero()[0].tolist():
            means[place] = self.rows[rows[places == place]].sum(axis=0)
        means /= np.sqrt(np.vecdot(means, means))[:, None] + np.float32(1e-9)
        return means


def missing_batches(cached: ScopeVectors | None, entries: Entries) -> list[Entries]:
    """Return the entries whose vectors must be read from the database."""
    missing = np.setdiff1d(entries, entries[:0] if cached is None else cached.entries[cached.entry_indices])
    return [missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]


def merge(
    cached: ScopeVectors | None, entries: Entries, packed: Iterable[bytes], dimensions: int
) -> ScopeVectors:
    """Combine the cached vectors that are still among `entries` with those just read."""
    row_entries, reused = np.empty(0, np.int64), np.empty(0, np.intp)
    if cached is not None:
        reused = np.flatnonzero(np.isin(cached.entries, entries)[cached.entry_indices])
        row_entries = cached.entries[cached.entry_indices[reused]]
    batches = [_unpack(batch, dimensions) for batch in packed]
    row_entries = np.concatenate([row_entries, *(batch_entries for batch_entries, _ in batches)])
    rows = _allocate_rows(len(row_entries), dimensions)
    if cached is not None:
        # In its default mode, `take` would fill a temporary buffer first.
        cached.rows.take(reused, axis=0, out=rows[: len(reused)], mode="clip")
    if batches:
        np.concatenate([batch_rows for _, batch_rows in batches], out=rows[len(reused) :])
    order = np.argsort(entries)
    return ScopeVectors(
        entries,
        rows,
        entry_indices=order[np.searchsorted(entries, row_entries, sorter=order)],
        is_complete=len(np.unique(row_entries)) == len(entries),
        created_at=cached.created_at if cached else time.monotonic(),
    )


def _unpack(packed: bytes, dimensions: int) -> tuple[Entries, NDArray[np.int16]]:
    parts = np.frombuffer(packed, [("entry", ">i8"), ("vector", ">f2", (dimensions,))])
    scaled = np.multiply(parts["vector"], _FIXED_POINT, dtype=np.float32)
    return parts["entry"].astype(np.int64), np.rint(scaled, out=scaled).astype(np.int16)


def _allocate_rows(count: int, dimensions: int) -> NDArray[np.int16]:
    """Use mmap, because a scope's array grows with each write, and the freed ones would fragment the heap."""
    pages = mmap.mmap(-1, max(2 * count * dimensions, 1), access=mmap.ACCESS_COPY)
    return np.ndarray((count, dimensions), np.int16, pages)
