"""Whole documents, and what imports have brought."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import to_json

from reticent.db.database import Database
from reticent.db.vectors import Unembedded
from reticent.model.documents import BringBack, Document
from reticent.model.drafts import Draft
from reticent.model.scope import Asker
from reticent.model.search import Filters
from reticent.monitoring.stages import stage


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
    database: Database, asker: Asker, chunks: Iterable[Draft], bring_back: BringBack | None, *, replace: bool
) -> Stored:
    """One statement stores them, so a document is never there by half."""
    packed = f"[{','.join(to_json(chunk).decode() for chunk in chunks)}]"
    with stage("store"):
        return Stored(
            *database.rows(
                "write_document",
                scope=asker.described() | {"bring_back": bring_back, "replace": replace},
                chunks=packed,
            )[0]
        )


def awaiting_vectors(database: Database, entries: list[int]) -> list[Unembedded]:
    return [Unembedded(*row) for row in database.rows("texts_awaiting_vectors", entries=entries)]


def listed(database: Database, asker: Asker, view: Filters) -> list[Document]:
    rows = database.rows("documents", scope=asker.described(view.projects), filters=view.narrowing())
    return [Document(*row) for row in rows]


def copies(database: Database, asker: Asker, prefix: str) -> list[Copy]:
    rows = database.rows("document_copies", scope=asker.described(), prefix=prefix)
    return [Copy(name, own, visibility, frozenset(tags), mark) for name, own, visibility, tags, mark in rows]


def own(database: Database, asker: Asker, prefix: str) -> set[str]:
    return {copy.name for copy in copies(database, asker, prefix) if copy.is_own}


def marked_projects(database: Database, asker: Asker, mark: str) -> list[str]:
    return [project for (project,) in database.rows("marked_projects", scope=asker.described(), mark=mark)]


def set_forgotten(database: Database, asker: Asker, name: str, forgetting: bool) -> str:
    """Return the id of its first chunk."""
    return str(
        database.value("set_document_forgotten", scope=asker.described(), name=name, forgetting=forgetting)
    )


def withdraw(database: Database, asker: Asker, name: str) -> str:
    """Forget a document without keeping its file from being ingested again."""
    return str(database.value("withdraw_document", scope=asker.described(), name=name))


def imported(database: Database, asker: Asker, drafts: list[Draft]) -> dict[str, Imported]:
    refs, owners = ([draft.get(name) for draft in drafts] for name in ("ref", "user"))
    rows = database.rows("imported", scope=asker.described(), refs=refs, owners=owners)
    return {ref: Imported(*rest) for ref, *rest in rows}
