"""A memory as callers see it, and its id."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BeforeValidator, Field

from reticent.core.fields import IS_UUID, Audience, Kind, Layer, MessageRole, Status, Tier, Visibility
from reticent.core.validation import Input, validate_id
from reticent.db.queries import row_type
from reticent.errors import NotFound


@row_type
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
    # Only decisions have these.
    status: Status | Literal["superseded"] | None
    rationale: str | None
    options: list[str] | None
    # Usage and decay, computed at the time of the read.
    current_confidence: float = field(compare=False)
    uses: int = field(compare=False)
    last_used_at: datetime | None = field(compare=False)
    value: float = field(compare=False)
    tier: Tier = field(compare=False)
    archived: bool = field(compare=False)
    # Only with the visibility shared.
    audience: Audience | None
    pinned: bool

    def __hash__(self) -> int:
        return hash((self.id, self.version))


@dataclass(frozen=True)
class ForgetReport:
    """What was hidden with a memory. `total` counts it all, and `derived` has the ids that the room could read."""

    id: str
    derived: list[str]
    total: int

    def summary(self) -> str:
        if not self.total:
            return "Forgotten."
        others = "1 memory" if self.total == 1 else f"{self.total:,} memories"
        return f"Forgotten, with {others} that came from it."


def checked_memory_id(id: object) -> str:
    """An id that is not a UUID raises NotFound, like any other unknown id."""
    id = validate_id(id, "id")
    try:
        return str(UUID(id))
    except ValueError:
        raise NotFound(f"There is no memory {id!r}. A memory's id is a UUID.") from None


KnownMemoryId = Annotated[str, BeforeValidator(checked_memory_id), IS_UUID]


class OneMemory(Input):
    id: KnownMemoryId = Field(description="The memory's id.")
