"""What reads return."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from reticent.model.fields import Kind, Layer, MessageRole, Visibility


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

    def __hash__(self) -> int:
        return hash((self.id, self.version))


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory, with its relevance from 0 to 1."""

    memory: Memory
    score: float


Degraded = Literal[False, "keywords"]


class Hits(list[Hit]):
    """Hits, best first. `degraded` is false, or names what recall had to fall back on."""

    def __init__(self, hits: Iterable[Hit] = (), degraded: Degraded = False) -> None:
        super().__init__(hits)
        self.degraded = degraded


@dataclass(frozen=True, slots=True)
class Page:
    """Part of a listing. `next` is the cursor for the rest, and None at the end."""

    items: list[Memory]
    next: str | None
