"""The database's part of a recall."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from psycopg.types.range import TimestamptzRange

from reticent.core.cache import TtlCache
from reticent.core.principal import Described
from reticent.core.stages import stage
from reticent.db.database import Database, Row
from reticent.db.timestamps import microseconds
from reticent.embeddings.scale import Scale
from reticent.memories.models import Memory
from reticent.search.binary_index import Key, Sketches
from reticent.search.candidates import TERMS, TRAITS, Candidates, Totals
from reticent.search.replica import Position, Replica
from reticent.search.vector_cache import shelf_for

# A scope of up to this many memories is ranked whole.
WHOLE_SCOPE = 1_500
_SEEDS = 40
_COSINES = np.dtype([("entry", ">i8"), ("cosine", ">f8")])
_SPARE_SUGGESTIONS = 60
# Filters are applied to the suggestions, so there must be more of them.
_MORE_WITH_FILTERS = 5
_WHAT_SETS_A_SCOPE_APART = ("tenant", "bound", "user", "agent", "project", "chat", "projects", "in_the_past")

Period = tuple[datetime, datetime]


class _Gathered(NamedTuple):
    """The result of the SQL function _gather, after its shipment. What follows `is_waiting` is for large scopes."""

    query_terms: list[int]
    framing_terms: list[int]
    query_digest: int
    model_id: int
    model_name: str | None
    dimensions: int | None
    unrelated: float | None
    related: float | None
    is_waiting: bool
    size: int | None
    total_length: int
    term_counts: list[int]
    large_spaces: list[int]
    speakers: list[int] | None
    most_seeds: int
    # Not the function's. It is in the key of what is kept, since a failover may give out entries' numbers again.
    primary_started_at: datetime


class Searching:
    """One recall. Call `gather`, then `compare` if there is a vector, rank the candidates, and `fetch`.

    A replica may gather and compare. Memories come from the primary alone.
    """

    def __init__(
        self,
        database: Database,
        replica: Replica | None,
        kept: TtlCache,
        sketches: Sketches,
        scope: Described,
        filters: dict[str, Any],
        limit: int,
    ) -> None:
        self._database = database
        self._replica = replica
        self._position: Position | None = None
        self._kept = kept
        self._sketches = sketches
        self._scope = scope
        self._common = {"scope": scope, "filters": filters}
        self._fewest_seeds = max(_SEEDS, limit)

    @property
    def scale(self) -> Scale | None:
        unrelated, related = self._gathered.unrelated, self._gathered.related
        return None if unrelated is None or related is None else Scale(unrelated, related)

    @property
    def some_wait_for_vectors(self) -> bool:
        return self._gathered.is_waiting

    def room(self) -> tuple[str, bool]:
        """Return a digest of the room and of what it may read, and whether the scope's user is alone."""
        digest, is_alone = self._database.rows("room_on_server", scope=self._scope)[0]
        return digest, is_alone

    def check(self) -> None:
        """Refuse a bad scope or filter, though nothing is searched."""
        self._database.rows("fetch", entries=np.empty(0, np.int64), **self._common)

    @stage("words")
    def gather(self, query: str, framing: str, dimensions: int | None = None) -> Candidates:
        """`dimensions` is the length of a vector that the caller brought."""
        limits = {"whole": WHOLE_SCOPE, "seeds": self._fewest_seeds}
        self._position = self._replica.position() if self._replica else None
        row = self._suggested(
            "gather", query=query, framing=framing, dimensions=dimensions, **limits, **self._common
        )
        gathered = _Gathered(*row[4:])
        if self._position is not None:
            gathered = gathered._replace(primary_started_at=self._position.started_at)
        self._gathered = gathered
        self._shipments = [row[:4]]
        self._candidates = self._shipped()
        self._entries = self._candidates.traits["entry"].astype(np.int64)
        if gathered.size is None:
            whose = (
                gathered.primary_started_at,
                gathered.model_id,
                gathered.dimensions,
                *(repr(self._scope.get(part)) for part in _WHAT_SETS_A_SCOPE_APART),
            )
            self._shelf = shelf_for(self._kept, whose, self._entries, gathered.dimensions or 0, self._vectors)
        return self._candidates

    @stage("meaning")
    def compare(self, model: str | None, vector: NDArray[np.float32], period: Period | None) -> Candidates:
        """Add the cosines, unless the store's vectors are another model's. `model` is None for the caller's own."""
        gathered = self._gathered
        if gathered.dimensions not in (None, len(vector)) or (
            model and gathered.model_name not in (None, model)
        ):
            return self._candidates
        if gathered.size is None:
            return replace(self._candidates, cosines=self._shelf.cosines(vector))
        cosines, outgrown, *shipment = self._suggested(
            "compare",
            model=gathered.model_id,
            vector=vector,
            known=self._entries,
            period=period and TimestamptzRange(*period),
            speakers=gathered.speakers,
            seeds=gathered.most_seeds,
            **self._hints(vector, period),
            **self._common,
        )
        for space in outgrown:
            self._sketches.extend(Key(len(vector), space, gathered.primary_started_at), self._scope)
        self._shipments.append(tuple(shipment))
        return self._shipped(np.frombuffer(cosines, _COSINES))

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

    def _suggested(self, query: str, /, **arguments: Any) -> Row:
        if self._replica is not None and self._position is not None:
            if (rows := self._replica.rows(self._position, query, **arguments)) is not None:
                return rows[0]
            self._position = None
        return self._database.rows(query, **arguments)[0]

    def _hints(self, vector: NDArray[np.float32], period: Period | None) -> dict[str, object]:
        at_hand = {
            space: self._sketches.get(Key(len(vector), space, self._gathered.primary_started_at), self._scope)
            for space in self._gathered.large_spaces
        }
        sketches = {space: sketch for space, sketch in at_hand.items() if sketch is not None}
        total = sum(len(sketch) for sketch in sketches.values())
        times = period and (microseconds(period[0]), microseconds(period[1]))
        most = (2 * self._gathered.most_seeds + _SPARE_SUGGESTIONS) * (
            _MORE_WITH_FILTERS if self._common["filters"] else 1
        )
        suggested = [np.empty(0, np.int64)]
        for sketch in sketches.values():
            share = max((len(sketch) / total) ** 0.5, 0.25)
            suggested.append(sketch.nearest(vector, int(share * most), times, self._gathered.speakers))
        return {
            "spaces": np.array(list(sketches), np.int64),
            "snapshots": [sketch.snapshot for sketch in sketches.values()],
            "suggested": np.array(sorted(set(np.concatenate(suggested).tolist())), np.int64),
        }

    def _vectors(self, entries: NDArray[np.int64]) -> bytes:
        if self._gathered.dimensions is None:
            return b""
        return bytes(
            self._suggested("vectors", scope=self._scope, model=self._gathered.model_id, entries=entries)[0]
        )

    def _shipped(self, parts: NDArray[Any] | None = None) -> Candidates:
        gathered = self._gathered
        traits, terms, allowed, seeds = (
            b"".join(filter(None, some)) for some in zip(*self._shipments, strict=True)
        )
        rows = np.frombuffer(traits, TRAITS)
        passing = None if self._shipments[0][2] is None else _among(rows["entry"], allowed)
        totals = None
        if gathered.size is not None:
            mean_length = gathered.total_length / gathered.size
            totals = Totals(gathered.size, mean_length, gathered.term_counts, _among(rows["entry"], seeds))
        cosines = None if parts is None else _of_best_parts(rows["entry"].astype(np.int64), parts)
        return Candidates(rows, np.frombuffer(terms, TERMS), cosines, passing, *gathered[:3], totals)


def _among(entries: NDArray[Any], packed: bytes) -> NDArray[np.bool_]:
    wanted = np.sort(np.frombuffer(packed, ">i8").astype(np.int64))
    own = entries.astype(np.int64)
    return wanted.searchsorted(own, "right") > wanted.searchsorted(own)


def _of_best_parts(entries: NDArray[np.int64], parts: NDArray[Any]) -> NDArray[np.float32]:
    best, order = np.full(len(entries), np.nan, np.float32), np.argsort(entries)
    places = order[entries[order].searchsorted(parts["entry"].astype(np.int64))]
    np.fmax.at(best, places, parts["cosine"].astype(np.float32))
    return best
