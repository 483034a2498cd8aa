"""What the access log knows of a call."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from reticent.core.prices import Price, price_of
from reticent.memories.models import Memory
from reticent.search.hits import Hits


@dataclass(frozen=True)
class Spent:
    """One call of an outside model. `cost` is in USD, and None while its price is unknown."""

    kind: Literal["embedding", "model"]
    model: str
    input_tokens: int
    output_tokens: int = 0
    # How many of the input tokens were memory's.
    memory_tokens: int = 0
    cost: float | None = None

    def priced(self, prices: Mapping[str, Price]) -> "Spent":
        if self.cost is not None or (price := price_of(self.model, prices)) is None:
            return self
        return replace(self, cost=price.of(self.input_tokens, self.output_tokens))


@dataclass
class CallRecord:
    """A call under way. Whoever does the work notes here what it touched and spent."""

    operation: str
    source: str
    outcome: str = "ok"
    degraded: str | None = None
    cached: bool = False
    subject: str | None = None
    subject_kind: str | None = None
    memory_ids: list[str] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    # Only of memories that were read: their users may see by whom.
    owners: set[str] = field(default_factory=set)
    # How many of the first memories count as used.
    uses: int = 0
    tokens: int = 0
    cost: float | None = 0
    duration_ms: float = 0
    stages: dict[str, float] = field(default_factory=dict)
    spending: list[Spent] | None = None
    is_telling: bool = False
    # Someone else takes the view of the scope's user, so that user is not the reader.
    is_viewing_as: bool = False
    # The database is down, so the call's row will have to wait.
    is_offline: bool = False
    # The call's row was committed with its change, under this pseudonym.
    is_written: bool = False
    pseudonym: str | None = None
    # The database's time when the row was written.
    logged_at: datetime | None = None

    def settle(self, prices: Mapping[str, Price]) -> None:
        """Give what was spent its cost, where the provider stated none, and add it up."""
        self.spending = [spent.priced(prices) for spent in self.spending or ()] or None
        self.tokens = sum(spent.input_tokens + spent.output_tokens for spent in self.spending or ())
        costs = [spent.cost for spent in self.spending or ()]
        self.cost = None if None in costs else sum(filter(None, costs), 0.0)

    def wrote(self, memories: list[Memory]) -> list[Memory]:
        self.memory_ids += [memory.id for memory in memories]
        return memories

    def read(self, memories: list[Memory]) -> list[Memory]:
        for memory in memories:
            self.is_telling = True
            self.memory_ids.append(memory.id)
            if memory.user is not None:
                self.owners.add(memory.user)
        return memories

    def found(self, hits: Hits, *, as_uses: bool) -> Hits:
        """The scores are those of the first ids. Neighbours follow, and have none."""
        self.is_offline |= hits.degraded == "stale"
        self.read([hit.memory for hit in hits])
        self.read([neighbour for hit in hits for neighbour in hit.neighbours or ()])
        self.scores += [hit.score for hit in hits]
        self.uses = len(hits) if as_uses else 0
        self.degraded = hits.degraded or None
        self.cached |= hits.cached
        if hits.skipped:
            self.outcome = "skipped"
        return hits
