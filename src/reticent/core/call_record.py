"""A call's record for the access log."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Protocol, TypeVar

from reticent.core.prices import PriceList


class _Memory(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def user(self) -> str | None: ...


M = TypeVar("M", bound=_Memory)


@dataclass(frozen=True)
class ModelUsage:
    """One request to an external model. `cost` is in USD, and None while its price is unknown."""

    kind: Literal["embedding", "model"]
    model: str
    input_tokens: int
    output_tokens: int = 0
    # How many of the input tokens came from memories.
    memory_tokens: int = 0
    cost: float | None = None
    # How many of the input tokens the provider read from its cache.
    cached_tokens: int = 0

    def with_cost(self, prices: PriceList) -> "ModelUsage":
        if self.cost is not None:
            return self
        cost = prices.cost(self.model, self.input_tokens, self.output_tokens, self.cached_tokens)
        return replace(self, cost=cost)


@dataclass
class CallRecord:
    """A call in progress. Its handler notes here which memories it touched and what it spent."""

    operation: str
    source: str
    outcome: str = "ok"
    degraded: str | None = None
    # A call may search several times, and counts once towards the move to the multilingual model.
    has_foreign_query: bool = False
    cached: bool = False
    subject: str | None = None
    subject_kind: str | None = None
    memory_ids: list[str] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    # The users whose memories were read. They may see in the log who read them.
    owners: set[str] = field(default_factory=set)
    # The first `uses` of `memory_ids` have their use count increased.
    uses: int = 0
    tokens: int = 0
    cost: float | None = 0
    duration_ms: float = 0
    stages: dict[str, float] = field(default_factory=dict)
    spending: list[ModelUsage] | None = None
    # The call returns memories, so it must fail if it cannot be logged.
    returns_memories: bool = False
    # Someone else is viewing as the scope's user, so that user is not logged as the reader.
    is_viewing_as: bool = False
    # The database is down, so the call's row is written later.
    is_offline: bool = False
    # The log row was committed in the operation's own transaction.
    is_written: bool = False
    # How the log row names the user.
    pseudonym: str | None = None
    # The database's time when the row was written.
    logged_at: datetime | None = None

    def total_costs(self, prices: PriceList) -> None:
        """Price the model requests whose provider stated no cost, and total the tokens and the cost."""
        self.spending = [spent.with_cost(prices) for spent in self.spending or ()] or None
        self.tokens = sum(spent.input_tokens + spent.output_tokens for spent in self.spending or ())
        costs = [spent.cost for spent in self.spending or ()]
        self.cost = None if None in costs else sum(filter(None, costs), 0.0)

    def add_writes(self, memories: list[M]) -> list[M]:
        self.memory_ids += [memory.id for memory in memories]
        return memories

    def add_reads(self, memories: list[M]) -> list[M]:
        for memory in memories:
            self.returns_memories = True
            self.memory_ids.append(memory.id)
            if memory.user is not None:
                self.owners.add(memory.user)
        return memories
