"""Whole documents, and what imports have brought."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic_core import to_json

from reticent.db.database import Database
from reticent.db.vectors import Unembedded
from reticent.model.documents import Document
from reticent.model.drafts import Draft
from reticent.model.scope import Asker
from reticent.model.search import Filters
from reticent.monitoring.stages import stage

_AT_ONCE = 256


class Stored(NamedTuple):
    entries: list[int]
    first_id: str
    is_new: bool


class Imported(NamedTuple):
    session: str
    edited_at: str | None


def write(database: Database, asker: Asker, chunks: Iterable[Draft]) -> Stored:
    """One statement stores them, so a document is never there by half."""
    packed = f"[{','.join(to_json(chunk).decode() for chunk in chunks)}]"
    with stage("store"):
        return Stored(*database.rows("write_document", scope=asker.described(), chunks=packed)[0])


def awaiting_vectors(database: Database, entries: list[int]) -> Iterator[list[Unembedded]]:
    for start in range(0, len(entries), _AT_ONCE):
        rows = database.rows("texts_awaiting_vectors", entries=entries[start : start + _AT_ONCE])
        yield [Unembedded(*row) for row in rows]


def listed(database: Database, asker: Asker, view: Filters) -> list[Document]:
    rows = database.rows("documents", scope=asker.described(view.projects), filters=view.narrowing())
    return [Document(*row) for row in rows]


def own(database: Database, asker: Asker, prefix: str) -> set[str]:
    return {name for (name,) in database.rows("own_documents", scope=asker.described(), prefix=prefix)}


def set_forgotten(database: Database, asker: Asker, name: str, forgetting: bool) -> str:
    """Return the id of its first chunk."""
    return str(
        database.value("set_document_forgotten", scope=asker.described(), name=name, forgetting=forgetting)
    )


def imported(database: Database, asker: Asker, drafts: list[Draft]) -> dict[str, Imported]:
    refs, owners = ([draft.get(name) for draft in drafts] for name in ("ref", "user"))
    rows = database.rows("imported", scope=asker.described(), refs=refs, owners=owners)
    return {ref: Imported(*rest) for ref, *rest in rows}
