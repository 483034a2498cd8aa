"""Events, and the requests that list or follow them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from reticent.core import limits
from reticent.core.fields import Count, Kind, QueryText, Time
from reticent.core.paging import Page
from reticent.core.principal import Reach


@dataclass(frozen=True)
class Event:
    """One change, and who made it. A text is None where the room may not read it now, or it is forgotten.

    `successor` is the memory that superseded this one. An event from `follow` has a `cursor` to resume from.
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


Cursor = Annotated[str, Field(min_length=1, max_length=20_000)]


class FollowRequest(Reach):
    since: Time | None = Field(None, description="Start at this time. By default, now.")
    query: QueryText | None = Field(None, description="Only changes on this subject.")
    kinds: list[Kind] | None = Field(None, description="Keep these kinds: note, message, chunk or summary.")
    cursor: Cursor | None = Field(None, description="Continue after an earlier page or event.")


class ChangesRequest(FollowRequest):
    since: Time = Field(description="Only changes at this time or later.")
    until: Time | None = Field(None, description="Only changes before this time.")
    limit: Count = Field(limits.RESULTS, description="The size of a page.")

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.until is not None and self.until < self.since:
            raise ValueError("has an `until` before its `since`. Swap them")
        return self


class Timeline(Reach):
    until: Time | None = Field(None, description="Only changes before this time.")
    cursor: Cursor | None = Field(None, description="Continue after an earlier page.")
    known_digest: str | None = Field(None, description="The digest of the page that the caller already has.")


class TimelinePage(NamedTuple):
    # None if the page still has the request's `known_digest`.
    events: Page[Event] | None
    digest: str
