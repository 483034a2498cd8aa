"""What the database hands to ranking: all of a small scope, or the promising part of a large one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Written by the SQL function _traits. Times are microseconds since 2000, and a thread of 0 is none.
TRAITS = np.dtype(
    [
        ("entry", ">i8"),
        ("thread", ">i8"),
        ("said", ">i8"),
        ("arrived", ">i8"),
        ("distinct_terms", ">i4"),
        ("length", ">i4"),
    ]
)
TERMS = np.dtype([("term", ">i4"), ("frequency", ">i2")])


@dataclass(frozen=True)
class Totals:
    """What ranking must be told of a scope that it does not see whole."""

    size: int
    mean_length: float
    # How many memories have each of the query's terms.
    term_counts: list[int]
    # The candidates that were found by words or by meaning. The two on each side of each came along.
    seeds: NDArray[np.bool_]


@dataclass(frozen=True)
class Candidates:
    traits: NDArray[Any]
    # Each candidate's distinct terms, in the order of `traits`.
    terms: NDArray[Any]
    # That of each candidate's best part, NaN while it waits for its vector. None without the embedder.
    cosines: NDArray[np.float32] | None
    # Those that pass the filters, if there are any. The others only lend context.
    allowed: NDArray[np.bool_] | None
    query_terms: list[int]
    # The terms of the words that frame the question, which ranking asked for.
    framing_terms: list[int]
    # The same hash of the query that `traits` holds of each text.
    query_digest: int
    totals: Totals | None
