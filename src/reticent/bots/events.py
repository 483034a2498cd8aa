"""Platform-independent chat events, and the interface that each platform implements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

# The platform's Unix time, and the order within that second.
EventTime = tuple[int, int]
# The role that an account starts with, where the platform knows it. A guest is a client, and always stays one.
Standing = Literal["employee", "client", "guest"]


@dataclass(frozen=True, repr=False)
class ChatMessage:
    """A message, or an edit of one. Addresses and account names have a prefix such as `telegram:`."""

    address: str
    is_group: bool
    # `id` is the platform's id for the message. `ref` is unique in the tenant.
    id: str
    ref: str
    # All the names of the sender's account, or none if a bot or a channel sent it.
    sender: tuple[str, ...]
    speaker: str
    text: str
    sent: EventTime
    edited: EventTime | None = None
    # For an edit that carries only its own date: how many seconds before `sent` the original may have been sent.
    max_age: int = 0
    # The text without mentions of the bot.
    body: str = ""
    is_addressed: bool = False
    is_forwarded: bool = False
    # Whether its formatting, which `text` does not show, marks a part as quoted.
    has_quotation: bool = False
    reply_to: str | None = None
    # None if unknown, in groups where non-members can write.
    is_from_member: bool | None = True
    is_deleted: bool = False
    # Extra platform-specific fields for sending the reply.
    route: Mapping[str, int | str] = field(default_factory=dict)
    standing: Standing | None = None
    # What the help must add about typing commands on this platform.
    command_hint: str = ""


@dataclass(frozen=True, repr=False)
class MembershipChanged:
    """Someone joined or left. `names` is empty if it was not a person."""

    address: str
    names: tuple[str, ...]
    time: EventTime
    is_in: bool
    # False if they were a member already, as when they are promoted.
    is_new: bool = True
    # The id of the bot that joined or left, if it was one.
    bot: str | None = None


@dataclass(frozen=True, repr=False)
class GroupMigrated:
    """A group has a new address, as when a Telegram group becomes a supergroup."""

    old: str
    new: str


@dataclass(frozen=True, repr=False)
class NumberChanged:
    """A person's account has new names, and their old phone number is free for someone else."""

    old: tuple[str, ...]
    new: tuple[str, ...]
    at: int


@dataclass(frozen=True, repr=False)
class NotAGroup:
    """The people at this address cannot read each other's messages, so they must not share a chat."""

    address: str


@dataclass(frozen=True, repr=False)
class WatchInterrupted:
    """The bot itself joined or left a group, or its rights there changed, so it may not have seen every join."""

    address: str


@dataclass(frozen=True, repr=False)
class AnswerDeleted:
    """Someone deleted one of the bot's own messages."""

    ref: str


Event = (
    ChatMessage
    | AnswerDeleted
    | MembershipChanged
    | GroupMigrated
    | NumberChanged
    | NotAGroup
    | WatchInterrupted
)


@dataclass(frozen=True)
class Roster:
    """What a platform says about a group."""

    # Its size without the bot.
    count: int
    # Tests whether an account with these names is a member. None if the platform cannot say.
    has: Callable[[Sequence[str]], bool] | None
    # The names of each member, if the platform lists them.
    listed: list[list[str]] | None = None
    # Whether people outside the group can find it or read it.
    is_open: bool = False
    # Whether newcomers see its earlier messages.
    shows_history: bool = False
    # Whether the platform tells the bot of every join.
    reports_joins: bool = True
    # The members who become participants without having written, by name.
    standings: Mapping[str, Standing] = field(default_factory=dict)


class Platform(Protocol):
    name: str

    def events(self, delivery: object) -> list[Event]: ...

    def number_of(self, delivery: object) -> int | None:
        """Return the delivery's number, if the platform numbers them consecutively."""
        return None

    def roster(self, address: str) -> Roster | None:
        """Return None if the group cannot be counted."""

    def is_admin(self, address: str, names: Sequence[str]) -> bool:
        """Return whether the platform confirms that a person is an admin of a group."""

    def has_member(self, address: str, names: Sequence[str]) -> bool | None:
        """Return whether a person is in a group now, or None if the platform does not say."""
        return None

    def groups_of(self, names: Sequence[str]) -> set[str] | None:
        """Return the addresses of all the groups that a person is in now, if the platform lists them."""
        return None

    def send(self, reply_to: ChatMessage, text: str) -> str | None:
        """Return the sent message's ref, if the platform will report its deletion."""
