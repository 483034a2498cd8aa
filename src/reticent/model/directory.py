"""Users, agents, projects, chats, tags and keys: what is stored of each, and what `put` may change."""

from dataclasses import dataclass, field
from datetime import datetime

from reticent.model.checking import Input
from reticent.model.drafts import Tags
from reticent.model.fields import Flag, Id, Label, Prose, Role


@dataclass(frozen=True)
class User:
    id: str
    role: Role
    clearances: list[str]
    goal: str | None


class UserFields(Input):
    role: Role | None = None
    clearances: Tags | None = None
    goal: Prose | None = None


@dataclass(frozen=True)
class Agent:
    id: str
    system_prompt: str | None
    expertise: list[str]
    model: str | None


class AgentFields(Input):
    system_prompt: Prose | None = None
    expertise: Tags | None = None
    model: Label | None = None


@dataclass(frozen=True)
class Project:
    id: str
    name: str | None
    members: list[str]


class ProjectFields(Input):
    name: Label | None = None
    members: list[Id] | None = None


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


class TagFields(Input):
    restricted: Flag | None = None


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    created_at: datetime
    revoked_at: datetime | None


@dataclass(frozen=True)
class NewKey(Key):
    """A key as it is made. Only its hash is stored, so `secret` cannot be shown again."""

    secret: str = field(repr=False)
