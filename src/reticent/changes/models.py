"""What changed, what is linked, and where a project forks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reticent.core import limits
from reticent.core.fields import Count, Kind, QueryText, Time
from reticent.core.validation import Input
from reticent.memories.filters import Projects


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
    limit: Count = limits.RESULTS

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.until is not None and self.until < self.since:
            raise ValueError("has an `until` before its `since`. Swap them")
        return self
