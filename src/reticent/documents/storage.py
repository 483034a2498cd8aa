"""Whole documents, and what imports have brought."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import to_json

from reticent.core.principal import Principal
from reticent.core.stages import stage
from reticent.db.database import Database
from reticent.documents.models import BringBack, Document
from reticent.embeddings.queue import Unembedded
from reticent.memories.drafts import Draft
from reticent.memories.filters import Filters


class Stored(NamedTuple):
    entries: list[int]
    first_id: str | None
    is_new: bool


class Copy(NamedTuple):
    """A document's present version. `lacking` are the tenant's restricted tags that it does not have."""

    name: str
    is_own: bool
    visibility: str
    lacking: frozenset[str]
    mark: str | None


class Imported(NamedTuple):
    session: str
    edited_at: str | None


def write(
    database: Database,
    principal: Principal,
    chunks: Iterable[Draft],
    bring_back: BringBack | None,
    *,
    replace: bool,
) -> Stored:
    """One statement stores them, so a document is never there by half."""
    packed = f"[{','.join(to_json(chunk).decode() for chunk in chunks)}]"
    with stage("store"):
        return Stored(
            *database.rows(
                "write_document",
                scope=principal.described() | {"bring_back": bring_back, "replace": replace},
                chunks=packed,
            )[0]
        )


def awaiting_vectors(database: Database, entries: list[int]) -> list[Unembedded]:
    return [Unembedded(*row) for row in database.rows("texts_awaiting_vectors", entries=entries)]


def listed(database: Database, principal: Principal, view: Filters) -> list[Document]:
    rows = database.rows("documents", scope=principal.described(view.projects), filters=view.narrowing())
    return [Document(*row) for row in rows]


def copies(database: Database, principal: Principal, prefix: str) -> list[Copy]:
    rows = database.rows("document_copies", scope=principal.described(), prefix=prefix)
    return [Copy(name, own, visibility, frozenset(tags), mark) for name, own, visibility, tags, mark in rows]


def own(database: Database, principal: Principal, prefix: str) -> set[str]:
    return {copy.name for copy in copies(database, principal, prefix) if copy.is_own}


def marked_projects(database: Database, principal: Principal, mark: str) -> list[str]:
    return [
        project for (project,) in database.rows("marked_projects", scope=principal.described(), mark=mark)
    ]


def withdraw(database: Database, principal: Principal, name: str) -> str:
    """Forget a document without keeping its file from being ingested again."""
    return str(database.value("withdraw_document", scope=principal.described(), name=name))


def imported(database: Database, principal: Principal, drafts: list[Draft]) -> dict[str, Imported]:
    refs, owners = ([draft.get(name) for draft in drafts] for name in ("ref", "user"))
    rows = database.rows("imported", scope=principal.described(), refs=refs, owners=owners)
    return {ref: Imported(*rest) for ref, *rest in rows}
