"""The database's part of the crew routes."""

from typing import NamedTuple

from reticent.core.principal import Principal
from reticent.core.stages import stage
from reticent.db.database import Database
from reticent.embeddings.queue import Unembedded
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory


class Stored(NamedTuple):
    memory: Memory
    is_new: bool
    unembedded: list[Unembedded]


class Taken(NamedTuple):
    ids: list[str]
    bytes: int
    text_bytes: int


@stage("store")
def write(database: Database, principal: Principal, draft: Draft, days: float | None) -> Stored:
    is_new, is_waiting, entry, *columns = database.rows(
        "crew_write", scope=principal.described(), draft=draft, days=days
    )[0]
    memory = Memory(*columns)
    return Stored(memory, is_new, [Unembedded(entry, memory.text, memory.speaker)] if is_waiting else [])


def clear(database: Database, principal: Principal, days: float | None, dry_run: bool) -> Taken:
    return Taken(*database.rows("crew_clear", scope=principal.described(), days=days, dry_run=dry_run)[0])


def dimensions(database: Database, tenant: str) -> int | None:
    """Return the length of the tenant's vectors, or None before the first."""
    length: int | None = database.value("crew_dimensions", tenant=tenant)
    return length
