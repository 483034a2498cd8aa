"""Operations that read memories by id, by session and by page."""

from collections.abc import Iterator
from uuid import UUID

from pydantic import Field

from reticent.core.call import Call
from reticent.core.fields import Count, Id
from reticent.core.operations import operation
from reticent.core.paging import Cursors, Page
from reticent.core.principal import Principal, Reach
from reticent.core.validation import Input
from reticent.db.database import Database
from reticent.memories.drafts import DEFAULT_SESSION
from reticent.memories.filters import Listing, View
from reticent.memories.models import Memory, OneMemory

_CURSORS = Cursors("T", "T", "16s")


class GetRequest(View, OneMemory):
    pass


class HistoryRequest(Reach, OneMemory):
    pass


class MessagesRequest(Input):
    session: Id | None = Field(None, description="The session's name.")
    limit: Count = Field(50, description="The most messages to return.")


@operation("GET /memories/{id}", right="read", logged_as="get")
def get_memory(call: Call, request: GetRequest) -> Memory:
    [row] = call.rows("get", projects=request.projects, filters=request.active_filters(), id=request.id)
    return call.record.add_reads([Memory(*row)])[0]


@operation("GET /memories/{id}/history", right="read")
def history(call: Call, request: HistoryRequest) -> list[Memory]:
    return call.record.add_reads(
        [Memory(*row) for row in call.rows("history", projects=request.projects, id=request.id)]
    )


@operation("GET /messages", right="read", logged_as="messages")
def list_messages(call: Call, request: MessagesRequest) -> list[Memory]:
    session = request.session or DEFAULT_SESSION
    return call.record.add_reads(latest_messages(call.database, call.principal, session, request.limit))


@operation("GET /memories", right="read", logged_as="list")
def list_memories(call: Call, listing: Listing) -> Page[Memory]:
    page = read_page(call.database, call.principal, listing)
    call.record.add_reads(page.items)
    return page


def latest_messages(database: Database, principal: Principal, session: str, limit: int) -> list[Memory]:
    return [
        Memory(*row)
        for row in database.rows("messages", scope=principal.to_sql(), session=session, limit=limit)
    ]


def read_page(database: Database, principal: Principal, listing: Listing) -> Page[Memory]:
    # A cursor holds the last item's arrival time and id, and the time at which the listing began.
    after, began, id = (
        ("-infinity", None, bytes(16)) if listing.cursor is None else _CURSORS.decode(listing.cursor)
    )
    rows = database.rows(
        "page",
        scope=principal.to_sql(listing.projects),
        filters=listing.active_filters(),
        limit=listing.limit + 1,
        after_time=after,
        after_id=UUID(bytes=id),
        began=began,
    )
    items = [Memory(*row[3:]) for row in rows[: listing.limit]]
    if len(rows) <= listing.limit:
        return Page(items, None)
    arrived, began, last_id = rows[listing.limit - 1][:3]
    return Page(items, _CURSORS.encode(arrived, began, UUID(last_id).bytes))


def read_all(database: Database, principal: Principal, listing: Listing) -> Iterator[Memory]:
    while True:
        page = read_page(database, principal, listing)
        yield from page.items
        if page.next is None:
            return
        listing = listing.model_copy(update={"cursor": page.next})
