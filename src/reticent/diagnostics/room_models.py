"""A preview of a room: who is in it, what could be said there, and what is withheld."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field, InstanceOf

from reticent.access.models import Chat
from reticent.answers.models import Context
from reticent.core.fields import Count, Flag, Id, QueryText, Role
from reticent.core.validation import Input
from reticent.search.hits import Hit, Hits

MATCHES = 20
Why = Literal[
    "private",
    "other_chat",
    "strangers",
    "not_in_chat",
    "joined_later",
    "away",
    "client",
    "not_named",
    "not_in_group",
    "membership",
    "clearance",
    "other",
]


class RoomRequest(Input):
    """The viewer is the scope's user."""

    chat: Id | None = Field(None, description="The chat whose participants are in the room.")
    project: Id | None = Field(
        None, description="The room's project. With a chat, the chat's project is used."
    )
    all_projects: Flag = Field(
        False, description="Without a chat or a project, search all of the viewer's projects."
    )
    agent: Id | None = Field(None, description="The agent that answers.")
    guests: list[Id] | None = Field(None, description="Other users to add to the room.")
    stranger: Flag = Field(False, description="Add someone unknown to the room.")


@dataclass(frozen=True)
class Person:
    """`role` is None where the credential does not see the user. A guest is there for the preview only."""

    id: str
    role: Role | None
    is_guest: bool = False


@dataclass(frozen=True)
class Room:
    """The viewer is always present, and is None for a service. The last four fields are the form's choices."""

    viewer: Person | None
    others: list[Person]
    chat: Chat | None
    project: str | None
    # The projects as `projects=` takes them, or None if the viewer is no member and so may not name the room's.
    viewers_projects: list[str] | str | None
    agent: str | None
    has_guest_stranger: bool
    absent: list[Person]
    chats: list[str]
    projects: dict[str, str]
    agents: list[str]

    @property
    def has_strangers(self) -> bool:
        return self.has_guest_stranger or (self.chat is not None and self.chat.strangers)

    @property
    def is_viewers_chat(self) -> bool:
        return self.chat is not None and self.viewer is not None and self.viewer.id in self.chat.participants


class PreviewRequest(Input):
    room: InstanceOf[Room] = Field(description="The result of `describe_room`.")
    question: QueryText = Field(description="What is asked in the room.")
    limit: Count = Field(MATCHES, description="The most memories to show.")


@dataclass(frozen=True)
class Cause:
    """With `inherited`, the cause applies to a memory that this one was derived from.

    `other_chat` means that everyone present may read it, so that `chats=` finds it. `joined_at` is None for a guest
    who has not been in the chat since.
    """

    why: Why
    people: tuple[str, ...] = ()
    inherited: bool = False
    groups: tuple[str, ...] = ()
    left_at: datetime | None = None
    joined_at: datetime | None = None


@dataclass(frozen=True)
class Withheld:
    hit: Hit
    causes: list[Cause]


@dataclass(frozen=True)
class Preview:
    """`withheld` is None if the viewer may not ask alone, so that there is nothing to compare with."""

    said: Hits
    withheld: list[Withheld] | None
    context: Context
