"""What changed, what is linked, and where a project forks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from reticent.model.checking import Input
from reticent.model.drafts import MemoryId
from reticent.model.fields import Count, Id, Kind, Label, QueryText, Text, Time
from reticent.model.memory import Memory
from reticent.model.search import Projects

_URL_CHARACTERS = 4_000


@dataclass(frozen=True)
class Event:
    """One change, and who made it. A text is None where the room may not read it now, or it is forgotten.

    `successor` is the memory that superseded this one. An event from `follow` has a `cursor` to go on from.
    """

    at: datetime
    change: Literal["created", "modified", "reverted", "superseded", "forgotten", "restored"]
    memory_id: str
    kind: Kind
    user: str | None
    agent: str | None
    before: str | None
    after: str | None
    successor: str | None
    cursor: str | None = None


class Events(list[Event]):
    """Events, oldest first. If a `limit` left some out, `next` is the cursor for them."""

    def __init__(self, events: Iterable[Event] = (), next: str | None = None) -> None:  # noqa: A002
        super().__init__(events)
        self.next = next


class Following(Input):
    since: Time | None = None
    query: QueryText | None = None
    kinds: list[Kind] | None = None
    projects: Projects | None = None
    cursor: Annotated[str, Field(min_length=1, max_length=20_000)] | None = None


class Changes(Following):
    since: Time
    until: Time | None = None
    limit: Count | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.until is not None and self.until < self.since:
            raise ValueError("has an `until` before its `since`. Swap them")
        return self


@dataclass(frozen=True)
class Link:
    """From one memory to another, or to a URL as it was at `read_at`."""

    source: str
    name: str
    target: str | None
    url: str | None
    read_at: datetime | None
    created_at: datetime


def _url(url: str) -> str:
    if len(url) > _URL_CHARACTERS or urlsplit(url).scheme not in ("http", "https") or not url.isprintable():
        raise ValueError(
            f"must start with http:// or https://, and have at most {_URL_CHARACTERS:,} characters"
        )
    return url


class LinkFields(Input):
    name: Label
    to: MemoryId | None = None
    url: Annotated[Text, AfterValidator(_url)] | None = None
    read_at: Time | None = None

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if (self.to is None) == (self.url is None):
            raise ValueError("must name either a memory, with `to`, or a `url`")
        if self.read_at is not None and self.url is None:
            raise ValueError("has read_at, which goes with a url")
        return self


@dataclass(frozen=True)
class Branch:
    name: str
    project: str
    user: str | None
    forked_at: datetime


@dataclass(frozen=True)
class Difference:
    """What a branch did to one memory: how it was at the fork, how the branch has it, and how the project has it.

    It is a `conflict` if the project has changed it too.
    """

    id: str
    change: Literal["added", "modified", "forgotten"]
    conflict: bool
    base: Memory | None
    branch: Memory | None
    main: Memory | None


@dataclass(frozen=True)
class Merge:
    """If it is not `merged`, nothing was changed, and `conflicts` wait for a choice."""

    merged: bool
    differences: list[Difference]
    conflicts: list[Difference]


Choices = dict[MemoryId, Literal["branch", "main"]]
ReviewStatus = Literal["open", "approved", "rejected"]


@dataclass(frozen=True)
class Review:
    """Something that consolidation did or noticed. The first memory is the one that a merge kept."""

    id: str
    kind: Literal["merge", "lookalike", "contradiction", "pattern"]
    status: ReviewStatus
    created_at: datetime
    # What a language model makes of a contradiction, if extraction is on.
    opinion: Literal["contradictory", "compatible"] | None
    memories: list[Memory]


class Reviews(Input):
    status: ReviewStatus = "open"
    limit: Count = 50
    cursor: Id | None = None


class Approval(Input):
    keep: MemoryId | None = None
    text: Text | None = None
