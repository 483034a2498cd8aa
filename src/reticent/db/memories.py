"""Writing memories, and reading them by id, by session and by page."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb

from reticent.db import access_log, failures, preconditions
from reticent.db.cursors import Cursors
from reticent.db.database import Connection, Database, run
from reticent.db.vectors import Unembedded
from reticent.model.access import Access
from reticent.model.drafts import Draft
from reticent.model.memory import ForgetReport, Memory, Page
from reticent.model.scope import Asker
from reticent.model.search import Filters, Listing
from reticent.monitoring.stages import stage

# A batch goes in chunks. The first is small, so that embedding can start while the rest is written.
_FIRST_CHUNK = 32
_LARGEST_CHUNK = 1_000
_CHUNK_CHARACTERS = 1_000_000
_CURSORS = Cursors("T", "T", "16s")


class Written(NamedTuple):
    memories: list[Memory]
    unembedded: list[Unembedded]


@stage("store")
def write(
    database: Database,
    asker: Asker,
    drafts: list[Draft],
    batch_name: str | None,
    on_chunk: Callable[[list[Unembedded]], object] = lambda texts: None,
    extract: bool = False,
    *,
    dry_run: bool = False,
) -> Written:
    """Store all of the drafts or none. `on_chunk` hears of new texts early, before they are committed."""
    scope = asker.described() | ({"extract": True} if extract else {})
    chunks = list(_chunks(drafts))

    def work(connection: Connection) -> Written:
        memories: list[Memory] = []
        unembedded: dict[int, Unembedded] = {}
        for chunk in chunks:
            try:
                rows = run(connection, "write", scope=scope, drafts=Jsonb(chunk))
            except psycopg.Error as error:
                index = error.diag.message_detail or ""
                if batch_name is None or not index.isdigit():
                    raise
                cause = failures.translated(error)
                raise type(cause)(f"{batch_name}[{len(memories) + int(index)}]: {cause}") from None
            fresh = []
            for entry, is_new, *columns in rows:
                memories.append(memory := Memory(*columns))
                if is_new and entry not in unembedded:
                    unembedded[entry] = Unembedded(entry, memory.text, memory.speaker)
                    fresh.append(unembedded[entry])
            if len(chunks) > 1:
                on_chunk(fresh)
        return Written(memories, list(unembedded.values()))

    guarded = preconditions.guarded(work)
    return (
        database.transact(guarded, dry_run=dry_run)
        if len(chunks) > 1 or dry_run
        else database.attempt(guarded)
    )


def forget(database: Database, asker: Asker, id: str) -> ForgetReport:
    return ForgetReport(id, **database.value("forget", scope=asker.described(), id=id))


def set_forgotten(database: Database, asker: Asker, id: str, forgetting: bool) -> None:
    database.rows("set_forgotten", scope=asker.described(), id=id, forgetting=forgetting)


def change(
    database: Database, asker: Asker, how: Literal["revise", "revert"], id: str, **details: object
) -> Written:
    def work(connection: Connection) -> Written:
        entry, *columns = run(connection, how, scope=asker.described(), id=id, **details)[0]
        memory = Memory(*columns)
        is_waiting = run(connection, "awaiting_vectors", entries=[entry])
        return Written([memory], [Unembedded(entry, memory.text, memory.speaker)] if is_waiting else [])

    return database.attempt(work)


def rate(database: Database, asker: Asker, access: Access, id: str, stars: float) -> Memory:
    """Drift replays ratings from the log, so the row commits with the rating. A repeat's row names no memory."""
    facts = access_log.facts_of(asker, replace(access, memory_ids=[id], scores=[stars]))
    row = database.rows("rate", scope=asker.described(), facts=facts, id=id, stars=stars)[0]
    access.is_written, access.pseudonym, *columns = row
    if access.is_written:
        access.memory_ids, access.scores = [id], [stars]
    else:
        access.subject = id
    return Memory(*columns)


def set_session_ttl(database: Database, asker: Asker, session: str, seconds: float | None) -> int:
    return int(database.value("set_session_ttl", scope=asker.described(), session=session, seconds=seconds))


def get(database: Database, asker: Asker, id: str, view: Filters) -> Memory:
    scope, filters = asker.described(view.projects), view.narrowing()
    return Memory(*database.rows("get", scope=scope, filters=filters, id=id)[0])


def history(database: Database, asker: Asker, id: str, view: Filters) -> list[Memory]:
    return [Memory(*row) for row in database.rows("history", scope=asker.described(view.projects), id=id)]


def messages(database: Database, asker: Asker, session: str, limit: int) -> list[Memory]:
    rows = database.rows("messages", scope=asker.described(), session=session, limit=limit)
    return [Memory(*row) for row in rows]


def page(database: Database, asker: Asker, listing: Listing) -> Page[Memory]:
    rows = database.rows(
        "page",
        scope=asker.described(listing.projects),
        filters=listing.narrowing(),
        limit=listing.limit + 1,
        **_position(listing.cursor),
    )
    items = [Memory(*row[3:]) for row in rows[: listing.limit]]
    if len(rows) <= listing.limit:
        return Page(items, None)
    arrived, began, id = rows[listing.limit - 1][:3]
    return Page(items, _CURSORS.made(arrived, began, UUID(id).bytes))


def every(database: Database, asker: Asker, listing: Listing) -> Iterator[Memory]:
    while True:
        found = page(database, asker, listing)
        yield from found.items
        if found.next is None:
            return
        listing = listing.model_copy(update={"cursor": found.next})


def _position(cursor: str | None) -> dict[str, object]:
    if cursor is None:
        return {"after_time": "-infinity", "after_id": UUID(int=0), "began": None}
    after, began, id = _CURSORS.read(cursor)
    return {"after_time": after, "after_id": UUID(bytes=id), "began": began}


def _chunks(drafts: list[Draft]) -> Iterator[list[Draft]]:
    chunk: list[Draft] = []
    most, characters = _FIRST_CHUNK, 0
    for draft in drafts:
        if len(chunk) == most or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, most, characters = [], min(2 * most, _LARGEST_CHUNK), 0
        chunk.append(draft)
        characters += len(draft["text"])
    yield chunk
