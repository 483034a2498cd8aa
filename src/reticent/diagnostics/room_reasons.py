"""What keeps a memory from a room. The verdict and its clauses are the database's."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import get_args

from reticent.core.principal import Described
from reticent.db.database import Database, Row
from reticent.diagnostics.room_models import Cause, Why
from reticent.memories.models import Memory

_WHY: dict[str, Why] = {
    "strangers": "strangers",
    "visibility": "client",
    "membership": "membership",
    "clearance": "clearance",
}
_CLOSED: dict[str, Why] = {"private": "private", "chat": "other_chat"}


def withheld(
    database: Database, own: Described, room: Described, memories: Sequence[Memory], seen: Collection[str]
) -> dict[str, list[Cause]]:
    """Return the causes by memory. Of anyone but the people `seen`, neither the name nor the lack is told."""
    ids, versions = [one.id for one in memories], [one.version for one in memories]
    rows = defaultdict(list)
    for id, *row in database.rows("withheld", own=own, room=room, ids=ids, versions=versions):
        rows[id].append(tuple(row))
    return {id: _causes(some, seen) for id, some in rows.items()}


def _causes(rows: list[Row], seen: Collection[str]) -> list[Cause]:
    # What the memory says of itself is enough, if there is any.
    inherited = all(is_inherited for *_, is_inherited in rows)
    rows = [row for row in rows if row[-1] == inherited]
    # These open to no group at all, so nobody in particular is the cause.
    if closed := {_CLOSED[visibility] for clause, visibility, *_ in rows if clause == "not_alone"}:
        return [Cause(why, (), inherited) for why in sorted(closed)]
    people: dict[Why, set[str]] = defaultdict(set)
    for clause, _, person, _ in rows:
        if person in seen:
            people[_WHY[clause]].add(person)
        else:
            people.setdefault("strangers" if clause == "strangers" else "other", set())
    return [Cause(why, tuple(sorted(people[why])), inherited) for why in get_args(Why) if why in people]
