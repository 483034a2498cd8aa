"""The records of an export. They are validated like any other input."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from reticent.access.models import FIELDS, Agent, Chat, Project, User, changes
from reticent.core.fields import (
    Amount,
    Audience,
    Flag,
    Fraction,
    Id,
    Kind,
    Label,
    MemoryId,
    MessageRole,
    Metadata,
    Prose,
    Sources,
    Status,
    Tags,
    Text,
    Time,
    ToolCalls,
    Visibility,
)
from reticent.core.validation import Input, validate
from reticent.imports.export_format import SubjectKind
from reticent.memories.drafts import Options
from reticent.memories.links import LinkFields
from reticent.profiles.spans import ProfileSpan, SpanFacet

# A memory with its versions, or one event or link, as the SQL functions take it.
Item = dict[str, Any]

_KINDS: dict[str, type] = {"user": User, "agent": Agent, "project": Project, "chat": Chat}
# Far below what the column holds, so that one more can always be counted.
_Count = Annotated[int, Field(ge=0, le=10**9, strict=True)]


class _Ending(Input):
    known_at: Time
    ends_at: Time
    successor: MemoryId | None = None
    branch: None = None


class _Usage(Input):
    confidence: Fraction
    uses: _Count
    tier: Literal[0, 1, 2, 3]
    is_valued: Flag
    last_used_at: Time | None = None
    archived_at: Time | None = None


class _Readers(Input):
    users: list[Id]
    strangers: Flag = False


class _SourceAudience(Input):
    visibility: Visibility
    audience: Audience | None = None
    readers: _Readers | None = None
    chat: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    restricted_tags: Tags = Field([])


class _Link(LinkFields):
    created_at: Time


class _Event(Input):
    at: Time
    change: Literal["created", "modified", "reverted", "superseded", "forgotten", "restored"]
    user: Id | None = None
    agent: Id | None = None
    other: MemoryId | None = None
    other_version: Amount | None = None


def _outside_branches(endings: object) -> object:
    if not isinstance(endings, list):
        return [] if endings is None else endings
    return [one for one in endings if not (isinstance(one, dict) and one.get("branch"))]


class Version(Input):
    id: MemoryId
    version: Annotated[Amount, Field(le=10**9)]
    kind: Kind
    visibility: Visibility
    confidence: Fraction
    valid_from: Time
    recorded_at: Time
    arrived_at: Time
    text: Prose | None = None
    withheld: Flag = False
    # An import does not bring removed values back.
    before_removals: object = Field(None, exclude=True)
    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None
    branch: Id | None = None
    forked_from: MemoryId | None = None
    stated_from: Time | None = None
    stated_until: Time | None = None
    valid_until: Time | None = None
    expires_at: Time | None = None
    forgotten_at: Time | None = None
    restored_at: Time | None = None
    session: Id | None = None
    document: Annotated[Text, Field(max_length=4_096)] | None = None
    ref: Id | None = None
    speaker: Label | None = None
    role: MessageRole | None = None
    type: Label | None = None
    source: Label | None = None
    key: Label | None = None
    status: Status | None = None
    rationale: Text | None = None
    options: Options | None = None
    tool_calls: ToolCalls | None = None
    tool_call_id: Id | None = None
    metadata: Metadata = Field({})
    tags: Tags = Field([])
    restricted_tags: Tags = Field([])
    derived_from: Sources = Field([])
    tied_to: Sources | None = None
    # An export of release 0.1.0 has none.
    source_audiences: list[_SourceAudience] | None = None
    audience: Audience | None = None
    pinned: Flag = False
    # They hold the user's corrections of their profile.
    profile_spans: dict[SpanFacet, list[ProfileSpan]] | None = None
    # A chat memory has them, except in format 1.
    readers: _Readers | None = None
    endings: Annotated[list[_Ending], BeforeValidator(_outside_branches)] = Field([])
    usage: _Usage | None = None
    links: list[_Link] = Field([])
    events: list[_Event] = Field([])

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.withheld:
            return self
        is_in_session = self.kind in ("message", "summary")
        is_first_summary = self.kind == "summary" and self.version == 1
        covered = self.metadata.get("messages", 0)
        faults = {
            "has no text": self.kind != "message" and not self.text,
            "is private, and has no user": self.visibility == "private" and self.user is None,
            "is a chat memory, and has no chat": self.visibility == "chat" and self.chat is None,
            "is shared, and has no audience": self.visibility == "shared" and self.audience is None,
            "has an audience, and is not shared": self.visibility != "shared" and self.audience is not None,
            "has a source audience that names no one": any(
                {"private": self.user, "chat": one.chat, "shared": one.audience}.get(one.visibility, "")
                is None
                for one in self.source_audiences or ()
            ),
            "is tied to memories, which only an assistant's message can be": self.role != "assistant"
            and bool(self.tied_to),
            "ends before it begins": self.stated_until is not None and self.stated_until <= self.valid_from,
            "is a branch's copy, and has no branch": self.forked_from is not None and self.branch is None,
            "needs a session": is_in_session and self.session is None,
            "needs a role": self.kind == "message" and self.role is None,
            "needs a document": self.kind == "chunk" and self.document is None,
            "has a key, which only a note can": self.kind != "note" and self.key is not None,
            "has a document, which only a chunk can": self.kind != "chunk" and self.document is not None,
            "has a ref, which only a message can": self.kind != "message" and self.ref is not None,
            "is a shared summary, and has a user": is_first_summary
            and self.visibility != "private"
            and self.user is not None,
            "is a summary that miscounts its messages": is_first_summary
            and not (type(covered) is int and 0 <= covered <= 10**9),
        }
        for fault, applies in faults.items():
            if applies:
                raise ValueError(fault)
        return self


class Profile(NamedTuple):
    """A user, agent, project or chat, with the fields that `put` takes, and a user's projects, chats and groups."""

    kind: Any
    id: str
    fields: dict[str, Any]
    projects: list[str]
    chats: list[str]
    groups: list[str]


class _Subject(Input):
    kind: SubjectKind
    id: Id


def parse_profile(subject: object, record: dict[str, Any], users: Mapping[str, str]) -> Profile:
    named = _Subject.of(subject, named="subject")
    kind = _KINDS[named.kind]
    # Requests were followed in the exporting store, and can be undone only there.
    record = {name: value for name, value in record.items() if name not in ("id", "requests")}
    projects: list[str]
    chats: list[str]
    groups: list[str]
    projects, chats, groups = (
        validate(list[Id], record.pop(name, []), f"profile.{name}") if kind is User else []
        for name in ("projects", "chats", "groups")
    )
    fields = changes(kind, FIELDS[kind].of(record, named="profile"))
    # Only the caller can agree to expiring what is here.
    fields.pop("confirm", None)
    for name in fields.keys() & {"members", "participants"}:
        fields[name] = [users.get(user, user) for user in fields[name]]
    return Profile(
        kind, users.get(named.id, named.id) if kind is User else named.id, fields, projects, chats, groups
    )
