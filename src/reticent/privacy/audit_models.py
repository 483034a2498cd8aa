"""The requests and results of reading the access log and the compliance log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from reticent.core.fields import Count, Framework, Id, Label, MemoryId, Time
from reticent.core.validation import Input
from reticent.privacy.models import Erasure, Hold
from reticent.search.hits import Degraded


class Period(Input):
    since: Time | None = Field(None, description="From this time on.")
    until: Time | None = Field(None, description="Before this time.")
    limit: Count = Field(50, description="The most to return.")


class LogQuery(Period):
    user: Id | None = Field(None, description="Calls of this user, by id or pseudonym.")
    viewed_as: Id | None = Field(None, description="Calls of others who viewed the dashboard as this user.")
    agent: Id | None = Field(None, description="Calls with this agent.")
    project: Id | None = Field(None, description="Calls in this project.")
    chat: Id | None = Field(None, description="Calls in this chat, by id or pseudonym.")
    memory: MemoryId | None = Field(None, description="Calls that touched this memory.")
    operation: Label | None = Field(None, description="Such as recall or users.put.")
    outcome: Label | None = Field(None, description="ok, skipped, or an error such as Forbidden.")
    request_id: Label | None = Field(None, description="Calls of this request.")
    workflow: Label | None = Field(None, description="Calls of this workflow.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")


class ComplianceQuery(Period):
    action: Label | None = Field(None, description="Such as erasure.approve, or a group such as erasure.")
    user: Id | None = Field(None, description="Rows about or by this user, by id or pseudonym.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")


class OnePseudonym(Input):
    pseudonym: Id = Field(description="A pseudonym from either log.")


class VerifyRequest(Input):
    head: Annotated[str, Field(pattern=r"^[0-9]{1,18}:([0-9a-f]{64})?$")] | None = Field(
        None, description="A head from an earlier check, which the chain must still contain."
    )


class ReportQuery(Input):
    since: Time | None = Field(None, description="From this time on; by default 30 days before the end.")
    until: Time | None = Field(None, description="Before this time.")
    framework: Framework | None = Field(None, description="Only what is labelled GDPR, CCPA or HIPAA.")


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


@dataclass(frozen=True)
class Verification:
    """`head` is the last row's number and hash. Store it elsewhere: the database's owner could rewrite the log."""

    ok: bool
    rows: int
    head: str
    problems: list[str]


@dataclass(frozen=True)
class AgentStatus:
    """An agent needs `attention` when a request about it is overdue, or a purge of its memories is late."""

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
    """`operations` and `actions` count the period's rows of the two logs. The other fields show the current state."""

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

    With the dashboard's "View as", the reader is the credential: `user` is None, and `viewed_as` is the viewed user.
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
    """A read of a user's memories by someone else. `credential` is "database", "token" or the id of the reader's key.

    `user` is None for a service, for someone since erased, and for a key's holder who exported the memories or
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
