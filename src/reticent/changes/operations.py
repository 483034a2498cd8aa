"""Operations that list and follow changes."""

import hashlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reticent.changes import events
from reticent.changes.models import ChangesRequest, Event, FollowRequest, Timeline, TimelinePage
from reticent.core.call import Call
from reticent.core.caller import Caller
from reticent.core.operations import operation
from reticent.core.paging import Page
from reticent.core.principal import Principal

if TYPE_CHECKING:
    from reticent.search.searcher import Searcher

_POLL_SECONDS = 0.5
_TIMELINE_PAGE = 40


@operation("GET /changes", right="read", logged_as="changes")
def list_changes(call: Call, request: ChangesRequest, searcher: "Searcher") -> Page[Event]:
    rows, cursor = events.read_period(call, request, searcher)
    return Page(events.record_reads(call, rows), cursor)


@operation(right="read", logged_as="changes")
def timeline(call: Call, request: Timeline) -> TimelinePage:
    """Return the newest changes, for the dashboard."""
    rows, cursor = events.read_newest(call, request, _TIMELINE_PAGE)
    # The whole page is hashed: a late commit, a forgetting or a lost right may leave the newest event unchanged.
    digest = hashlib.sha256(ascii(([row.event for row in rows], cursor)).encode()).hexdigest()
    page = None if digest == request.known_digest else Page(events.record_reads(call, rows), cursor)
    return TimelinePage(page, digest)


@operation(right="read", logged_as="changes", logged="if_read")
def poll_timeline(call: Call, request: Timeline) -> TimelinePage:
    """The same as `timeline`, but logged only if the page has changed."""
    return timeline.handler(call, request)


@operation(right="read")
def follow(call: Call, request: FollowRequest, searcher: "Searcher") -> "ChangeFeed":
    feed = ChangeFeed(call.caller, call.principal, request, searcher)
    # The first fetch is part of this call, so that "from now" means the time of the call.
    feed.fetch(call)
    return feed


class ChangeFeed:
    """An endless iterator of events. Async code writes out the loop of `__iter__`, to wait without a thread."""

    def __init__(
        self, caller: Caller, principal: Principal, request: FollowRequest, searcher: "Searcher"
    ) -> None:
        self.cursor = request.cursor
        self.pause = 0.0
        self._caller = caller
        self._principal = principal
        self._request = request
        self._searcher = searcher
        self._events: list[Event] = []
        self._fetched_at = 0.0
        self._delivered_cursor = request.cursor

    def __iter__(self) -> Iterator[Event]:
        while True:
            yield from self.fresh()
            time.sleep(self.pause)
            self.poll()

    def poll(self) -> None:
        with self._caller.begin(follow, self._principal, polling=True) as call:
            self.fetch(call)

    def fetch(self, call: Call) -> None:
        self._delivered_cursor = self.cursor
        rows, self.cursor, has_more = events.read_stream(call, self._request, self.cursor, self._searcher)
        self._events = events.record_reads(call, rows)
        self._fetched_at = time.monotonic()
        self.pause = 0 if has_more else _POLL_SECONDS

    def fresh(self) -> Iterator[Event]:
        """Yield the fetched events for as long as their access check is recent. The next poll fetches the rest."""
        for event in self._events:
            if time.monotonic() - self._fetched_at > _POLL_SECONDS:
                self.cursor, self.pause = self._delivered_cursor, 0
                return
            self._delivered_cursor = event.cursor
            yield event
