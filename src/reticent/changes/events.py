"""Reading events: a period of them in pages, or a stream that misses none."""

import base64
import json
import re
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from reticent.changes.models import Changes, Event, Following
from reticent.core.paging import Cursors, bad_cursor
from reticent.core.principal import Principal
from reticent.db.database import Database, Row
from reticent.errors import Conflict

# An event has up to two versions, and a query must be able to judge all those of one batch.
BATCH = 100

_CURSORS = Cursors("T", "q")
_BEFORE_ALL = "1:1:"
_SNAPSHOT = re.compile(r"\d{1,19}:\d{1,19}:[\d,]*", re.ASCII)


class Told(NamedTuple):
    """An event, with the versions whose texts it gives, their user, and the cursor that follows it."""

    event: Event
    entries: list[int]
    owner: str | None
    cursor: str


class _Place(NamedTuple):
    """The stream has told all that `seen` shows, and of the rest that `reached` shows, up to `number`."""

    since: str | None
    seen: str
    reached: str | None
    number: int
    origin: int

    @classmethod
    def of(cls, cursor: str) -> "_Place":
        try:
            place = cls(*json.loads(base64.urlsafe_b64decode(cursor)))
            if place.since is not None:
                datetime.fromisoformat(place.since)
            snapshots = _SNAPSHOT.fullmatch(place.seen) and _SNAPSHOT.fullmatch(place.reached or _BEFORE_ALL)
            if snapshots and type(place.number) is int and 0 <= place.number < 2**63:
                return place
        except (ValueError, TypeError, RecursionError):
            pass
        raise bad_cursor()

    def cursor(self) -> str:
        return base64.urlsafe_b64encode(json.dumps(self, separators=(",", ":")).encode()).decode()


def during(database: Database, principal: Principal, wanted: Changes, cursor: str | None) -> list[Told]:
    """Return one batch. If it is full, more may follow."""
    after_time, after_number = (wanted.since, 0) if cursor is None else _CURSORS.read(cursor)
    position = {"after_time": after_time, "after_number": after_number, "until": wanted.until}
    rows = database.rows("changes", **position, **_arguments(principal, wanted))
    return [_told(row, _CURSORS.made(row[4], row[0])) for row in rows]


def newest(
    database: Database, principal: Principal, wanted: Following, until: datetime | None, limit: int
) -> list[Told]:
    """Return the last events before the cursor, or else before `until`, newest first."""
    time, number = (until or "infinity", 0) if wanted.cursor is None else _CURSORS.read(wanted.cursor)
    position = {"before_time": time, "before_number": number, "limit": limit}
    rows = database.rows("changes_before", scope=principal.described(wanted.projects), **position)
    return [_told(row, _CURSORS.made(row[4], row[0])) for row in rows]


def latest(
    database: Database, principal: Principal, wanted: Following, cursor: str | None
) -> tuple[list[Told], str]:
    """Return a batch of what is new since the cursor, and the cursor to ask with next."""
    now, origin = database.rows("snapshot")[0]
    if cursor is not None:
        place = _Place.of(cursor)
        if place.origin != origin:
            raise Conflict(
                "This cursor is from before a restore, or another database. Follow again with `since`."
            )
    elif wanted.since is not None:
        place = _Place(wanted.since.isoformat(), _BEFORE_ALL, None, 0, origin)
    else:
        place = _Place(None, now, None, 0, origin)
    reached = place.reached or now
    position = {"since": place.since, "seen": place.seen, "reached": reached, "after_number": place.number}
    told = []
    for row in database.rows("changes_between", **position, **_arguments(principal, wanted)):
        one = _told(row, place._replace(reached=reached, number=row[0]).cursor())
        told.append(one._replace(event=replace(one.event, cursor=one.cursor)))
    return told, told[-1].cursor if len(told) == BATCH else place._replace(
        seen=reached, reached=None, number=0
    ).cursor()


def _arguments(principal: Principal, wanted: Following) -> dict[str, object]:
    filters = {} if wanted.kinds is None else {"kinds": wanted.kinds}
    return {"scope": principal.described(wanted.projects), "filters": filters, "limit": BATCH}


def _told(row: Row, cursor: str) -> Told:
    return Told(Event(*row[4:]), [entry for entry in row[1:3] if entry is not None], row[3], cursor)
