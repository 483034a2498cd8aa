"""Erasures, legal holds and exports: what is asked for, and what is returned."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from reticent.core.fields import Count, Days, Flag, Fraction, Framework, Id, Label, MemoryId, Text
from reticent.core.validation import Input
from reticent.db.queries import row_type

SubjectKind = Literal["user", "agent", "project", "chat"]
ErasureStatus = Literal["requested", "approved", "rejected", "executed", "restored", "purging", "purged"]
ExportFormat = Literal["json", "jsonl", "csv"]
Reason = Annotated[Text, Field(max_length=4_000)]


class Subject(Input):
    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in get_args(SubjectKind)) != 1:
            raise ValueError("must name exactly one subject: a user, an agent, a project or a chat")
        return self

    @property
    def subject_kind(self) -> SubjectKind:
        kind: SubjectKind = next(kind for kind in get_args(SubjectKind) if getattr(self, kind) is not None)
        return kind

    @property
    def subject(self) -> str:
        return str(getattr(self, self.subject_kind))

    def described(self) -> dict[str, Any]:
        return {**dict(self), "subject_kind": self.subject_kind, "subject": self.subject}


class Selection(Subject):
    # An empty list would match nothing, and a receipt for nothing would mislead.
    types: Annotated[list[Label], Field(min_length=1)] | None = None
    older_than_days: Days | None = None
    confidence_below: Fraction | None = None
    # Other names of the subject, such as a nickname. They widen the search for mentions, and take nothing.
    other_names: Annotated[list[Label], Field(max_length=50)] | None = None

    def described(self) -> dict[str, Any]:
        return {name: value for name, value in super().described().items() if value is not None}


class OneStepErasure(Selection):
    reason: Reason | None = None
    legal_basis: Label | None = None
    framework: Framework | None = None

    @property
    def days_to_answer(self) -> int:
        return 45 if self.framework == "CCPA" else 30


class ErasureRequest(OneStepErasure):
    reason: Reason
    legal_basis: Label


class ErasureQuery(Input):
    status: ErasureStatus | None = None
    user: Id | None = None
    limit: Count = 50
    cursor: Id | None = None


class MentionErasure(Input):
    memories: Annotated[list[MemoryId], Field(min_length=1)]
    immediately: Flag = False


class HoldRequest(Subject):
    reason: Reason


class ExportRequest(Subject):
    format: ExportFormat = "json"
    with_access: Flag = False


@dataclass(frozen=True)
class ErasurePreview:
    """What would go: the subject's `memories`, others' that were `derived` from them, and the rows of each table.

    `revisions` are the versions of others' memories that would lose the user's wording.
    `mentions` are others' memories that name the subject, and stay. Only the right `compliance` is told of them,
    and of a legal `hold` that would stop the purge.
    """

    memories: int
    derived: int
    tables: dict[str, int]
    mentions: list[str] | None
    hold: str | None
    revisions: int


@row_type
@dataclass(frozen=True)
class Erasure:
    """A request for erasure. The purge takes its free text, and of a subject that goes whole leaves the `pseudonym`."""

    id: str
    status: ErasureStatus
    subject_kind: SubjectKind
    subject: str | None
    pseudonym: str
    reason: str | None
    legal_basis: str | None
    framework: Framework | None
    types: list[str] | None
    before: datetime | None
    confidence_below: float | None
    requested_at: datetime
    requested_by: str
    due_at: datetime
    decided_at: datetime | None
    decided_by: str | None
    executed_at: datetime | None
    purge_at: datetime | None
    purged_at: datetime | None
    # These four are as in a preview, from its execution on.
    memories: int | None
    derived: int | None
    mentions: list[str] | None
    revisions: int | None
    other_names: list[str] | None


@dataclass(frozen=True)
class Receipt:
    """The rows that each table had of the subject, and those that a check after the purge found `remaining`.

    `log_head` is the compliance log's row of the purge, which `audit.verify` takes. `kept` counts the
    memories that the subject wrote after the execution: if there are any, it stays in the directory. `mentions` counts
    others' memories that named it at the purge, and `mentions_remaining` those of them that are still stored.
    """

    erasure: str
    subject_kind: SubjectKind
    pseudonym: str
    framework: Framework | None
    requested_at: datetime
    purged_at: datetime
    memories: int
    derived: int
    found: dict[str, int]
    remaining: dict[str, int]
    complete: bool
    log_head: str
    revisions: int
    kept: int
    mentions: int
    mentions_remaining: int


@row_type
@dataclass(frozen=True)
class Hold:
    id: str
    subject_kind: SubjectKind
    subject: str
    reason: str
    placed_at: datetime


@dataclass(frozen=True)
class ExportLink:
    """Whoever has `path`, on the server's address, can download the export until `expires_at`."""

    path: str
    expires_at: datetime
