"""Whole imports: matching a file with what is stored, and narrowing or forgetting all of it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from psycopg.types.json import Jsonb

from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.imports.models import ImportFormat, Narrowing
from reticent.memories.drafts import Draft

# The copy was narrowed; could not be; was already narrower than asked; or is another import's, with more readers.
Outcome = Literal["narrowed", "refused", "narrower", "elsewhere"]


class StoredCopy(NamedTuple):
    """A memory that holds an imported record. `had_text` says that one of its versions has the record's text."""

    id: str
    outcome: Outcome | None
    session: str
    visibility: str
    tags: list[str]
    is_forgotten: bool
    is_equal: bool
    had_text: bool
    updated_at: str | None
    revised_at: datetime | None


class StoredChat(NamedTuple):
    speakers: set[str | None]
    remaining: int


class Changed(NamedTuple):
    """A replayed request has the number, but no ids."""

    number: int
    ids: list[str]


def match(
    database: Database, principal: Principal, drafts: list[Draft], *, narrowing: bool
) -> list[list[StoredCopy]]:
    """Return each draft's stored copies. With `narrowing`, those with a wider audience get the draft's."""
    copies: list[list[StoredCopy]] = [[] for _ in drafts]
    rows = database.rows("match_import", scope=principal.described(), drafts=Jsonb(drafts), storing=narrowing)
    for place, id, *columns in rows:
        copies[place].append(StoredCopy(str(id), *columns))
    return copies


def revise(
    database: Database,
    principal: Principal,
    id: str,
    changes: Draft,
    expiry: datetime | None,
    outdated: list[str],
) -> int:
    """Return the entry of the memory's latest version."""
    given = {"id": id, "changes": Jsonb(changes), "expiry": expiry, "outdated": outdated}
    return int(database.value("revise_imported", scope=principal.described(), **given))


def stored_chat(database: Database, principal: Principal, id: str, name: str) -> StoredChat:
    """Describe the chat with this name, from the message with this id on."""
    speakers, remaining = database.rows("imported_chat", scope=principal.described(), id=id, name=name)[0]
    return StoredChat(set(speakers), remaining)


def add(
    database: Database, principal: Principal, id: str, form: ImportFormat, memory_ids: Iterable[str]
) -> None:
    if ids := list(memory_ids):
        database.rows("add_to_import", scope=principal.described(), id=id, format=form, ids=ids)


def narrow(database: Database, principal: Principal, id: str, narrowing: Narrowing) -> Changed:
    given = {"id": id, "visibility": narrowing.visibility, "tags": narrowing.tags or []}
    return Changed(*database.rows("narrow_import", scope=principal.described(), **given)[0])
