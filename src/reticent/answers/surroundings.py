"""Reads what a prompt shows beside its hits, in one round trip."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from reticent.memories.models import Memory
from reticent.search.database_search import Selection

BEFORE, ITSELF, AFTER = -1, 0, 1


@dataclass(frozen=True)
class Surroundings:
    # By a memory's id and a side: the message before or after it, or the memory itself.
    memories: dict[tuple[str, int], Memory] = field(default_factory=dict)
    # When each message was stored, by id. That orders the messages of one moment.
    arrivals: dict[str, datetime] = field(default_factory=dict)


def read_surroundings(
    selection: Selection, wanted: Collection[tuple[str, int]], to_order: Collection[str]
) -> Surroundings:
    """Return what the room may read and the filters admit of `wanted`, and the arrivals of those and of `to_order`."""
    found = Surroundings()
    if not (wanted or to_order):
        return found
    rows = selection.database.rows(
        "surroundings",
        scope=selection.scope,
        filters=selection.filters,
        ids=[UUID(id) for id, _ in wanted],
        sides=[side for _, side in wanted],
        to_order=[UUID(id) for id in to_order],
    )
    for id, side, arrived_at, *columns in rows:
        if side is not None:
            memory = found.memories[str(id), side] = Memory(*columns)
            id = memory.id
        found.arrivals[str(id)] = arrived_at
    return found
