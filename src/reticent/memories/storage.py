"""Writes drafts to the database, all or none."""

from collections.abc import Iterator
from typing import NamedTuple

from reticent.core.principal import Principal
from reticent.core.stages import stage
from reticent.db.database import Connection, Database, Json, run
from reticent.db.failures import naming_batch_item
from reticent.embeddings.pipeline import Pipeline
from reticent.embeddings.queue import Unembedded
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.memories.preconditions import GuardedDatabase

# A batch is written in chunks. The first is small, so that embedding can start while the rest is written.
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
    batch_name: str | None = None,
    pipeline: Pipeline | None = None,
    *,
    first_index: int = 0,
    extract_facts: bool = False,
    dry_run: bool = False,
) -> Written:
    """Store all of the drafts or none. An error names its item as `batch_name[first_index + index]`.

    With a `pipeline`, a large batch's texts start being embedded before it commits.
    """
    scope = principal.to_sql() | ({"extract": True} if extract_facts else {})
    if "read" not in principal.credential.rights:
        scope["write_only"] = True
    chunks = list(_chunks(drafts))

    def write_chunks(connection: Connection) -> Written:
        memories: list[Memory] = []
        entries: list[int] = []
        unembedded: dict[int, Unembedded] = {}
        for chunk in chunks:
            with naming_batch_item(batch_name, offset=first_index + len(memories)):
                rows = run(connection, "write", scope=scope, drafts=Json(chunk))
            new_texts = []
            for entry, is_new, *columns in rows:
                memories.append(memory := Memory(*columns))
                entries.append(entry)
                if is_new and entry not in unembedded:
                    unembedded[entry] = Unembedded(entry, memory.text, memory.speaker)
                    new_texts.append(unembedded[entry])
            if pipeline is not None and len(chunks) > 1:
                pipeline.start(new_texts)
        return Written(memories, entries, list(unembedded.values()))

    if len(chunks) > 1 or dry_run or isinstance(database, GuardedDatabase):
        return database.transact(write_chunks, dry_run=dry_run)
    # One statement is atomic by itself, which saves the round trips for BEGIN and COMMIT.
    return database.attempt(write_chunks)


def _chunks(drafts: list[Draft]) -> Iterator[list[Draft]]:
    chunk: list[Draft] = []
    size, characters = _FIRST_CHUNK, 0
    for draft in drafts:
        if len(chunk) == size or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, size, characters = [], min(2 * size, _LARGEST_CHUNK), 0
        chunk.append(draft)
        characters += len(draft["text"])
    yield chunk
