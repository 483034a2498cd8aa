"""The database's part of the crew routes."""

from typing import NamedTuple

from reticent.db.database import Database
from reticent.db.vectors import Unembedded
from reticent.model.drafts import Draft
from reticent.model.memory import Memory
from reticent.model.scope import Asker
from reticent.monitoring.stages import stage


class Stored(NamedTuple):
    memory: Memory
    is_new: bool
    unembedded: list[Unembedded]


class Taken(NamedTuple):
    ids: list[str]
    bytes: int
    text_bytes: int


@stage("store")
def write(database: Database, asker: Asker, draft: Draft, days: float | None) -> Stored:
    is_new, is_waiting, entry, *columns = database.rows(
        "crew_write", scope=asker.described(), draft=draft, days=days
    )[0]
    memory = Memory(*columns)
    return Stored(memory, is_new, [Unembedded(entry, memory.text, memory.speaker)] if is_waiting else [])


def clear(database: Database, asker: Asker, days: float | None, dry_run: bool) -> Taken:
    return Taken(*database.rows("crew_clear", scope=asker.described(), days=days, dry_run=dry_run)[0])


def dimensions(database: Database, tenant: str) -> int | None:
    """Return the length of the tenant's vectors, or None before the first."""
    length: int | None = database.value("crew_dimensions", tenant=tenant)
    return length
