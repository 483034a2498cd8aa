"""Users, agents, projects, chats and tags: what is stored of each, and what `put` may change."""

from dataclasses import dataclass, fields
from types import NoneType
from typing import Annotated, Any, get_args

from pydantic import Field

from reticent.core.fields import (
    Amount,
    Area,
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


class UserFields(Input):
    role: Role | None = None
    clearances: Tags | None = None
    goal: Prose | None = None
    aliases: list[Id] | None = None
    contexts: list[Id] | None = None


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


class AgentFields(Input):
    display_name: Label | None = None
    call_name: Label | None = None
    role: Label | None = None
    expertise: Tags | None = None
    system_prompt: Prose | None = None
    model: Label | None = None
    model_tier: ModelTier | None = None
    memory: Flag | None = None
    quota: Amount | None = None
    retention_days: Days | None = None
    confidence_floor: Annotated[float, Field(gt=0, lt=1)] | None = None
    retention_tier: RetentionTier | None = None
    framework: Framework | None = None
    data_region: Label | None = None
    confirm: Flag = False


@dataclass(frozen=True)
class Project:
    id: str
    name: str | None
    retention_tier: RetentionTier | None
    members: list[str]


class ProjectFields(Input):
    name: Label | None = None
    members: list[Id] | None = None
    retention_tier: RetentionTier | None = None
    confirm: Flag = False


@dataclass(frozen=True)
class Chat:
    id: str
    project: str | None
    purpose: str | None
    strangers: bool
    participants: list[str]


class ChatFields(Input):
    participants: list[Id] | None = None
    project: Id | None = None
    purpose: Prose | None = None
    strangers: Flag | None = None


@dataclass(frozen=True)
class Tag:
    id: str
    restricted: bool
    areas: list[str] | None


class TagFields(Input):
    restricted: Flag | None = None
    areas: list[Area] | None = None


RETENTION = ("retention_days", "confidence_floor", "retention_tier")

Record = User | Agent | Project | Chat | Tag

FIELDS: dict[type, type[Input]] = {
    User: UserFields,
    Agent: AgentFields,
    Project: ProjectFields,
    Chat: ChatFields,
    Tag: TagFields,
}


def changes(kind: type, given: Input) -> dict[str, Any]:
    """Return what a `put` sets. None clears a field that can be empty, and leaves any other as it is."""
    can_be_empty = {field.name for field in fields(kind) if NoneType in get_args(field.type)}
    return {name: value for name, value in given.given().items() if value is not None or name in can_be_empty}


@dataclass(frozen=True)
class Move:
    """What a merge or a move did, or would do. `gains` says how many memories each user could not read before."""

    memories: int
    gains: dict[str, int]
    dry_run: bool
