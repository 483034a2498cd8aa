"""Recalling, and reading by id, by session and by page."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from numpy.typing import NDArray

from reticent.client.scope.base import Part, Reach, checked_memory_id, checked_session
from reticent.db import access_log, memories
from reticent.model import limits
from reticent.model.access import Period, Reading
from reticent.model.checking import checked, own_arguments
from reticent.model.fields import Count, Kind, Layer, Moment, Status
from reticent.model.memory import Hits, Memory, Page
from reticent.model.search import Filters, Listing, Search
from reticent.recall.search import recall


class FilterArguments(TypedDict, total=False):
    types: Sequence[str] | None
    kinds: Sequence[Kind] | None
    layers: Sequence[Layer] | None
    sources: Sequence[str] | None
    session: str | None
    tags: Sequence[str] | None
    where: Mapping[str, Any] | None
    since: Moment | None
    until: Moment | None
    as_of: Moment | None
    known_at: Moment | None
    statuses: Sequence[Status] | None
    document: str | None
    projects: Sequence[str] | Literal["*"] | None


class Recalling(Part):
    def messages(self, session: str | None = None, *, limit: int = 50) -> list[Memory]:
        """Return the latest messages of a session, oldest first."""
        with self._doing("messages", "read") as access:
            limit = checked(Count, limit, "limit")
            return access.read(
                memories.messages(self._runtime.database, self._asker, checked_session(session), limit)
            )

    def recall(
        self,
        query: str | Sequence[float] | NDArray[Any],
        *,
        limit: int = 10,
        min_score: float | None = None,
        now: Moment | None = None,
        use: bool = False,
        explain: bool = False,
        neighbours: int = 0,
        recency: float = 0,
        policy: str | None = None,
        task: str | None = None,
        source: str | None = None,
        budget: float | None = None,
        **filters: Unpack[FilterArguments],
    ) -> Hits:
        """Return the memories that best answer the query, among those that everyone present may hear.

        The query is text, or a vector from the store's model. `task`, `source` and `budget` are for the policy.
        """
        given = own_arguments(locals())
        with self._doing("recall", "read") as access:
            search = Search.of(given)
            access.source = search.source or access.source
            return access.found(recall(self._runtime, self._asker, search), as_uses=search.use)

    def get(
        self,
        id: str,
        *,
        projects: Reach = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> Memory:
        """Return a memory. One that the scope may not read is NotFound, as an unknown id is."""
        with self._doing("get", "read") as access:
            searched = Filters.of({"projects": projects, "as_of": as_of, "known_at": known_at})
            return access.read(
                [memories.get(self._runtime.database, self._asker, checked_memory_id(id), searched)]
            )[0]

    def memories(self, **filters: Unpack[FilterArguments]) -> Iterator[Memory]:
        """Go through all that pass the filters, oldest first."""
        return self._following(self.page(limit=limits.RESULTS, cursor=None, **filters), filters)

    def page(
        self, *, limit: int = 50, cursor: str | None = None, **filters: Unpack[FilterArguments]
    ) -> Page[Memory]:
        """Return part of what `memories` would. Give a page's `next` as the cursor for the one after."""
        with self._doing("list", "read") as access:
            listing = Listing.of({"limit": limit, "cursor": cursor, **filters})
            page = memories.page(self._runtime.database, self._asker, listing)
            access.read(page.items)
            return page

    def readers(
        self,
        id: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        limit: int = 50,
    ) -> list[Reading]:
        """Return who read the user's own memories, or just this one, newest first."""
        with self._doing("readers", "read"):
            period = Period.of({"since": since, "until": until, "limit": limit})
            wanted = None if id is None else checked_memory_id(id)
            return access_log.readings(self._runtime.database, self._asker, wanted, period)

    def _following(self, page: Page[Memory], filters: FilterArguments) -> Iterator[Memory]:
        yield from page.items
        while page.next is not None:
            page = self.page(limit=limits.RESULTS, cursor=page.next, **filters)
            yield from page.items
