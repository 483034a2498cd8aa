"""The database's part of a recall."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg.types.range import TimestamptzRange

from reticent.db.adapters import microseconds
from reticent.db.database import Database
from reticent.db.sketches import Key, Sketches
from reticent.model.candidates import TERMS, TRAITS, Candidates, Totals
from reticent.model.memory import Memory
from reticent.model.scale import Scale
from reticent.monitoring.stages import stage

_COSINES = np.dtype([("entry", ">i8"), ("cosine", ">f8")])
# A scope of up to this many memories is ranked whole.
WHOLE_SCOPE = 1_500
_SEEDS = 40
_SPARE_SUGGESTIONS = 60
# Filters are applied to the suggestions, so there must be more of them.
_MORE_WITH_FILTERS = 5

Period = tuple[datetime, datetime]


class Searching:
    """One recall. Call `gather`, then `compare` if there is a vector, rank `candidates`, and `fetch`."""

    def __init__(
        self,
        database: Database,
        sketches: Sketches,
        scope: dict[str, Any],
        filters: dict[str, Any],
        limit: int,
    ) -> None:
        self._database = database
        self._sketches = sketches
        self._scope = scope
        self._common = {"scope": self._scope, "filters": filters}
        self._most_seeds = max(_SEEDS, limit)
        self._is_filtered = bool(filters)
        self._traits = self._terms = self._seeds = b""
        self._allowed: bytes | None = None
        self._cosines: bytes | None = None
        self.scale: Scale | None = None
        self.some_wait_for_vectors = False

    def check(self) -> None:
        """Refuse a bad scope or filter, though nothing is searched."""
        self._database.rows("fetch", entries=np.empty(0, np.int64), **self._common)

    @stage("words")
    def gather(self, query: str, framing: str) -> None:
        row = self._database.rows(
            "gather", query=query, framing=framing, whole=WHOLE_SCOPE, seeds=self._most_seeds, **self._common
        )[0]
        self._add(*row[:4])
        self._query = row[4:7]
        self._size, self._total_length, self._term_counts = row[7:10]
        self._large_spaces, self._speakers, self._most_seeds = row[10:]

    @stage("meaning")
    def compare(self, model: str | None, vector: NDArray[np.float32], period: Period | None) -> None:
        """`model` is None for a vector that the caller brought."""
        arguments = {"model": model, "vector": vector, **self._common}
        if self._size is None:
            row = self._database.rows("compare", **arguments)[0]
        else:
            row = self._database.rows(
                "compare_seeds",
                known=np.frombuffer(self._traits, TRAITS)["entry"],
                period=period and TimestamptzRange(*period),
                speakers=self._speakers,
                seeds=self._most_seeds,
                **self._hints(vector, period),
                **arguments,
            )[0]
        self._cosines, self.some_wait_for_vectors, unrelated, related, *shipment, outgrown = row
        self.scale = None if related is None else Scale(unrelated, related)
        self._add(*shipment)
        for space in outgrown or ():
            self._sketches.extend(Key(len(vector), space), self._scope)

    def candidates(self) -> Candidates:
        traits = np.frombuffer(self._traits, TRAITS)
        entries = traits["entry"].astype(np.int64)
        allowed = None if self._allowed is None else np.isin(entries, np.frombuffer(self._allowed, ">i8"))
        totals = None
        if self._size is not None:
            seeds = np.isin(entries, np.frombuffer(self._seeds, ">i8"))
            totals = Totals(self._size, self._total_length / self._size, self._term_counts, seeds)
        cosines = (
            None if self._cosines is None else _best_parts(entries, np.frombuffer(self._cosines, _COSINES))
        )
        query_terms, framing_terms, digest = self._query
        terms = np.frombuffer(self._terms, TERMS)
        return Candidates(traits, terms, cosines, allowed, query_terms, framing_terms, digest, totals)

    @stage("fetch")
    def fetch(self, entries: Sequence[int]) -> dict[int, Memory]:
        if not entries:
            return {}
        rows = self._database.rows("fetch", entries=np.array(entries, np.int64), **self._common)
        return {row[0]: Memory(*row[1:]) for row in rows}

    def neighbours(self, entries: Sequence[int], most: int) -> dict[tuple[int, int], list[Memory]]:
        """Return what stands before (-1) and after (1) each entry."""
        found = defaultdict(list)
        wanted = np.array(entries, np.int64)
        for entry, side, *columns in self._database.rows(
            "neighbours", entries=wanted, most=most, **self._common
        ):
            found[entry, side].append(Memory(*columns))
        return found

    def _hints(self, vector: NDArray[np.float32], period: Period | None) -> dict[str, object]:
        at_hand = {
            space: self._sketches.get(Key(len(vector), space), self._scope) for space in self._large_spaces
        }
        sketches = {space: sketch for space, sketch in at_hand.items() if sketch is not None}
        total = sum(len(sketch) for sketch in sketches.values())
        times = period and (microseconds(period[0]), microseconds(period[1]))
        most = (2 * self._most_seeds + _SPARE_SUGGESTIONS) * (_MORE_WITH_FILTERS if self._is_filtered else 1)
        suggested = [np.empty(0, np.int64)]
        for sketch in sketches.values():
            share = max((len(sketch) / total) ** 0.5, 0.25)
            suggested.append(sketch.nearest(vector, int(share * most), times, self._speakers))
        return {
            "spaces": np.array(list(sketches), np.int64),
            "snapshots": [sketch.snapshot for sketch in sketches.values()],
            "suggested": np.unique(np.concatenate(suggested)),
        }

    def _add(
        self, traits: bytes | None, terms: bytes | None, allowed: bytes | None, seeds: bytes | None
    ) -> None:
        self._traits += traits or b""
        self._terms += terms or b""
        self._seeds += seeds or b""
        if allowed is not None:
            self._allowed = (self._allowed or b"") + allowed


def _best_parts(entries: NDArray[np.int64], parts: NDArray[Any]) -> NDArray[np.float32]:
    best = np.full(len(entries), -np.inf, np.float32)
    if len(entries):
        order = np.argsort(entries, kind="stable")
        owners = parts["entry"].astype(np.int64)
        places = order[np.minimum(np.searchsorted(entries[order], owners), len(entries) - 1)]
        shipped = entries[places] == owners
        np.maximum.at(best, places[shipped], parts["cosine"].astype(np.float32)[shipped])
    best[best == -np.inf] = np.nan
    return best
