"""Operations that list memories in the orders in which people browse them, across all the projects of a scope."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import Field

from reticent.access.directory import Directory
from reticent.access.models import Chat, User
from reticent.core.call import Call
from reticent.core.fields import Count, Flag, Id, Role
from reticent.core.operations import operation
from reticent.core.paging import Cursors, Page
from reticent.core.validation import Input
from reticent.db.database import Row, run
from reticent.memories.filters import Listing
from reticent.memories.models import KnownMemoryId, Memory, OneMemory

_NEWEST_FIRST = Cursors("T", "16s")
_THREAD_ORDER = Cursors("T", "T", "16s")


class PageRequest(Input):
    limit: Count = Field(description="The size of a page.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")


class NewestRequest(Listing):
    upcoming: Flag = Field(False, description="Also list what is true only from a later date.")


class ThreadRequest(PageRequest, OneMemory):
    pass


class MemoryIds(Input):
    ids: list[KnownMemoryId] = Field(description="The memories' ids.")


class PermissionsRequest(Input):
    id: KnownMemoryId | None = Field(None, description="The memory to check, if any.")


@dataclass(frozen=True)
class Permissions:
    """The user, role and time zone of a scope. The other fields are about the memory that was asked for."""

    user: str | None
    role: Role
    may_change: bool
    may_forget: bool
    restricted_tags: list[str]
    timezone: str | None


@dataclass(frozen=True)
class Forgotten:
    """A memory that can still be restored. For a document, `memory` is its first chunk."""

    memory: Memory
    at: datetime
    purge_at: datetime | None


@operation(right="read", logged_as="list")
def list_newest(call: Call, listing: NewestRequest) -> Page[Memory]:
    """List memories, newest first."""
    arguments = {
        "projects": listing.projects,
        "filters": listing.active_filters(),
        "upcoming": listing.upcoming,
    }
    page = _newest_first([call], "browse_newest", listing, **arguments)
    return Page(call.record.add_reads([Memory(*row[2:]) for row in page.items]), page.next)


@operation(right="read", logged_as="list")
def list_own(call: Call, request: PageRequest) -> Page[Memory]:
    """List the user's own memories that they may read, newest first."""
    places = call.database.transact(lambda connection: _places(Directory(connection, call.credential), call))
    calls = [replace(call, principal=call.principal.with_fields(**place)) for place in places]
    page = _newest_first([call, *calls], "browse_own", request, projects="*")
    return Page(call.record.add_reads([Memory(*row[2:]) for row in page.items]), page.next)


@operation(right="read", logged_as="list")
def list_forgotten(call: Call, request: PageRequest) -> Page[Forgotten]:
    """List what the user owns or forgot and can restore, most recently forgotten first."""
    page = _newest_first([call], "browse_forgotten", request, projects="*")
    items = [Forgotten(Memory(*columns), at, purge_at) for at, _, purge_at, *columns in page.items]
    call.record.add_reads([item.memory for item in items])
    return Page(items, page.next)


@operation(right="read", logged_as="messages")
def list_thread(call: Call, request: ThreadRequest) -> Page[Memory]:
    """List the session or the document that a memory belongs to, from its start."""
    cursor, limit = request.cursor, request.limit
    said, time, id = _THREAD_ORDER.decode(cursor) if cursor else ("-infinity", "-infinity", bytes(16))
    after = {"said": said, "time": time, "id": UUID(bytes=id)}
    rows = call.rows("browse_thread", projects="*", anchor=request.id, limit=limit + 1, **after)
    items = call.record.add_reads([Memory(*row[3:]) for row in rows[:limit]])
    if len(rows) <= limit:
        return Page(items, None)
    said, time, id = rows[limit - 1][:3]
    return Page(items, _THREAD_ORDER.encode(said, time, UUID(id).bytes))


@operation(right="read", logged_as="get")
def get_many(call: Call, request: MemoryIds) -> dict[str, Memory]:
    """Return those of the memories that the scope may read, by id."""
    rows = call.rows("browse_by_ids", projects="*", ids=list(dict.fromkeys(request.ids)))
    return {memory.id: memory for memory in call.record.add_reads([Memory(*row) for row in rows])}


# It returns no content, and only decides which buttons a page shows.
@operation(right="read", logged_as="get", logged="if_read")
def get_permissions(call: Call, request: PermissionsRequest) -> Permissions:
    return Permissions(*call.rows("browse_permissions", projects="*", id=request.id)[0])


@operation(right="write", writes=False, logged="if_read", logged_as="forget.preview")
def preview_forget(call: Call, request: OneMemory) -> int:
    """Count the other memories that forgetting this one would hide."""
    scope = call.principal.to_sql()
    [[report]] = call.database.transact(
        lambda connection: run(connection, "forget", scope=scope, id=request.id), dry_run=True
    )
    return int(report["total"])


def _places(directory: Directory, call: Call) -> list[dict[str, str]]:
    """Return the chats and areas in which a user reads who may not ask alone. For anyone else, there are none."""
    name = call.principal.scope_value("user")
    user = directory.find(User, name) if name else None
    if user is None or user.contexts is None or "private" in user.contexts:
        return []
    chats = [{"chat": chat.id} for chat in directory.list_all(Chat) if user.id in chat.participants]
    return chats + [{"area": area} for area in user.contexts if area != "group"]


def _newest_first(
    calls: list[Call], query: str, request: PageRequest | Listing, **arguments: Any
) -> Page[Row]:
    """Page through a query whose rows start with a time and an id, in one or more scopes."""
    time, id = _NEWEST_FIRST.decode(request.cursor) if request.cursor else ("infinity", bytes(16))
    arguments |= {"time": time, "id": UUID(bytes=id), "limit": request.limit + 1}
    found = {row[:2]: row for call in calls for row in call.rows(query, **arguments)}
    rows = [found[position] for position in sorted(found, reverse=True)]
    if len(rows) <= request.limit:
        return Page(rows, None)
    time, id = rows[request.limit - 1][:2]
    return Page(rows[: request.limit], _NEWEST_FIRST.encode(time, UUID(id).bytes))
