"""The vectors of a small scope, kept in the process so that a recall need not go back to the database for cosines.

A version's vectors never change. Each recall is told by PostgreSQL which versions its room may read, and looks up
just those, so a shelf has no say in access and is never out of date.
"""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.db.kept import Kept

# Whole numbers up to this length multiply and add exactly in float32, so equal texts get equal cosines.
_LENGTH = 4000

Entries = NDArray[np.int64]


@dataclass(frozen=True)
class Shelf:
    """A row for each part of each entry that has its vectors."""

    # The entries that it was made for, and for each row the place of its entry among them.
    entries: Entries
    places: NDArray[np.intp]
    rows: NDArray[np.float32]
    is_complete: bool
    made_at: float

    def cosines(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return that of each entry's best part, and NaN for one that waits for its vectors."""
        best = np.full(len(self.entries), np.nan, np.float32)
        if len(self.rows):
            # Not a matrix product, whose threads would go on spinning on the cores that PostgreSQL needs.
            products = np.einsum("ij,j->i", self.rows, np.rint(query * _LENGTH))
            np.fmax.at(best, self.places, products / np.float32(_LENGTH**2))
        return best


def shelf_for(
    kept: Kept, key: Hashable, entries: Entries, dimensions: int, load: Callable[[Entries], bytes]
) -> Shelf:
    """`load` returns the packed vectors of the entries that the last shelf under this key lacks."""
    old: Shelf | None = kept.get(key)
    if old is not None and old.is_complete and np.array_equal(old.entries, entries):
        return old
    owners, rows = np.empty(0, np.int64), np.empty((0, dimensions), np.float32)
    if old is not None:
        staying = np.isin(old.entries, entries)[old.places]
        owners, rows = old.entries[old.places][staying], old.rows[staying]
    if len(missing := np.setdiff1d(entries, owners)):
        parts = np.frombuffer(load(missing), [("entry", ">i8"), ("numbers", ">f2", (dimensions,))])
        owners = np.concatenate([owners, parts["entry"]])
        rows = np.concatenate([rows, np.rint(parts["numbers"].astype(np.float32) * _LENGTH)])
    order = np.argsort(entries)
    places = order[np.searchsorted(entries, owners, sorter=order)]
    shelf = Shelf(
        entries,
        places,
        rows,
        len(np.unique(owners)) == len(entries),
        old.made_at if old else time.monotonic(),
    )
    kept.put(key, shelf, rows.nbytes + 2 * entries.nbytes, shelf.made_at)
    return shelf
