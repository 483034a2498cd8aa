"""What a language model may do through tools. It is less than its credential may."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from reticent.access.directory import Directory
from reticent.access.models import Tag
from reticent.core.credentials import Credential
from reticent.core.fields import Right
from reticent.core.tags import tag_key, tag_keys
from reticent.errors import Forbidden
from reticent.memories.models import ForgetReport, Memory, checked_memory_id
from reticent.scope import Scope
from reticent.store import Reticent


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
            scope._principal.credential.require(right)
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
    return Memory(
        *scope._runtime.database.rows(
            "history", scope=scope._principal.described(), id=checked_memory_id(id)
        )[-1]
    )


def _narrowing_tags(scope: Scope, among: set[str]) -> list[str]:
    # A bound credential sees no declared tags, so they are read as the tenant.
    whole = Credential(scope._principal.tenant)
    tags = scope._runtime.database.transact(lambda connection: Directory(connection, whole).listed(Tag))
    return [tag.id for tag in tags if tag_key(tag.id) in among and (tag.restricted or tag.areas is not None)]
