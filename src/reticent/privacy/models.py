"""The requests and results of erasures, legal holds and exports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from reticent.core.fields import Count, Days, Flag, Fraction, Framework, Id, Label, MemoryId, Text
from reticent.core.validation import Input
from reticent.db.queries import row_type
from reticent.imports.export_format import SubjectKind

ErasureStatus = Literal["requested", "approved", "rejected", "executed", "restored", "purging", "purged"]
HeldKind = Literal[SubjectKind, "group"]
ExportFormat = Literal["json", "jsonl", "csv"]
Reason = Annotated[Text, Field(max_length=4_000)]

_IMMEDIATELY = "Purge at once, instead of after 30 days. That cannot be undone."
_REASON = "Why the data is to be erased. The purge removes this text."
_LEGAL_BASIS = "Such as 'GDPR Art. 17'."


class Subject(Input):
    kinds: ClassVar[tuple[HeldKind, ...]] = get_args(SubjectKind)

    user: Id | None = Field(None, description="The subject is this user.")
    agent: Id | None = Field(None, description="The subject is this agent.")
    project: Id | None = Field(None, description="The subject is this project.")
    chat: Id | None = Field(None, description="The subject is this chat.")

    @model_validator(mode="after")
    def _names_exactly_one(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in self.kinds) != 1:
            last = ", a chat or a group" if "group" in self.kinds else " or a chat"
            raise ValueError(f"must name exactly one subject: a user, an agent, a project{last}")
        return self

    @property
    def subject_kind(self) -> HeldKind:
        return next(kind for kind in self.kinds if getattr(self, kind) is not None)

    @property
    def subject(self) -> str:
        return str(getattr(self, self.subject_kind))

    def sql_arguments(self) -> dict[str, Any]:
        fields = {name: value for name, value in self if value is not None}
        return {**fields, "subject_kind": self.subject_kind, "subject": self.subject}


class Selection(Subject):
    # An empty list would match nothing, and a receipt for nothing would mislead.
    types: Annotated[list[Label], Field(min_length=1)] | None = Field(
        None, description="Only memories of these types."
    )
    older_than_days: Days | None = Field(None, description="Only memories older than this.")
    confidence_below: Fraction | None = Field(None, description="Only memories with less confidence.")
    other_names: Annotated[list[Label], Field(max_length=50)] | None = Field(
        None, description="Other names of the subject, such as a nickname, to find mentions by."
    )


class JustifiedSelection(Selection):
    reason: Reason | None = Field(None, description=_REASON)
    legal_basis: Label | None = Field(None, description=_LEGAL_BASIS)
    framework: Framework | None = Field(None, description="GDPR, CCPA or HIPAA.")

    @property
    def days_to_answer(self) -> int:
        return 45 if self.framework == "CCPA" else 30


class ErasureRequest(JustifiedSelection):
    reason: Reason = Field(description=_REASON)
    legal_basis: Label = Field(description=_LEGAL_BASIS)


class EraseRequest(JustifiedSelection):
    immediately: Flag = Field(False, description=_IMMEDIATELY)


class OneErasure(Input):
    id: MemoryId = Field(description="The erasure's id.")


class ExecutionRequest(OneErasure):
    immediately: Flag = Field(False, description=_IMMEDIATELY)


class MentionsRequest(ExecutionRequest):
    memories: Annotated[list[MemoryId], Field(min_length=1)] = Field(
        description="The ids of the memories to erase, from the erasure's mentions."
    )


class ErasureQuery(Input):
    status: ErasureStatus | None = Field(None, description="Such as requested, approved, executed or purged.")
    user: Id | None = Field(None, description="Only requests about this user.")
    limit: Count = Field(50, description="The size of a page.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")


class HoldRequest(Subject):
    kinds = get_args(HeldKind)

    group: Id | None = Field(None, description="The subject is what is shared with this group.")
    reason: Reason = Field(description="Why the hold is placed, such as a case number.")


class OneHold(Input):
    id: MemoryId = Field(description="The legal hold's id.")


class ExportRequest(Subject):
    format: ExportFormat = Field("json", description="json, jsonl or csv.")
    with_access: Flag = Field(False, description="Add the access history.")


@dataclass(frozen=True)
class ErasurePreview:
    """What an erasure would remove: the subject's `memories`, other people's `derived` from them, and rows by table.

    `revisions` counts the versions of other people's memories that would lose the user's wording.
    `mentions` lists other people's memories that name the subject; they are not erased. `hold` is a legal hold that
    would block the purge. Both are None without the right `compliance`.

    `stranger_chats` are the user's chats that the purge would give a stranger, since the user may still be listening.
    Those rooms then recall no team, project or shared memories, until `strangers` is switched off.
    """

    memories: int
    derived: int
    tables: dict[str, int]
    mentions: list[str] | None
    hold: str | None
    revisions: int
    stranger_chats: list[str]


@row_type
@dataclass(frozen=True)
class Erasure:
    """An erasure request. The purge clears its free text, and leaves only the `pseudonym` of a fully erased subject."""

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
    # These four are set by the execution, and mean the same as in a preview.
    memories: int | None
    derived: int | None
    mentions: list[str] | None
    revisions: int | None
    other_names: list[str] | None
    # As in a preview. The execution sets it, and the purge updates it.
    stranger_chats: list[str] | None


@dataclass(frozen=True)
class Receipt:
    """The proof of a purge: the subject's rows `found` in each table, and those `remaining` in a check afterwards.

    `log_head` identifies the purge's row in the compliance log, for `audit.verify`. `kept` counts the memories that
    the subject wrote after the execution; if there are any, the subject stays in the directory. `mentions` counts other
    people's memories that named the subject at the purge, and `mentions_remaining` those that are still stored.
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
    subject_kind: HeldKind
    subject: str
    reason: str
    placed_at: datetime


@dataclass(frozen=True)
class ExportLink:
    """Anyone who has `path` can download the export from the server until `expires_at`."""

    path: str
    expires_at: datetime
