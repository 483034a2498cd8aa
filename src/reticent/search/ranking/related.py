"""Words of like meaning, so that "puppy" counts a little for "dog". The fit builds the table."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.search.ranking.layout import Floats

_SHARE, _MOST = 0.7, 0.5


@cache
def _table() -> tuple[NDArray[np.int32], NDArray[Any], NDArray[Any], Floats]:
    with (files(__package__) / "related.npz").open("rb") as file, np.load(file) as table:
        worth = np.minimum(_SHARE * (np.arange(256, dtype=np.float32) / 255) ** 2, _MOST)
        return table["terms"], table["nearest"], table["cosines"], worth


def related(terms: NDArray[np.int32]) -> tuple[NDArray[np.int32], Floats]:
    """Return a row for each term: the terms nearest to it, and what each is worth beside the term itself."""
    known, nearest, cosines, worth = _table()
    rows = known[:-1].searchsorted(terms)
    return known.take(nearest[rows]), worth.take(cosines[rows]) * (known[rows] == terms)[:, None]
