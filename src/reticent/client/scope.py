"""Remembering and recalling, as someone, somewhere."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, TypedDict, Unpack
from uuid import UUID

from numpy.typing import NDArray

from reticent.client.caller import Caller
from reticent.db import access_log, memories
from reticent.model import limits
from reticent.model.access import Access, Period, Reading
from reticent.model.checking import checked, checked_id, own_arguments
from reticent.model.drafts import DEFAULT_SESSION, Draft, Note, attribute_replies, message_drafts, note_drafts
from reticent.model.errors import NotFound
from reticent.model.fields import Count, Kind, Layer, Moment, Right, Status, Visibility
from reticent.model.memory import Hits, Memory, Page
from reticent.model.scope import Asker
from reticent.model.search import Filters, Listing, Search
from reticent.recall.search import recall
from reticent.upkeep.vectors import Pipeline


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


class Scope:
    """Who is asking, and where. Get one from `store.scope`. It holds no state, and threads may share it."""

    def __init__(self, caller: Caller, asker: Asker) -> None:
        self._caller = caller
        self._runtime = caller.runtime
        self._asker = asker

    def __repr__(self) -> str:
        named = (f"{name}={value!r}" for name, value in self._asker.fields if value is not None)
        return f"Scope({', '.join(named)})"

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        visibility: Visibility | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        source: str | None = None,
        confidence: float | None = None,
        valid_from: Moment | None = None,
        valid_until: Moment | None = None,
        expires_at: Moment | None = None,
        derived_from: Sequence[str] | None = None,
        key: str | None = None,
        supersedes: str | Sequence[str] | None = None,
        status: Status | None = None,
        rationale: str | None = None,
        options: Sequence[str] | None = None,
    ) -> Memory:
        """Store a note. If an equal one is already in its place, return that.

        Notes with one `key` succeed each other by `valid_from`. The last three arguments make it a decision.
        """
        note = own_arguments(locals())
        with self._doing("remember", "write") as access:
            return self._write(access, [Note.of(note).draft()], None)[0]

    def remember_many(self, notes: Iterable[str | Mapping[str, Any]]) -> list[Memory]:
        """Store all of these or none: strings, or dicts of `remember`'s arguments."""
        with self._doing("remember", "write") as access:
            return self._write(access, note_drafts(notes), "notes")

    def add_messages(
        self, messages: Iterable[Mapping[str, Any]], *, session: str | None = None
    ) -> list[Memory]:
        """Store all of these or none, in order.

        Each is a dict with `content`, and optionally `role`, `user`, `speaker`, `at`, `ref`, `metadata`,
        `tool_calls`, `tool_call_id`, `derived_from`, and a `session` of its own.
        """
        with self._doing("add_messages", "write") as access:
            drafts = message_drafts(messages, _session(session))
            if self._asker.named("user") is None:
                attribute_replies(drafts, in_chat=self._asker.fields.chat is not None)
            return self._write(access, drafts, "messages")

    def messages(self, session: str | None = None, *, limit: int = 50) -> list[Memory]:
        """Return the latest messages of a session, oldest first."""
        with self._doing("messages", "read") as access:
            limit = checked(Count, limit, "limit")
            return access.read(
                memories.messages(self._runtime.database, self._asker, _session(session), limit)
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
        projects: Sequence[str] | Literal["*"] | None = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> Memory:
        """Return a memory. One that the scope may not read is NotFound, as an unknown id is."""
        with self._doing("get", "read") as access:
            searched = Filters.of({"projects": projects, "as_of": as_of, "known_at": known_at})
            return access.read([memories.get(self._runtime.database, self._asker, _memory_id(id), searched)])[
                0
            ]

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

    def forget(self, id: str) -> None:
        """Hide a memory, and all that was derived from it. It can be restored for 30 days."""
        with self._doing("forget", "write") as access:
            access.memory_ids = [_memory_id(id)]
            memories.set_forgotten(self._runtime.database, self._asker, _memory_id(id), True)

    def restore(self, id: str) -> None:
        """Undo `forget`."""
        with self._doing("restore", "write") as access:
            access.memory_ids = [_memory_id(id)]
            memories.set_forgotten(self._runtime.database, self._asker, _memory_id(id), False)
        self._runtime.catch_up(self._asker.tenant)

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
            wanted = None if id is None else _memory_id(id)
            return access_log.readings(self._runtime.database, self._asker, wanted, period)

    def _doing(self, operation: str, right: Right) -> AbstractContextManager[Access]:
        return self._caller.doing(operation, right, asker=self._asker)

    def _following(self, page: Page[Memory], filters: FilterArguments) -> Iterator[Memory]:
        yield from page.items
        while page.next is not None:
            page = self.page(limit=limits.RESULTS, cursor=page.next, **filters)
            yield from page.items

    def _write(self, access: Access, drafts: list[Draft], batch_name: str | None) -> list[Memory]:
        runtime, embedding = self._runtime, self._runtime.embedding
        embedding.prepare()
        with Pipeline(embedding, runtime.queue(self._asker.tenant, embedding)) as pipeline:
            written = memories.write(runtime.database, self._asker, drafts, batch_name, pipeline.start)
            pipeline.finish(written.unembedded)
        access.wrote(written.memories)
        return written.memories


def _session(session: str | None) -> str:
    return DEFAULT_SESSION if session is None else checked_id(session, "session")


def _memory_id(id: object) -> str:
    id = checked_id(id, "id")
    try:
        return str(UUID(id))
    except ValueError:
        raise NotFound(f"There is no memory {id!r}. A memory's id is a UUID.") from None
