"""Previews for the dashboard: who could read a memory, and what a change to the directory would open or close."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import Field

from reticent.access import models
from reticent.access.directory import Directory
from reticent.access.models import Agent, Chat, Group, Project, Tag, User, members_of
from reticent.access.new_users import new_user_warnings
from reticent.access.removal import RemovedRecord, put_back
from reticent.core.call import Call
from reticent.core.fields import Audience, Flag, Id, Role, Tags, Visibility
from reticent.core.operations import operation
from reticent.core.validation import Input, without_nulls
from reticent.db.database import Connection, Row, run
from reticent.documents.reverting import OneChunk
from reticent.imports.operations import NarrowImportRequest, OneImport
from reticent.memories.models import KnownMemoryId

_MAX_CHECKED_USERS = 200
_MAX_OFFERED_TAGS = 40
_KINDS: dict[str, Any] = {"users": User, "projects": Project, "groups": Group, "chats": Chat, "tags": Tag}

_bulk_preview = partial(
    operation,
    right="write",
    also_needs=("read",),
    lane="bulk",
    writes=False,
    logged="if_read",
    logged_as="audience.preview",
)


class DraftAudience(Input):
    id: KnownMemoryId | None = Field(
        None, description="The memory to revise. Without it, a new one is meant."
    )
    visibility: Visibility | None = Field(None, description="Its visibility, if that is to be set.")
    audience: Audience | None = Field(None, description="Its audience, if that is to be set.")
    tags: Tags = Field([], description="All of its tags.")


class DirectoryChange(Input):
    kind: Literal["users", "projects", "groups", "chats", "tags"] = Field(description="The kind of record.")
    id: Id = Field(description="The record's id.")
    changes: dict[str, Any] = Field({}, description="The fields to set, as for `put`.")
    joining: Id | None = Field(None, description="A member to add.")
    leaving: Id | None = Field(None, description="A member to remove.")
    history: Flag = Field(False, description="Share the chat's history with whoever is joining.")


class RetentionChange(Input):
    kind: Literal["agents", "projects"] = Field(description="The kind of record.")
    id: Id = Field(description="The record's id.")
    changes: dict[str, Any] = Field(description="The fields to set, as for `put`.")


class TagNames(Input):
    tags: Tags = Field(description="The tags to count.")


@dataclass(frozen=True)
class Readers:
    """`named` has the readers whom the credential may know of, and `unnamed` counts the others by role.

    A client is told no roles and no counts. `unchecked` counts further users who might be readers.
    """

    visibility: Visibility
    project: str | None
    restricted_tags: list[str]
    named: dict[str, Role | None]
    unnamed: dict[Role, int]
    unchecked: int


@dataclass(frozen=True)
class Effect:
    """`changes` has how many more memories each user could read, or with a minus sign how many fewer."""

    changes: dict[str, int]
    unchecked: int
    warnings: list[str]


@operation(right="write", also_needs=("read",), writes=False, logged="if_read", logged_as="audience.preview")
def preview_readers(call: Call, request: DraftAudience) -> Readers:
    """Return who could read a memory that the scope stored or revised so. Nothing is stored."""
    scope = call.principal.to_sql("*" if request.id else None)
    draft = without_nulls({name: value for name, value in request if name != "id"})

    def preview(connection: Connection) -> Readers:
        [row] = run(
            connection, "draft_readers", scope=scope, id=request.id, draft=draft, most=_MAX_CHECKED_USERS
        )
        return _name_readers(call, connection, row, request.audience)

    return call.database.transact(preview, dry_run=True)


@_bulk_preview()
def preview_narrowing(call: Call, request: NarrowImportRequest) -> tuple[int, Readers]:
    """Return how many memories `narrow_import` would change, and who could then read any of the import."""
    arguments = {**dict(request), "tags": request.tags or [], "scope": call.principal.to_sql()}

    def preview(connection: Connection) -> tuple[int, Readers]:
        [(count, ids)] = run(connection, "try_narrowing", **arguments)
        return count, _readers_of_any(call, connection, ids, request.audience)

    return call.database.transact(preview, dry_run=True)


@_bulk_preview()
def preview_undo_narrowing(call: Call, request: OneImport) -> tuple[int, int, Readers]:
    """Return how many memories `undo_narrowing` would widen, how many it would not, and who could then read them."""

    def preview(connection: Connection) -> tuple[int, int, Readers]:
        [(ids, left_narrow)] = run(connection, "undo_narrowing", scope=call.principal.to_sql(), id=request.id)
        return len(ids), left_narrow, _readers_of_any(call, connection, ids)

    return call.database.transact(preview, dry_run=True)


@_bulk_preview()
def preview_revert_document(call: Call, request: OneChunk) -> Readers:
    """Return who could read the version that `revert_document` would bring back."""

    def preview(connection: Connection) -> Readers:
        [[ids]] = run(connection, "revert_document", scope=call.principal.to_sql(), id=request.id)
        return _readers_of_any(call, connection, ids)

    return call.database.transact(preview, dry_run=True)


@operation(right="admin", scoped=False, writes=False, logged_as="directory.preview")
def preview_change(call: Call, request: DirectoryChange) -> Effect:
    """Return whose reach a change to a record would alter. Nothing is changed."""
    kind = _KINDS[request.kind]
    fields = models.changes(kind, models.FIELDS[kind].of(request.changes))

    def preview(connection: Connection) -> Effect:
        directory = Directory(connection, call.credential)
        # Changing a tag takes this lock, which must come before any row's.
        run(connection, "lock_tenant", tenant=call.tenant, alone=kind is Tag)
        people = _affected_users(directory, kind, request)
        warnings = new_user_warnings(directory, kind, without_nulls({"user": request.joining}))
        arguments = {"tenant": call.tenant, "people": people[:_MAX_CHECKED_USERS]}
        before = Counter({row[0]: row[1] for row in run(connection, "readable_counts", **arguments)})
        if request.history and request.joining:
            directory.add_participant(request.id, request.joining, history=True)
        elif request.joining:
            directory.add_member(kind, request.id, request.joining)
        elif request.leaving:
            directory.remove_member(kind, request.id, request.leaving)
        else:
            directory.put(kind, request.id, fields)
        after = Counter({row[0]: row[1] for row in run(connection, "readable_counts", **arguments)})
        changes = {user: change for user in people if (change := after[user] - before[user])}
        return Effect(changes, len(people[_MAX_CHECKED_USERS:]), warnings)

    return call.database.transact(preview, dry_run=True)


@operation(right="admin", scoped=False, writes=False, logged_as="directory.preview")
def preview_restore_record(call: Call, request: RemovedRecord) -> int:
    """Return how many memories a removed user could read if they were put back."""

    def preview(connection: Connection) -> int:
        put_back(call, connection, request)
        return sum(
            int(row[1]) for row in run(connection, "readable_counts", tenant=call.tenant, people=[request.id])
        )

    return call.database.transact(preview, dry_run=True)


@operation(right="admin", scoped=False, writes=False, logged_as="directory.preview")
def preview_retention(call: Call, request: RetentionChange) -> dict[str, int]:
    """Return how many memories of each kind the new retention would expire at once."""
    kind: Any = Agent if request.kind == "agents" else Project
    fields = models.changes(kind, models.FIELDS[kind].of(request.changes))
    return call.database.transact(
        lambda connection: Directory(connection, call.credential).try_retention(kind, request.id, fields),
        dry_run=True,
    )


@operation(right="read", logged="if_read", logged_as="tags.list")
def offer_tags(call: Call) -> dict[str, bool]:
    """Return tags that the scope knows of, and whether each is restricted."""
    credential = call.credential
    sees_all = "project" not in credential.bound and (
        "admin" in credential.rights or "user" not in credential.bound
    )
    rows = call.rows("tags_on_offer", projects="*", with_declared=sees_all, most=_MAX_OFFERED_TAGS)
    return {row[0]: row[1] for row in rows}


@operation(right="admin", scoped=False, writes=False, logged_as="tags.list")
def count_tag_uses(call: Call, request: TagNames) -> Counter[str]:
    """Count the memories that carry each tag. Private ones are left out, since no restriction closes them."""
    call.credential.require_whole_tenant()
    rows = call.database.rows("count_tag_uses", tenant=call.tenant, tags=request.tags)
    return Counter({row[0]: row[1] for row in rows})


def _readers_of_any(
    call: Call, connection: Connection, ids: list[str], audience: Audience | None = None
) -> Readers:
    [row] = run(connection, "readers_of_any", scope=call.principal.to_sql(), ids=ids, most=_MAX_CHECKED_USERS)
    return _name_readers(call, connection, row, audience)


def _name_readers(call: Call, connection: Connection, row: Row, audience: Audience | None) -> Readers:
    visibility, project, tags, readers, unchecked, role = row
    directory = Directory(connection, call.credential)
    known = {user.id for user in directory.list_all(User)} | set((audience or {}).get("users", ()))
    is_told_all = role != "client" or "user" not in call.credential.bound or "admin" in call.credential.rights
    kinds: list[Any] = [Chat, Project, Group] if is_told_all else [Chat] if visibility == "chat" else []
    known.update(user for kind in kinds for record in directory.list_all(kind) for user in members_of(record))
    named = {id: readers[id] if is_told_all else None for id in sorted(readers.keys() & known)}
    if not is_told_all:
        return Readers(visibility, project, tags, named, {}, 0)
    unnamed = Counter(readers[id] for id in readers.keys() - known)
    return Readers(visibility, project, tags, named, dict(unnamed), unchecked)


def _affected_users(directory: Directory, kind: Any, request: DirectoryChange) -> list[str]:
    if kind is Tag:
        return [user.id for user in sorted(directory.list_all(User), key=lambda user: user.role == "client")]
    record = directory.get(kind, request.id)
    if person := request.joining or request.leaving:
        return [directory.user_named(person)]
    return [record.id] if kind is User else members_of(record)
