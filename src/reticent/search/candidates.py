"""The input to ranking: every memory of a small scope, or the most promising ones of a large scope."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from reticent.search.vector_cache import ScopeVectors

T = TypeVar("T")

# Packed by the SQL function _traits. Times are microseconds since 2000. A thread of 0 means no thread.
FEATURES = np.dtype(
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
        # The days since 2000 that the text refers to by "last week" and the like, in UTC. If none, first > last.
        ("first_day", ">i2"),
        ("last_day", ">i2"),
        ("flags", ">i2"),
    ]
)
TERMS = np.dtype([("term", ">i4"), ("frequency", ">i2")])


class Flag(IntEnum):
    """The position of each bit in `flags`, as the SQL function _text_traits sets them."""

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


# From this bit on, `flags` has two results of the SQL function _day_move: for a day earlier, and for a day later.
DAY_MOVES = 12


@dataclass(frozen=True)
class Totals:
    """Statistics of a large scope, which ranking cannot compute from the candidates alone."""

    size: int
    mean_length: float
    # How many memories have each of the query's terms.
    term_counts: list[int]
    # Which candidates were found by keywords or by meaning. The rest are their neighbours, two on each side.
    is_initial: NDArray[np.bool_]


@dataclass(frozen=True)
class Candidates:
    features: NDArray[Any]
    # Each candidate's distinct terms, in the order of `traits`.
    terms: NDArray[Any]
    # The cosine of each candidate's best part, or NaN if it is not embedded yet. None without the embedder.
    cosines: NDArray[np.float32] | None
    # Which candidates pass the filters, if there are filters. The others serve only as context.
    allowed: NDArray[np.bool_] | None
    query_terms: list[int]
    # The terms of the words that only frame the question (see `Query.framing`).
    framing_terms: list[int]
    # The query's hash, comparable with the `digest` of each text.
    query_digest: int
    totals: Totals | None
    # Set with the cosines. In a large scope, only the candidates nearest to the query have vectors.
    vectors: ScopeVectors | None = None
    # The results of `derive`. They are shared by the searches that get the same features and terms.
    derived: dict[object, Any] | None = None

    def derive(self, compute: Callable[["Candidates"], T]) -> T:
        """Return `compute(self)`, which must depend only on the features and terms, and must not be changed."""
        if self.derived is None:
            return compute(self)
        if compute not in self.derived:
            self.derived[compute] = compute(self)
        result: T = self.derived[compute]
        return result

    @property
    def entries(self) -> NDArray[np.int64]:
        return self.features["entry"].astype(np.int64)
