"""What debugging shows of memories, and why one was or was not returned."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from reticent.core.fields import Count, Id, Kind, Label, Tier, Visibility
from reticent.core.paging import Page
from reticent.core.validation import Input
from reticent.search.hits import Degraded

MemoryStatus = Literal[
    "active", "future", "ended", "superseded", "expired", "forgotten", "erased", "source_gone"
]
ReasonKind = Literal["scope", "status", "rule", "date", "filter", "policy", "index", "rank"]


@dataclass(frozen=True)
class Hidden:
    """In place of text that the caller may not read. One user's equal texts have equal hashes. `size` is in bytes."""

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
    """`inherited` says that it holds for a memory that this one rests on. `at` is the date that it speaks of."""

    kind: ReasonKind
    clause: str
    sentence: str
    participant: str | None = None
    inherited: bool = False
    at: datetime | None = None


@dataclass(frozen=True)
class Explanation:
    """`eligible` says that only ranking can keep the memory out. `returned` is None if that was not tried.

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
    limit: Count = 50
    cursor: Id | None = None


class Selection(Input):
    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None
    kind: Kind | None = None
    type: Label | None = None


class InspectionQuery(Selection, Paging):
    status: MemoryStatus | None = None
    at_risk: bool = False
