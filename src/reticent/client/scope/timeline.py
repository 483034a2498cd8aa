"""The past of one memory, and what has changed among all."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from reticent.client.scope.base import Part, Reach, checked_memory_id
from reticent.db import memories
from reticent.db.events import Told
from reticent.model.access import Access
from reticent.model.checking import own_arguments
from reticent.model.fields import Kind, Moment
from reticent.model.memory import Memory, Page
from reticent.model.search import Filters
from reticent.model.timeline import Changes, Event, Events, Following
from reticent.recall import changes

_POLL_SECONDS = 0.5


class Timeline(Part):
    def history(self, id: str, *, projects: Reach = None) -> list[Memory]:
        """Return the versions of a memory that the room may read, in the order in which they were recorded."""
        with self._doing("history", "read") as access:
            view = Filters.of({"projects": projects})
            return access.read(
                memories.history(self._runtime.database, self._asker, checked_memory_id(id), view)
            )

    def changes(
        self,
        since: Moment,
        until: Moment | None = None,
        *,
        query: str | None = None,
        kinds: Sequence[Kind] | None = None,
        projects: Reach = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Events:
        """Return what was recorded in this period, oldest first: all of it, or what is about the `query`."""
        given = own_arguments(locals())
        with self._doing("changes", "read") as access:
            told, following = changes.during(self._runtime, self._asker, Changes.of(given))
            return Events(_noted(access, told), following)

    def follow(
        self,
        *,
        since: Moment | None = None,
        query: str | None = None,
        kinds: Sequence[Kind] | None = None,
        projects: Reach = None,
        cursor: str | None = None,
    ) -> Iterator[Event]:
        """Yield events as they happen, without end: from now, from `since`, or after the event with this `cursor`."""
        stream = Stream(own_arguments(locals()))
        # Asked here, so that "from now" is the moment of this call and not of the first `next`.
        stream.ask(self)
        return self._flowing(stream)

    def _newest(
        self, projects: Reach, until: datetime | None, cursor: str | None, limit: int, shown: str | None
    ) -> tuple[Page[Event] | None, str]:
        """Return a page, newest first, and its mark. There is no page if that is the mark already `shown`."""
        with self._doing("changes", "read", quietly=shown is not None) as access:
            wanted = Following.of({"projects": projects, "cursor": cursor})
            told, following = changes.newest(self._runtime, self._asker, wanted, until, limit)
            # Of the texts too: a late commit, a forgetting or a lost right need not change the newest event.
            mark = hashlib.sha256(ascii(([one.event for one in told], following)).encode()).hexdigest()
            return None if mark == shown else Page(_noted(access, told), following), mark

    def _flowing(self, stream: "Stream") -> Iterator[Event]:
        while True:
            yield from stream.fresh()
            time.sleep(stream.pause)
            stream.ask(self)


class Stream:
    """Where a follower stands. Call `ask`, take what is `fresh`, wait for `pause` seconds, and ask again."""

    def __init__(self, wanted: dict[str, Any]) -> None:
        self.cursor: str | None = wanted.get("cursor")
        self.pause = 0.0
        self._wanted = wanted
        self._events: list[Event] = []
        self._asked_at: float | None = None
        self._told = self.cursor

    def ask(self, scope: Part) -> None:
        with scope._doing("follow", "read", quietly=self._asked_at is not None) as access:
            self._told = self.cursor
            wanted = Following.of({**self._wanted, "cursor": self.cursor})
            told, self.cursor, has_more = changes.latest(scope._runtime, scope._asker, wanted)
            self._events = _noted(access, told)
        self._asked_at = time.monotonic()
        self.pause = 0 if has_more else _POLL_SECONDS

    def fresh(self) -> Iterator[Event]:
        for event in self._events:
            # The room may have changed while the caller was busy. Then the rest is asked for again.
            if time.monotonic() - (self._asked_at or 0) > _POLL_SECONDS:
                self.cursor, self.pause = self._told, 0
                return
            self._told = event.cursor
            yield event


def _noted(access: Access, told: list[Told]) -> list[Event]:
    access.is_telling = bool(told)
    access.memory_ids += dict.fromkeys(one.event.memory_id for one in told)
    access.owners |= {one.owner for one in told if one.owner is not None}
    return [one.event for one in told]
