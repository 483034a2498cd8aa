"""The vectors of a small scope, kept in the process so that a recall need not go back to the database for cosines.

A version's vectors never change. Each recall is told by PostgreSQL which versions its room may read, and looks up
just those, so a shelf has no say in access and is never out of date.
"""

import mmap
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.core.cache import TtlCache

# Vectors of this length are kept as whole numbers, which add exactly, so equal texts get equal cosines.
_LENGTH = 4000
# Entries read at once. A connection's buffer and the heap both stay as large as the largest answer made them.
_BATCH = 128

Entries = NDArray[np.int64]


@dataclass(frozen=True)
class Shelf:
    """A row for each part of each entry that has its vectors."""

    # The entries that it was made for, and for each row the place of its entry among them.
    entries: Entries
    places: NDArray[np.intp]
    rows: NDArray[np.int16]
    is_complete: bool
    made_at: float

    def cosines(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return that of each entry's best part, and NaN for one that waits for its vectors."""
        best = np.full(len(self.entries), np.nan, np.float32)
        if len(self.rows):
            # Not a matrix product, whose threads would go on spinning on the cores that PostgreSQL needs.
            products = np.einsum("ij,j->i", self.rows, np.rint(query * _LENGTH).astype(np.int32))
            np.fmax.at(best, self.places, products.astype(np.float32) / np.float32(_LENGTH**2))
        return best


def shelf_for(
    kept: TtlCache, key: Hashable, entries: Entries, dimensions: int, load: Callable[[Entries], bytes]
) -> Shelf:
    """`load` returns the packed vectors of the entries that the last shelf under this key lacks."""
    old: Shelf | None = kept.get(key)
    if old is not None and old.is_complete and np.array_equal(old.entries, entries):
        return old
    owners, staying = np.empty(0, np.int64), np.empty(0, np.intp)
    if old is not None:
        staying = np.flatnonzero(np.isin(old.entries, entries)[old.places])
        owners = old.entries[old.places[staying]]
    missing = np.setdiff1d(entries, owners)
    batches = [
        _unpacked(load(missing[start : start + _BATCH]), dimensions)
        for start in range(0, len(missing), _BATCH)
    ]
    owners = np.concatenate([owners, *(theirs for theirs, _ in batches)])
    rows = _rows_apart(len(owners), dimensions)
    if old is not None:
        # In its default mode, `take` would fill a buffer first.
        old.rows.take(staying, axis=0, out=rows[: len(staying)], mode="clip")
    if batches:
        np.concatenate([numbers for _, numbers in batches], out=rows[len(staying) :])
    order = np.argsort(entries)
    places = order[np.searchsorted(entries, owners, sorter=order)]
    shelf = Shelf(
        entries,
        places,
        rows,
        len(np.unique(owners)) == len(entries),
        old.made_at if old else time.monotonic(),
    )
    kept.put(key, shelf, max(rows.nbytes, mmap.PAGESIZE) + entries.nbytes + places.nbytes, shelf.made_at)
    return shelf


def _unpacked(packed: bytes, dimensions: int) -> tuple[Entries, NDArray[np.int16]]:
    parts = np.frombuffer(packed, [("entry", ">i8"), ("numbers", ">f2", (dimensions,))])
    numbers = np.multiply(parts["numbers"], _LENGTH, dtype=np.float32)
    return parts["entry"].astype(np.int64), np.rint(numbers, out=numbers).astype(np.int16)


def _rows_apart(count: int, dimensions: int) -> NDArray[np.int16]:
    """Each shelf is a little larger than the last, so on the heap it would leave a hole that no later one fits."""
    pages = mmap.mmap(-1, max(2 * count * dimensions, 1), access=mmap.ACCESS_COPY)
    return np.ndarray((count, dimensions), np.int16, pages)
