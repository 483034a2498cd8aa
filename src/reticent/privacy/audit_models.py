"""What is read from the compliance log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from reticent.core.fields import Count, Framework, Id, Label, MemoryId, Time
from reticent.core.validation import Input
from reticent.privacy.models import Erasure, Hold
from reticent.search.hits import Degraded

Head = Annotated[str, Field(pattern=r"^[0-9]{1,18}:([0-9a-f]{64})?$")]


class Period(Input):
    since: Time | None = None
    until: Time | None = None
    limit: Count = 50


@dataclass(frozen=True)
class ComplianceEntry:
    """A row of the compliance log. `actor`, `subject` and `object` are pseudonyms."""

    number: int
    at: datetime
    action: str
    credential: str
    actor: str | None
    subject: str | None
    object: str | None
    reference: str | None
    framework: Framework | None
    details: dict[str, Any]
    hash: str


class ComplianceQuery(Period):
    action: Label | None = None
    user: Id | None = None
    cursor: Id | None = None


@dataclass(frozen=True)
class Verification:
    """`head` is the last row's number and hash. Whoever holds the database could rewrite all, so keep it elsewhere."""

    ok: bool
    rows: int
    head: str
    problems: list[str]


class ReportQuery(Input):
    since: Time | None = None
    until: Time | None = None
    framework: Framework | None = None


@dataclass(frozen=True)
class AgentStatus:
    """An agent needs `attention` when a request about it is overdue, or a purge that takes its memories is late."""

    id: str
    status: Literal["ok", "attention", "on_hold", "unlabelled"]
    framework: Framework | None
    data_region: str | None
    memory: bool
    retention_days: int | None
    retention_tier: str | None
    memories: int
    operations: int


@dataclass(frozen=True)
class AuditReport:
    """`operations` and `actions` count the period's rows of the two logs. The rest is as it stands now."""

    since: datetime
    until: datetime
    framework: Framework | None
    operations: dict[str, int]
    actions: dict[str, int]
    pending: list[Erasure]
    overdue: list[Erasure]
    late_purges: list[Erasure]
    holds: list[Hold]
    agents: list[AgentStatus]


@dataclass(frozen=True)
class AccessEntry:
    """A row of the access log. `user`, `viewed_as` and `chat` are pseudonyms, and `cost` is None if a price is unknown.

    With the dashboard's "View as", the reader is the credential: `user` is None, and `viewed_as` is whose view it took.
    """

    at: datetime
    operation: str
    outcome: str
    degraded: Degraded | None
    credential: str
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    area: str | None
    subject: str | None
    memory_ids: list[str]
    scores: list[float]
    request_id: str | None
    trace_id: str | None
    source: str | None
    workflow: str | None
    feature: str | None
    tokens: int
    cost: float | None
    duration_ms: float
    viewed_as: str | None = None
    key_name: str | None = None


@dataclass(frozen=True)
class Reading:
    """Someone read these memories of yours. `credential` is "database", "token" or the id of their key.

    `user` is None for a service, for someone since erased, and for a key's holder who exported your memories or
    viewed the dashboard as the user `viewed_as`.
    """

    at: datetime
    operation: str
    user: str | None
    agent: str | None
    memory_ids: list[str]
    credential: str | None = None
    key_name: str | None = None
    source: str | None = None
    viewed_as: str | None = None


class LogQuery(Period):
    user: Id | None = None
    viewed_as: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None
    memory: MemoryId | None = None
    operation: Label | None = None
    outcome: Label | None = None
    request_id: Label | None = None
    workflow: Label | None = None
    cursor: Id | None = None
