"""What the database hands to ranking: all of a small scope, or the promising part of a large one."""

from dataclasses import dataclass
from enum import IntEnum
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
        ("digest", ">i8"),
        # The terms of the speaker's name, padded with 0.
        ("speaker", ">i4", (3,)),
        # The days since 2000 that the text means by "last week" and the like. If none, first > last.
        ("first_day", ">i2"),
        ("last_day", ">i2"),
        ("flags", ">i2"),
    ]
)
TERMS = np.dtype([("term", ">i4"), ("frequency", ">i2")])


class Flag(IntEnum):
    """The place of each bit in `flags`, as the SQL function _text_traits sets them."""

    USER = 0
    ASSISTANT = 1
    CHUNK = 2
    DATED = 3
    QUESTION = 4
    PERSONAL = 5
    NUMBER = 6
    NAME = 7
    DURATION = 8
    ADDRESSING = 9
    EVENT = 10
    ENDS_ASKING = 11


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
