"""Reads the event log: a period page by page, or a stream that misses no event."""

import base64
import json
import re
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Self

from reticent.changes.models import ChangesRequest, Event, FollowRequest, Timeline
from reticent.core.call import Call
from reticent.core.paging import Cursors, bad_cursor
from reticent.db.database import Row
from reticent.errors import Conflict

if TYPE_CHECKING:
    from reticent.search.searcher import Searcher

# An event has up to two versions, and one search must be able to score all the versions of a batch.
_BATCH = 100
_MIN_SCORE = 0.5
_CURSORS = Cursors("T", "q")
_EMPTY_SNAPSHOT = "1:1:"
_SNAPSHOT = re.compile(r"\d{1,19}:\d{1,19}:[\d,]*", re.ASCII)


class EventRow(NamedTuple):
    event: Event
    # The versions whose texts the event shows, and their user.
    entries: list[int]
    owner: str | None
    # Where to continue after this event.
    cursor: str


class _StreamPosition(NamedTuple):
    """A stream's cursor. It uses PostgreSQL snapshots, because events do not commit in the order of their numbers.

    All events visible in `seen` were delivered. Of the others visible in `reached`, those up to `number` were.
    """

    since: str | None
    seen: str
    reached: str | None
    number: int
    # It changes when the database is restored.
    origin: int

    @classmethod
    def decode(cls, cursor: str) -> Self:
        try:
            position = cls(*json.loads(base64.urlsafe_b64decode(cursor)))
            if position.since is not None:
                datetime.fromisoformat(position.since)
            if (
                _SNAPSHOT.fullmatch(position.seen)
                and _SNAPSHOT.fullmatch(position.reached or _EMPTY_SNAPSHOT)
                and type(position.number) is int
                and 0 <= position.number < 2**63
            ):
                return position
        except (ValueError, TypeError, RecursionError):
            pass
        raise bad_cursor()

    def encode(self) -> str:
        return base64.urlsafe_b64encode(json.dumps(self, separators=(",", ":")).encode()).decode()


def read_period(
    call: Call, request: ChangesRequest, searcher: "Searcher"
) -> tuple[list[EventRow], str | None]:
    """Return a page of events, oldest first, and the cursor for the next page."""
    events: list[EventRow] = []
    cursor = request.cursor
    while len(events) <= request.limit:
        time, number = (request.since, 0) if cursor is None else _CURSORS.decode(cursor)
        rows = _read_batch(
            call, "changes", request, after_time=time, after_number=number, until=request.until
        )
        batch = [_event_row(row) for row in rows]
        events += _matching_query(call, request, batch, searcher)
        if len(batch) < _BATCH:
            break
        cursor = batch[-1].cursor
    return _page(events, request.limit)


def read_newest(call: Call, request: Timeline, limit: int) -> tuple[list[EventRow], str | None]:
    """Return a page of events, newest first, and the cursor for the earlier ones."""
    time, number = (
        (request.until or "infinity", 0) if request.cursor is None else _CURSORS.decode(request.cursor)
    )
    rows = call.rows(
        "changes_before", projects=request.projects, before_time=time, before_number=number, limit=limit + 1
    )
    return _page([_event_row(row) for row in rows], limit)


def read_stream(
    call: Call, request: FollowRequest, cursor: str | None, searcher: "Searcher"
) -> tuple[list[EventRow], str, bool]:
    """Return a batch of the events after the cursor, the next cursor, and whether more events are ready."""
    snapshot, origin = call.database.rows("snapshot")[0]
    if cursor is not None:
        position = _StreamPosition.decode(cursor)
        if position.origin != origin:
            raise Conflict(
                "This cursor is from before a restore, or another database. Follow again with `since`."
            )
    elif request.since is not None:
        position = _StreamPosition(request.since.isoformat(), _EMPTY_SNAPSHOT, None, 0, origin)
    else:
        position = _StreamPosition(None, snapshot, None, 0, origin)
    reached = position.reached or snapshot
    rows = _read_batch(
        call,
        "changes_between",
        request,
        since=position.since,
        seen=position.seen,
        reached=reached,
        after_number=position.number,
    )
    batch = [_event_row(row, position._replace(reached=reached, number=row[0]).encode()) for row in rows]
    has_more = len(batch) == _BATCH
    cursor = (
        batch[-1].cursor if has_more else position._replace(seen=reached, reached=None, number=0).encode()
    )
    return _matching_query(call, request, batch, searcher), cursor, has_more


def record_reads(call: Call, rows: list[EventRow]) -> list[Event]:
    """Note the events' memories for the access log, and return the events."""
    call.record.returns_memories = bool(rows)
    call.record.memory_ids += dict.fromkeys(row.event.memory_id for row in rows)
    call.record.owners |= {row.owner for row in rows if row.owner is not None}
    return [row.event for row in rows]


def _read_batch(call: Call, query: str, request: FollowRequest, **position: object) -> list[Row]:
    filters = {} if request.kinds is None else {"kinds": request.kinds}
    return call.rows(query, projects=request.projects, filters=filters, limit=_BATCH, **position)


def _event_row(row: Row, stream_cursor: str | None = None) -> EventRow:
    number, *entries, owner = row[:4]
    values: Row = (*row[4:], stream_cursor)
    event = Event(*values)
    cursor = stream_cursor or _CURSORS.encode(event.at, number)
    return EventRow(event, [entry for entry in entries if entry is not None], owner, cursor)


def _page(events: list[EventRow], limit: int) -> tuple[list[EventRow], str | None]:
    return events[:limit], events[limit - 1].cursor if len(events) > limit else None


def _matching_query(
    call: Call, request: FollowRequest, batch: list[EventRow], searcher: "Searcher"
) -> list[EventRow]:
    """An event without text never matches, because a match would reveal something of the forgotten text."""
    if request.query is None or not request.query.strip():
        return batch
    if not (versions := sorted({entry for row in batch for entry in row.entries})):
        return []
    scores = searcher.score_versions(call, request.query, versions, request.projects)
    return [row for row in batch if any(scores.get(entry, 0) >= _MIN_SCORE for entry in row.entries)]
