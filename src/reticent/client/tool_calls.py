"""What a language model may do through tools. It is less than its credential may."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from reticent.client.scope import Scope
from reticent.client.scope.base import checked_memory_id
from reticent.client.store import Reticent
from reticent.db import memories
from reticent.db.directory import Directory
from reticent.model.credentials import Credential
from reticent.model.directory import Tag
from reticent.model.errors import Forbidden
from reticent.model.fields import Right
from reticent.model.memory import ForgetReport, Memory
from reticent.model.search import Filters
from reticent.model.tags import tag_key, tag_keys


def rights_of(store: Reticent) -> frozenset[Right]:
    return frozenset(store._caller.credential.rights)


def reading_only(store: Reticent) -> Reticent:
    credential = store._caller.credential
    credential.require("read")
    return Reticent._on(
        replace(store._caller, credential=replace(credential, rights=("read",))), is_view=True
    )


@contextmanager
def checking(scope: Scope, operation: str, *rights: Right) -> Iterator[None]:
    """For a face's own checks before a call, which needs all of the rights. Only a refusal is logged."""
    with scope._doing(operation, rights[0], quietly=True):
        for right in rights:
            scope._asker.credential.require(right)
        yield


def forget_in_scope(scope: Scope, id: str) -> ForgetReport:
    """Forget as a model may: nothing in another project."""
    with checking(scope, "forget", "write"):
        _latest(scope, id)
    return scope.forget(id)


def revise_in_scope(scope: Scope, id: str, **changes: Any) -> Memory:
    """Revise as a model may: nothing in another project, and no tag off that keeps readers out."""
    with checking(scope, "revise", "write", "read"):
        latest = _latest(scope, id)
        if changes.get("tags") is not None:
            if lost := _narrowing_tags(scope, tag_keys(latest.tags) - tag_keys(changes["tags"])):
                raise Forbidden(
                    f"The tag {lost[0]!r} is restricted, and a tool cannot remove it. Keep it in `tags`."
                )
            # Someone may add such a tag meanwhile.
            changes.setdefault("expected_version", latest.version)
    # A change for another time, sent twice, would otherwise be stored as its own correction.
    if {"valid_from"} < changes.keys() - {"expected_version"} and all(
        getattr(latest, name.removeprefix("expected_"), None) == value for name, value in changes.items()
    ):
        with scope._doing("revise", "write") as access:
            return access.read([latest])[0]
    return scope.revise(id, **changes)


def _latest(scope: Scope, id: str) -> Memory:
    return memories.history(scope._runtime.database, scope._asker, checked_memory_id(id), Filters())[-1]


def _narrowing_tags(scope: Scope, among: set[str]) -> list[str]:
    # A bound credential sees no declared tags, so they are read as the tenant.
    whole = Credential(scope._asker.tenant)
    tags = scope._runtime.database.transact(lambda connection: Directory(connection, whole).listed(Tag))
    return [tag.id for tag in tags if tag_key(tag.id) in among and (tag.restricted or tag.areas is not None)]
