"""What is read from the compliance log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from reticent.model.access import Period
from reticent.model.checking import Input
from reticent.model.fields import Framework, Id, Label, Time
from reticent.model.privacy import Erasure, Hold

Head = Annotated[str, Field(pattern=r"^[0-9]{1,18}:([0-9a-f]{64})?$")]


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
