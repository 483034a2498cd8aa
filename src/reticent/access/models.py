"""Users, agents, projects, groups, chats and tags: what is stored of each, and what `put` may change.

`warnings` are not stored. The result of `put` or `add` has one for each person whom it created as a client.
"""

from dataclasses import dataclass, field, fields
from types import NoneType
from typing import Annotated, Any, get_args

from pydantic import Field

from reticent.core.fields import (
    Amount,
    Area,
    ChatHistory,
    Days,
    Flag,
    Framework,
    Id,
    Label,
    ModelTier,
    Prose,
    RetentionTier,
    Role,
    Tags,
    Timezone,
)
from reticent.core.validation import Input
from reticent.db.queries import row_type


@dataclass(frozen=True)
class User:
    id: str
    role: Role
    clearances: list[str]
    goal: str | None
    aliases: list[str]
    contexts: list[str] | None
    timezone: str | None = None


class UserFields(Input):
    role: Role | None = Field(None, description="client (the default), employee or admin.")
    clearances: Tags | None = Field(None, description="The restricted tags that they may read.")
    goal: Prose | None = Field(None, description="What they are working towards.")
    aliases: list[Id] | None = Field(None, description="Their other names, such as telegram:123.")
    contexts: list[Id] | None = Field(
        None, description="Limit them to some of private, group and named areas."
    )
    timezone: Timezone | None = Field(None, description="The zone of their days, such as Europe/Lisbon.")


@row_type
@dataclass(frozen=True)
class Agent:
    id: str
    display_name: str | None
    call_name: str | None
    role: str | None
    expertise: list[str]
    system_prompt: str | None
    model: str | None
    model_tier: ModelTier
    memory: bool
    quota: int | None
    retention_days: int | None
    confidence_floor: float | None
    retention_tier: RetentionTier | None
    framework: Framework | None
    data_region: str | None
    follow_requests: bool = True


class AgentFields(Input):
    display_name: Label | None = Field(None, description="The name to show.")
    call_name: Label | None = Field(None, description="The name by which people address it.")
    role: Label | None = Field(None, description="What it is there for.")
    expertise: Tags | None = Field(None, description="Its subjects.")
    system_prompt: Prose | None = Field(None, description="Its instructions.")
    model: Label | None = Field(None, description="Its language model.")
    model_tier: ModelTier | None = Field(
        None, description="Its models' price class: premium, standard (the default), budget or ultra_budget."
    )
    memory: Flag | None = Field(None, description="Whether it stores and recalls.")
    follow_requests: Flag | None = Field(
        None, description='Whether ask, the proxy and the bots carry out requests such as "forget that".'
    )
    quota: Amount | None = Field(None, description="The most memories that it may have.")
    retention_days: Days | None = Field(None, description="How long its memories are kept.")
    confidence_floor: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        None, description="Expire memories that decay below this."
    )
    retention_tier: RetentionTier | None = Field(
        None, description="auto, or one of session, temporary, standard and eternal."
    )
    framework: Framework | None = Field(None, description="GDPR, CCPA or HIPAA, for the audit report.")
    data_region: Label | None = Field(None, description="Where its data is kept, for the audit report.")
    confirm: Flag = Field(False, description="Agree that new retention expires memories at once.")


@dataclass(frozen=True)
class Project:
    id: str
    name: str | None
    retention_tier: RetentionTier | None
    members: list[str]
    warnings: list[str] = field(default_factory=list, compare=False)


class ProjectFields(Input):
    name: Label | None = Field(None, description="A name to show.")
    members: list[Id] | None = Field(None, description="Its members.")
    retention_tier: RetentionTier | None = Field(
        None, description="auto, or one of session, temporary, standard and eternal."
    )
    confirm: Flag = Field(False, description="Agree that new retention expires memories at once.")


@dataclass(frozen=True)
class Group:
    """People whom an audience can name together."""

    id: str
    name: str | None
    members: list[str]
    warnings: list[str] = field(default_factory=list, compare=False)


class GroupFields(Input):
    name: Label | None = Field(None, description="A name to show.")
    members: list[Id] | None = Field(None, description="Its members.")


@dataclass(frozen=True)
class Chat:
    id: str
    project: str | None
    purpose: str | None
    strangers: bool
    participants: list[str]
    history: ChatHistory = "from_join"
    timezone: str | None = None
    warnings: list[str] = field(default_factory=list, compare=False)


class ChatFields(Input):
    participants: list[Id] | None = Field(None, description="Its participants.")
    project: Id | None = Field(None, description="The project that it belongs to.")
    purpose: Prose | None = Field(None, description="What it is for.")
    strangers: Flag | None = Field(None, description="Whether someone unknown may be listening.")
    history: ChatHistory | None = Field(
        None,
        description="from_join (the default) hides earlier memories from newcomers, and shared shows them.",
    )
    timezone: Timezone | None = Field(
        None, description="The zone of its days. By default, that of whoever asks."
    )


@dataclass(frozen=True)
class Tag:
    id: str
    restricted: bool
    areas: list[str] | None


class TagFields(Input):
    restricted: Flag | None = Field(None, description="Whether reading its memories needs a clearance.")
    areas: list[Area] | None = Field(None, description="Return its memories only in these areas.")


RETENTION = ("retention_days", "confidence_floor", "retention_tier")

Record = User | Agent | Project | Group | Chat | Tag

FIELDS: dict[type, type[Input]] = {
    User: UserFields,
    Agent: AgentFields,
    Project: ProjectFields,
    Group: GroupFields,
    Chat: ChatFields,
    Tag: TagFields,
}


def members_of(record: Record) -> list[str]:
    """Return a project's or a group's members, or a chat's participants. Other records have none."""
    return (
        record.members
        if isinstance(record, Project | Group)
        else record.participants
        if isinstance(record, Chat)
        else []
    )


def changes(kind: type, request: Input) -> dict[str, Any]:
    """Return what a `put` sets. None clears a field that can be empty, and leaves any other as it is."""
    can_be_empty = {column.name for column in fields(kind) if NoneType in get_args(column.type)}
    return {
        name: value
        for name, value in request.set_fields().items()
        if value is not None or name in can_be_empty
    }


@dataclass(frozen=True)
class Move:
    """What a merge or a move did, or would do. `gains` counts the memories that each user can newly read."""

    memories: int
    gains: dict[str, int]
    dry_run: bool
