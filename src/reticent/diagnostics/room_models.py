"""A preview of a room: who is in it, what could be said there, and what is kept back."""

from dataclasses import dataclass
from typing import Literal

from reticent.access.models import Chat
from reticent.answers.models import Context
from reticent.core.fields import Flag, Id, Role
from reticent.core.validation import Input
from reticent.search.hits import Hit, Hits

Why = Literal["private", "other_chat", "strangers", "client", "membership", "clearance", "other"]


class RoomRequest(Input):
    """A chat brings its own project, so `project` counts only without one."""

    user: Id | None = None
    chat: Id | None = None
    project: Id | None = None
    agent: Id | None = None
    guests: list[Id] | None = None
    stranger: Flag = False


@dataclass(frozen=True)
class Person:
    """`role` is None where the credential does not see the user. A guest is there for the preview only."""

    id: str
    role: Role | None
    is_guest: bool = False


@dataclass(frozen=True)
class Room:
    """The viewer always listens, and is None for a service. The last four are what the credential may choose from."""

    viewer: Person | None
    others: list[Person]
    chat: Chat | None
    project: str | None
    # The project as `projects=` takes it, or None if the viewer is no member and so may not name it.
    viewers_projects: list[str] | None
    agent: str | None
    has_guest_stranger: bool
    absent: list[Person]
    chats: list[str]
    projects: list[str]
    agents: list[str]

    @property
    def has_strangers(self) -> bool:
        return self.has_guest_stranger or (self.chat is not None and self.chat.strangers)

    @property
    def is_viewers_chat(self) -> bool:
        return self.chat is not None and self.viewer is not None and self.viewer.id in self.chat.participants


@dataclass(frozen=True)
class Cause:
    """With `inherited`, it holds for a memory that this one rests on."""

    why: Why
    people: tuple[str, ...] = ()
    inherited: bool = False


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
