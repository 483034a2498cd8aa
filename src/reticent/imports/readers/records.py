"""The records that a reader yields. `location` is for error messages, such as "line 12"."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reticent.core.fields import MessageRole


@dataclass(frozen=True, slots=True)
class Person:
    """Someone on a platform. `accounts` are their id, handle and address. Any of `names` may be mapped to a user."""

    name: str
    accounts: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.accounts, self.name)


@dataclass(frozen=True, slots=True)
class People:
    """Everyone whom the export lists, whether or not they wrote anything."""

    people: tuple[Person, ...]


@dataclass(frozen=True, slots=True)
class MessageRecord:
    """A message. Those of one `conversation` come in their order.

    `identity` is the same in every export that has this message, and differs from that of any other, in any
    conversation. With `is_session`, the conversation is one session under its own name, and is not split at pauses.

    `aliases` are other names by which the speaker may be mapped to a user. With `is_personal`, it is not the team's by
    default. With `members`, nobody else may read it, whatever audience the import has.
    """

    location: str
    conversation: str
    identity: str
    text: str
    at: datetime | None
    speaker: str | None = None
    speaker_id: str | None = None
    role: MessageRole = "user"
    is_session: bool = False
    edited_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    aliases: tuple[str, ...] = ()
    is_personal: bool = False
    members: tuple[Person, ...] | None = None


@dataclass(frozen=True, slots=True)
class NoteRecord:
    """A note. `fields` are other arguments of `remember`. Only another memory system's has an `owner` or an `agent`.

    `origins` are the run, agent and app of a note with no owner. The caller may map any of them to a user.
    """

    location: str
    text: str
    at: datetime | None
    fields: dict[str, Any] = field(default_factory=dict)
    owner: str | None = None
    agent: str | None = None
    origins: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Skipped:
    """Neither a message nor a note. The report counts these by `reason`, such as "media" or "system"."""

    reason: str


Record = MessageRecord | NoteRecord | People | Skipped
