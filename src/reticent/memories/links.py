"""Named links from a memory to another, or to a URL."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from reticent.core.call import Call
from reticent.core.fields import Label, MemoryId, Text, Time
from reticent.core.operations import Replay, operation
from reticent.core.principal import Reach
from reticent.core.validation import Input
from reticent.db.database import Row
from reticent.db.queries import row_type
from reticent.errors import NotFound
from reticent.memories.models import Memory, OneMemory

if TYPE_CHECKING:
    from reticent.memories.writer import MemoryWriter

_URL_CHARACTERS = 4_000


@row_type
@dataclass(frozen=True)
class Link:
    """A named link to a memory or a URL. `read_at` is when the URL was read."""

    source: str
    name: str
    target: str | None
    url: str | None
    read_at: datetime | None
    created_at: datetime


def _check_url(url: str) -> str:
    if len(url) > _URL_CHARACTERS or urlsplit(url).scheme not in ("http", "https") or not url.isprintable():
        raise ValueError(
            f"must start with http:// or https://, and have at most {_URL_CHARACTERS:,} characters"
        )
    return url


class LinkFields(Input):
    name: Label = Field(description="depends_on, cites, contradicts, or your own.")
    to: MemoryId | None = Field(None, description="The id of the memory that it points to.")
    url: Annotated[Text, AfterValidator(_check_url)] | None = Field(
        None, description="The URL that it points to."
    )
    read_at: Time | None = Field(None, description="When the URL was read.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.to is None) == (self.url is None):
            raise ValueError("must name either a memory, with `to`, or a `url`")
        if self.read_at is not None and self.url is None:
            raise ValueError("can have read_at only together with a url")
        return self


class LinkRequest(LinkFields, OneMemory):
    pass


class LinksRequest(Reach, OneMemory):
    pass


class DependentsRequest(Reach, OneMemory):
    name: Label = Field("depends_on", description="Follow links of this name.")


@operation(
    "POST /memories/{id}/links",
    right="write",
    status=201,
    clears_cache=False,
    replay=Replay(lambda call, request, saved: _find_link(call, request)),
)
def link(call: Call, request: LinkRequest, writer: "MemoryWriter") -> Link:
    return Link(*_set_link(call, request, writer, linking=True)[0])


@operation("DELETE /memories/{id}/links", right="write")
def unlink(call: Call, request: LinkRequest, writer: "MemoryWriter") -> None:
    _set_link(call, request, writer, linking=False)


@operation("GET /memories/{id}/links", right="read", logged_as="links")
def list_links(call: Call, request: LinksRequest) -> list[Link]:
    call.record.memory_ids, call.record.returns_memories = [request.id], True
    return [Link(*row) for row in call.rows("links", projects=request.projects, id=request.id)]


@operation("GET /memories/{id}/dependents", right="read", logged_as="dependents")
def list_dependents(call: Call, request: DependentsRequest) -> list[Memory]:
    rows = call.rows("dependents", projects=request.projects, id=request.id, name=request.name)
    return call.record.add_reads([Memory(*row) for row in rows])


def _set_link(call: Call, request: LinkRequest, writer: "MemoryWriter", *, linking: bool) -> list[Row]:
    call.record.memory_ids = [request.id]
    return call.rows("set_link", linking=linking, **dict(request) | writer.redact(call, {"url": request.url}))


def _find_link(call: Call, request: LinkRequest) -> Link:
    for row in call.rows("link_for_replay", **dict(request)):
        return Link(*row)
    raise NotFound("The link was removed after it was created.")
