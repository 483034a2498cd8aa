"""The database's part of a recall, and the packed form in which it hands candidates to ranking."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg.types.json import Jsonb

from reticent.db.database import Database
from reticent.model.memory import Memory
from reticent.model.scope import Asker
from reticent.model.search import Search

# Written by the SQL function _traits.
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
COSINES = np.dtype([("entry", ">i8"), ("cosine", ">f8")])

_SEEDS = 40


@dataclass(frozen=True)
class Statistics:
    """What BM25 needs to know of a scope that is too large to be shipped whole."""

    size: int
    total_length: int
    term_counts: list[int]


class Searching:
    """One recall. Call `gather`, then `compare` if there is a vector, then `fetch`."""

    def __init__(self, database: Database, asker: Asker, search: Search) -> None:
        self._database = database
        self._common = {
            "scope": Jsonb(asker.described(search.projects)),
            "filters": Jsonb(search.narrowing()),
        }
        self._seeds = max(_SEEDS, 2 * search.limit)
        self._traits = self._terms = self._links = b""
        self._allowed: bytes | None = None
        self.query_terms: list[int] = []
        self.statistics: Statistics | None = None
        self.cosines: NDArray[Any] | None = None
        self.some_wait_for_vectors = False

    def gather(self, query: str) -> None:
        row = self._database.rows("gather", query=query, seeds=self._seeds, **self._common)[0]
        traits, terms, allowed, self.query_terms, links, size, total_length, term_counts = row
        self._add(traits, terms, allowed, links)
        if size is not None:
            self.statistics = Statistics(size, total_length, term_counts)

    def compare(self, model: str, vector: NDArray[np.float32]) -> None:
        known = None if self.statistics is None else self.traits["entry"]
        cosines, self.some_wait_for_vectors, *more = self._database.rows(
            "compare", model=model, vector=vector, known=known, seeds=self._seeds, **self._common
        )[0]
        self.cosines = None if cosines is None else np.frombuffer(cosines, COSINES)
        self._add(*more)

    def fetch(self, entries: NDArray[np.int64]) -> dict[int, Memory]:
        rows = self._database.rows("fetch", entries=entries, **self._common)
        return {row[0]: Memory(*row[1:]) for row in rows}

    @property
    def traits(self) -> NDArray[Any]:
        return np.frombuffer(self._traits, TRAITS)

    @property
    def terms(self) -> NDArray[Any]:
        """Each entry's distinct terms, in the order of `traits`."""
        return np.frombuffer(self._terms, TERMS)

    @property
    def allowed(self) -> NDArray[Any] | None:
        """The entries that pass the filters, if there are any. The others only lend context."""
        return None if self._allowed is None else np.frombuffer(self._allowed, ">i8")

    @property
    def links(self) -> NDArray[Any]:
        """Pairs of entries that follow each other in a session, when the scope is not shipped whole."""
        return np.frombuffer(self._links, ">i8").reshape(-1, 2)

    def _add(
        self, traits: bytes | None, terms: bytes | None, allowed: bytes | None, links: bytes | None
    ) -> None:
        self._traits += traits or b""
        self._terms += terms or b""
        self._links += links or b""
        if allowed is not None:
            self._allowed = (self._allowed or b"") + allowed
