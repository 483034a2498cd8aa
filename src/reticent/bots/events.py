"""What happens in a chat, in no platform's terms, and what the bot needs of a platform."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from reticent.bots.api import Turn


@dataclass(frozen=True, repr=False)
class Said:
    """A message, or a later version of one. Addresses and names start with their platform's name."""

    address: str
    is_group: bool
    # The platform's id for it, and one that is unique in the tenant.
    id: str
    ref: str
    # All the names of the sender's account, or none if no person is behind it.
    sender: tuple[str, ...]
    speaker: str
    text: str
    sent: Turn
    edited: Turn | None = None
    # How many seconds before `sent` it may have been written, where an edit has no date but its own.
    leeway: int = 0
    # Without the bot's name.
    words: str = ""
    is_addressed: bool = False
    is_forwarded: bool = False
    reply_to: str | None = None
    # None where people can write in a group without being in it.
    is_from_member: bool | None = True
    is_deleted: bool = False
    # The platform's own directions for the answer, where the address is not enough.
    route: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Moved:
    """Someone joined or left. With no names, it was no person."""

    address: str
    names: tuple[str, ...]
    turn: Turn
    is_in: bool


@dataclass(frozen=True, repr=False)
class Renamed:
    old: str
    new: str


@dataclass(frozen=True, repr=False)
class Renumbered:
    """A person's account has new names, and their old phone number is free for someone else."""

    old: tuple[str, ...]
    new: tuple[str, ...]
    at: int


@dataclass(frozen=True, repr=False)
class Unshared:
    """The address is no room of its own: its people cannot read each other's messages."""

    address: str


Event = Said | Moved | Renamed | Renumbered | Unshared


@dataclass(frozen=True)
class Census:
    """How many are in a group besides the bot, and a way to ask whether a person, by their names, is one of them."""

    count: int
    has: Callable[[Sequence[str]], bool]


class Platform(Protocol):
    name: str

    def events(self, delivery: object) -> list[Event]: ...

    def census(self, address: str) -> Census | None:
        """Return None if its members cannot be confirmed, or if people outside the group can read it."""

    def has_member(self, address: str, names: Sequence[str]) -> bool | None:
        """Return whether a person is in a group now, or None if the platform does not say."""

    def send(self, answered: Said, text: str) -> None: ...
