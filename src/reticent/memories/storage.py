"""Writes drafts to the database, all or none."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import psycopg
from psycopg.types.json import Jsonb

from reticent.core.principal import Principal
from reticent.core.stages import stage
from reticent.db import failures
from reticent.db.database import Connection, Database, run
from reticent.embeddings.queue import Unembedded
from reticent.memories import preconditions
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory

# A batch goes in chunks. The first is small, so that embedding can start while the rest is written.
_FIRST_CHUNK = 32
_LARGEST_CHUNK = 1_000
_CHUNK_CHARACTERS = 1_000_000


class Written(NamedTuple):
    memories: list[Memory]
    entries: list[int]
    unembedded: list[Unembedded]


@stage("store")
def write(
    database: Database,
    principal: Principal,
    drafts: list[Draft],
    batch_name: str | None,
    on_chunk: Callable[[list[Unembedded]], object] = lambda texts: None,
    extract: bool = False,
    *,
    dry_run: bool = False,
) -> Written:
    """Store all of the drafts or none. `on_chunk` hears of new texts early, before they are committed."""
    scope = principal.described() | ({"extract": True} if extract else {})
    chunks = list(_chunks(drafts))

    def work(connection: Connection) -> Written:
        memories: list[Memory] = []
        entries: list[int] = []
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
                entries.append(entry)
                if is_new and entry not in unembedded:
                    unembedded[entry] = Unembedded(entry, memory.text, memory.speaker)
                    fresh.append(unembedded[entry])
            if len(chunks) > 1:
                on_chunk(fresh)
        return Written(memories, entries, list(unembedded.values()))

    guarded = preconditions.guarded(work)
    return (
        database.transact(guarded, dry_run=dry_run)
        if len(chunks) > 1 or dry_run
        else database.attempt(guarded)
    )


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
