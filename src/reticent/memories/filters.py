"""The filters that narrow a listing or a search."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pydantic import Field

from reticent.core.fields import Count, Flag, Id, Kind, Label, Layer, Metadata, Status, Time, Timestamp
from reticent.core.principal import Reach


class View(Reach):
    as_of: Time | None = Field(None, description="What was true at this time.")
    known_at: Time | None = Field(None, description="What was believed at this time.")

    def active_filters(self) -> dict[str, Any]:
        """Return the filters that are set. `projects` and `chats` are not among them, since they widen the scope."""
        return {name: value for name in _NARROWING if (value := getattr(self, name, None)) is not None}


class Filters(View):
    types: list[Label] | None = Field(None, description="Keep these types.")
    kinds: list[Kind] | None = Field(None, description="Keep these kinds: note, message, chunk or summary.")
    layers: list[Layer] | None = Field(
        None, description="Keep these layers: session, personal, project or ecosystem."
    )
    sources: list[Label] | None = Field(None, description="Keep these sources.")
    session: Id | None = Field(None, description="Keep this session.")
    tags: list[Label] | None = Field(None, description="Require all of these tags.")
    where: Metadata | None = Field(
        None, description='A condition on metadata, such as {"floor": {"$gte": 2}}.'
    )
    since: Time | None = Field(None, description="Keep what began at this time or later.")
    until: Time | None = Field(None, description="Keep what began before this time.")
    statuses: list[Status] | None = Field(None, description="Keep decisions with these statuses.")
    document: Label | None = Field(None, description="Keep this document's chunks.")
    pinned: Flag | None = Field(None, description="Keep only what is pinned, or only what is not.")


_NARROWING = [name for name in Filters.model_fields if name not in Reach.model_fields]


class Listing(Filters):
    limit: Count = Field(50, description="The size of a page.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")


class FilterArguments(TypedDict, total=False):
    types: Sequence[str] | None
    kinds: Sequence[Kind] | None
    layers: Sequence[Layer] | None
    sources: Sequence[str] | None
    session: str | None
    tags: Sequence[str] | None
    where: Mapping[str, Any] | None
    since: Timestamp | None
    until: Timestamp | None
    as_of: Timestamp | None
    known_at: Timestamp | None
    statuses: Sequence[Status] | None
    document: str | None
    pinned: bool | None
    projects: Sequence[str] | Literal["*"] | None
    chats: Sequence[str] | Literal["*"] | None
