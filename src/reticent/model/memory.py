"""What reads return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar, get_args

from reticent.model.fields import Kind, Layer, MessageRole, Status, Tier, Visibility

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Memory:
    """Anything that can be recalled: a note, a message, a chunk of a document, or a summary."""

    id: str
    text: str
    kind: Kind
    type: str | None
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    session: str | None
    speaker: str | None
    role: MessageRole | None
    visibility: Visibility
    layer: Layer
    tags: list[str]
    metadata: dict[str, Any]
    source: str | None
    confidence: float
    key: str | None
    valid_from: datetime
    valid_until: datetime | None
    recorded_at: datetime
    expires_at: datetime | None
    version: int
    ref: str | None
    tool_calls: list[dict[str, Any]] | None
    tool_call_id: str | None
    derived_from: list[str]
    document: str | None
    branch: str | None
    # Of a decision.
    status: Status | Literal["superseded"] | None
    rationale: str | None
    options: list[str] | None
    # How it has aged, as of the moment when it was read.
    current_confidence: float = field(compare=False)
    uses: int = field(compare=False)
    last_used_at: datetime | None = field(compare=False)
    value: float = field(compare=False)
    tier: Tier = field(compare=False)
    archived: bool = field(compare=False)

    def __hash__(self) -> int:
        return hash((self.id, self.version))


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory, with its relevance from 0 to 1. The rest is there when it was asked for."""

    memory: Memory
    score: float
    explanation: dict[str, float] | None = None
    # In order. The hit itself belongs after the first `neighbours_before` of them.
    neighbours: list[Memory] | None = None
    neighbours_before: int | None = None

    def __hash__(self) -> int:
        return hash(self.memory)


Degraded = Literal[False, "no_reranker", "local", "keywords", "stale", "instructions"]
Skipped = Literal["policy", "memory_off"]


class Hits(list[Hit]):
    """Hits, best first.

    `degraded` is false, or names what recall had to fall back on. `skipped` says why it did not search at all,
    and `cached` that the result cache answered.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), degraded: Degraded = False, skipped: Skipped | None = None
    ) -> None:
        super().__init__(hits)
        self.degraded = degraded
        self.skipped = skipped
        self.cached = False


def described(hits: Hits) -> dict[str, Any]:
    """Return what HTTP and the command line print as JSON: nothing that was not asked for."""
    shown = [_plain(hit) for hit in hits]
    return {"hits": shown, "degraded": hits.degraded} | ({"skipped": hits.skipped} if hits.skipped else {})


@dataclass(frozen=True)
class ForgetReport:
    """`total` counts the other memories that went with this one. `derived` names those that the room could read."""

    id: str
    derived: list[str]
    total: int

    def summary(self) -> str:
        if not self.total:
            return "Forgotten."
        others = "1 memory" if self.total == 1 else f"{self.total:,} memories"
        return f"Forgotten, with {others} that came from it."


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a listing. `next` is the cursor for the rest, and None at the end."""

    items: list[T]
    next: str | None


def worst(*steps: Degraded) -> Degraded:
    """Return the lowest of these steps of the ladder."""
    return max((False, *steps), key=get_args(Degraded).index)


def with_plain_hits(record: Any) -> dict[str, Any]:
    """Return a context or an answer as it is printed as JSON."""
    return {**vars(record), "hits": [_plain(hit) for hit in record.hits]}


def _plain(hit: Hit) -> dict[str, Any]:
    return {name: value for name in Hit.__slots__ if (value := getattr(hit, name)) is not None}
