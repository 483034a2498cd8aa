"""Routes for users, agents, projects, chats and tags. PUT creates, or changes only the fields given."""

from typing import Any

from reticent.access import models as records
from reticent.core.fields import Id, MemoryId
from reticent.core.validation import Input
from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import Batch, DryRun, Items, PathId

router = guarded_router("directory")


def _add_record_routes(record: type, fields: type[Input]) -> None:
    noun = record.__name__.lower()
    plural = f"{noun}s"

    def list_all(store: Store) -> Any:
        return Items(getattr(store, plural).list())

    def get(store: Store, id: PathId) -> Any:
        return getattr(store, plural).get(id)

    def put(store: Store, id: PathId, body: fields | None = None) -> Any:  # type: ignore[valid-type]
        return getattr(store, plural).put(id, **(Input.given(body) if body else {}))

    router.get(f"/{plural}", name=f"list_{plural}", response_model=Items[record])(list_all)  # type: ignore[valid-type]
    router.get(f"/{plural}/{{id}}", name=f"get_{noun}", response_model=record)(get)
    router.put(f"/{plural}/{{id}}", name=f"put_{noun}", response_model=record)(put)


for _record, _fields in records.FIELDS.items():
    _add_record_routes(_record, _fields)


class MergeRequest(DryRun):
    into: Id


class MoveRequest(DryRun):
    to: Id
    memories: Batch[MemoryId] | None = None


@router.put("/users/{id}/aliases/{alias}")
def add_alias(store: Store, id: PathId, alias: PathId) -> records.User:
    return store.users.add_alias(id, alias)


@router.delete("/users/{id}/aliases/{alias}")
def remove_alias(store: Store, id: PathId, alias: PathId) -> records.User:
    return store.users.remove_alias(id, alias)


@router.put("/users/{id}/clearances/{tag}")
def add_clearance(store: Store, id: PathId, tag: PathId) -> records.User:
    return store.users.add_clearance(id, tag)


@router.delete("/users/{id}/clearances/{tag}")
def remove_clearance(store: Store, id: PathId, tag: PathId) -> records.User:
    return store.users.remove_clearance(id, tag)


@router.post("/users/{id}/merge")
def merge_user(store: Store, id: PathId, body: MergeRequest) -> records.Move:
    """Make two users one. With `dry_run`, only say who would gain access."""
    return store.users.merge(id, **body.given())


@router.post("/projects/{id}/move")
def move_memories(store: Store, id: PathId, body: MoveRequest) -> records.Move:
    """Move memories to another project. With `dry_run`, only say who would gain access."""
    return store.projects.move(id, **body.given())


@router.put("/projects/{id}/members/{user}")
def add_member(store: Store, id: PathId, user: PathId) -> records.Project:
    return store.projects.add(id, user)


@router.delete("/projects/{id}/members/{user}")
def remove_member(store: Store, id: PathId, user: PathId) -> records.Project:
    return store.projects.remove(id, user)


@router.put("/chats/{id}/participants/{user}")
def add_participant(store: Store, id: PathId, user: PathId) -> records.Chat:
    return store.chats.add(id, user)


@router.delete("/chats/{id}/participants/{user}")
def remove_participant(store: Store, id: PathId, user: PathId) -> records.Chat:
    return store.chats.remove(id, user)
