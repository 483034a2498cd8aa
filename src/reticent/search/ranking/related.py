"""Words of similar meaning, so that "puppy" counts a little for "dog". `benchmarks.fit` builds the table."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.search.ranking.layout import Floats

_CREDIT_FACTOR, _MAX_CREDIT = 0.7, 0.5


@cache
def _table() -> tuple[NDArray[np.int32], NDArray[Any], NDArray[Any], Floats]:
    with (files(__package__) / "related.npz").open("rb") as file, np.load(file) as table:
        credit = np.minimum(_CREDIT_FACTOR * (np.arange(256, dtype=np.float32) / 255) ** 2, _MAX_CREDIT)
        return table["terms"], table["nearest"], table["cosines"], credit


def related_terms(terms: NDArray[np.int32]) -> tuple[NDArray[np.int32], Floats]:
    """Return a row for each term: the terms nearest to it, and the credit for each, where an exact match is 1."""
    known, nearest, cosines, credit = _table()
    rows = known[:-1].searchsorted(terms)
    return known.take(nearest[rows]), credit.take(cosines[rows]) * (known[rows] == terms)[:, None]
