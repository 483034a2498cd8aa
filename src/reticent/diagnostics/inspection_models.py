"""The requests and results of inspecting memories, and of explaining a recall."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from reticent.core.fields import IS_UUID, Area, Count, Id, Kind, Label, QueryText, Tier, Visibility
from reticent.core.paging import Page
from reticent.core.validation import Input
from reticent.search.hits import Degraded
from reticent.search.requests import HitOptions

MemoryStatus = Literal[
    "active", "future", "ended", "superseded", "expired", "forgotten", "erased", "source_gone"
]
ReasonKind = Literal["scope", "status", "rule", "date", "filter", "policy", "index", "rank"]


@dataclass(frozen=True)
class Hidden:
    """Replaces text that the caller may not read. One user's equal texts have equal hashes. `size` is in bytes."""

    hash: str
    size: int

    def __str__(self) -> str:
        return f"[hidden {self.hash}, {self.size:,} bytes]"


@dataclass(frozen=True)
class Inspected:
    """A memory's latest version. `user` and `chat` are pseudonyms, and `details` has its other free text."""

    id: str
    kind: Kind
    type: str | None
    visibility: Visibility
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    branch: str | None
    status: MemoryStatus
    original_confidence: float
    confidence: float
    current_confidence: float
    decay_rate: float
    uses: int
    last_used_at: datetime | None
    value: float
    tier: Tier
    archived: bool
    recorded_at: datetime
    expires_at: datetime | None
    purge_at: datetime | None
    versions: int
    text: str | Hidden
    details: dict[str, Any]


@dataclass(frozen=True)
class InspectedVersion:
    version: int
    branch: str | None
    visibility: Visibility
    recorded_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    derived_from: list[str]
    indexed: bool
    vectors: int
    text: str | Hidden
    details: dict[str, Any]


@dataclass(frozen=True)
class Inspection:
    """A memory, and its versions from the newest back."""

    memory: Inspected
    versions: Page[InspectedVersion]


@dataclass(frozen=True)
class Reason:
    """With `inherited`, the reason applies to a memory that this one was derived from. `at` is the date in question."""

    kind: ReasonKind
    clause: str
    sentence: str
    participant: str | None = None
    inherited: bool = False
    at: datetime | None = None


@dataclass(frozen=True)
class Explanation:
    """`eligible` means that only ranking can keep the memory out. `returned` is None if that was not tried.

    `score` and `rank` are None for a memory that the caller may not read.
    """

    id: str
    eligible: bool
    returned: bool | None
    reasons: list[Reason]
    score: float | None = None
    rank: int | None = None
    degraded: Degraded = False


class Paging(Input):
    limit: Count = Field(50, description="The size of a page.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")


class Selection(Input):
    user: Id | None = Field(None, description="Only this user's, by id or pseudonym.")
    agent: Id | None = Field(None, description="Only this agent's.")
    project: Id | None = Field(None, description="Only this project's.")
    chat: Id | None = Field(None, description="Only this chat's, by id or pseudonym.")
    kind: Kind | None = Field(None, description="note, message, chunk or summary.")
    type: Label | None = Field(None, description="Only this type.")


class InspectionQuery(Selection, Paging):
    status: MemoryStatus | None = Field(None, description="Such as active, superseded, expired or forgotten.")
    at_risk: bool = Field(False, description="Only those that have faded or are expiring.")


class InspectRequest(Paging):
    id: Annotated[Id, IS_UUID] = Field(description="The memory's id.")


class WhyRequest(HitOptions):
    """A memory, the scope to examine, and the recall that was made in that scope."""

    id: Annotated[Id, IS_UUID] = Field(description="The memory's id.")
    query: QueryText = Field(description="The recall's query.")
    limit: Count = Field(10, description="The recall's limit.")
    user: Id | None = Field(None, description="The scope's user.")
    agent: Id | None = Field(None, description="The scope's agent.")
    project: Id | None = Field(None, description="The scope's project.")
    chat: Id | None = Field(None, description="The scope's chat.")
    area: Area | None = Field(None, description="The scope's area.")
    branch: Id | None = Field(None, description="The scope's branch.")
