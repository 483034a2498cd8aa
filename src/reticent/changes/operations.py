"""Operations that list and follow changes."""

import hashlib
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from reticent.changes.events import Told
from reticent.changes.models import Changes, Event, Following
from reticent.core.call import Call
from reticent.core.caller import Caller
from reticent.core.operations import operation
from reticent.core.paging import Page
from reticent.core.principal import Principal

_POLL_SECONDS = 0.5


@operation("GET /changes", right="read", logged_as="changes")
def list_changes(call: Call, request: Changes, runtime: Any) -> Page[Event]:
    from reticent.changes import relevance  # TRANSITIONAL

    told, following = relevance.during(runtime, call.principal, request)
    return Page(_record_reads(call, told), following)


@operation(right="read")
def follow(call: Call, request: Following, runtime: Any) -> "ChangeFeed":
    # The first poll is part of the call, so that "from now" is the moment of the call.
    feed = ChangeFeed(call.principal, request, runtime, request.cursor)
    feed.fetch(call)
    feed.caller = call.caller
    return feed


class ChangeFeed:
    """A follower's position. Take what is `fresh`, wait for `pause` seconds, `poll`, and repeat."""

    caller: Caller

    def __init__(self, principal: Principal, request: Following, runtime: Any, cursor: str | None) -> None:
        self.cursor = cursor
        self.pause = 0.0
        self._principal = principal
        self._request = request
        self._runtime = runtime
        self._events: list[Event] = []
        self._fetched_at = 0.0
        self._delivered = cursor

    def __iter__(self) -> Iterator[Event]:
        while True:
            yield from self.fresh()
            time.sleep(self.pause)
            self.poll()

    def poll(self) -> None:
        with self.caller.begin(follow, self._principal, polling=True) as call:
            self.fetch(call)

    def fetch(self, call: Call) -> None:
        from reticent.changes import relevance  # TRANSITIONAL

        self._delivered = self.cursor
        request = self._request.model_copy(update={"cursor": self.cursor})
        told, self.cursor, has_more = relevance.latest(self._runtime, call.principal, request)
        self._events = _record_reads(call, told)
        self._fetched_at = time.monotonic()
        self.pause = 0 if has_more else _POLL_SECONDS

    def fresh(self) -> Iterator[Event]:
        for event in self._events:
            # The room may have changed while the caller was busy. Then the rest is fetched again.
            if time.monotonic() - self._fetched_at > _POLL_SECONDS:
                self.cursor, self.pause = self._delivered, 0
                return
            self._delivered = event.cursor
            yield event


# TRANSITIONAL: the dashboard's timeline, which should be an operation.
def newest(
    scope: Any,
    *,
    projects: Any = None,
    until: datetime | None = None,
    cursor: str | None = None,
    shown: str | None = None,
) -> tuple[Page[Event] | None, str]:
    """Return a page, newest first, and a hash of it. There is no page if that hash is the one already `shown`."""
    from reticent.changes import relevance

    with scope._caller.begin(list_changes, scope._principal, polling=shown is not None) as call:
        wanted = Following.of({"projects": projects, "cursor": cursor})
        told, following = relevance.newest(scope._runtime, call.principal, wanted, until, PAGE)
        # Of the texts too: a late commit, a forgetting or a lost right need not change the newest event.
        mark = hashlib.sha256(ascii(([one.event for one in told], following)).encode()).hexdigest()
        return None if mark == shown else Page(_record_reads(call, told), following), mark


PAGE = 40


def _record_reads(call: Call, told: list[Told]) -> list[Event]:
    call.record.is_telling = bool(told)
    call.record.memory_ids += dict.fromkeys(one.event.memory_id for one in told)
    call.record.owners |= {one.owner for one in told if one.owner is not None}
    return [one.event for one in told]
