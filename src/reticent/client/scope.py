"""Remembering and recalling, as someone, somewhere."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack
from uuid import UUID

from numpy.typing import NDArray

from reticent.client.runtime import Runtime
from reticent.db import memories
from reticent.model import limits
from reticent.model.checking import checked, checked_id
from reticent.model.drafts import DEFAULT_SESSION, Draft, Note, attribute_replies, message_drafts, note_drafts
from reticent.model.errors import NotFound
from reticent.model.fields import Count, Kind, Layer, Moment, Visibility
from reticent.model.memory import Hits, Memory, Page
from reticent.model.policy import Policy
from reticent.model.scope import Asker
from reticent.model.search import Filters, Listing, Search
from reticent.recall.search import recall
from reticent.upkeep.vectors import Pipeline

_NO_POLICY = Policy()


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
    projects: Sequence[str] | Literal["*"] | None


class Scope:
    """Who is asking, and where. Get one from `store.scope`. It holds no state, and threads may share it."""

    def __init__(self, runtime: Runtime, asker: Asker) -> None:
        self._runtime = runtime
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
    ) -> Memory:
        """Store a note. If an equal one is already in its place, return that."""
        return self._write([Note.of(_arguments(locals())).draft()], None)[0]

    def remember_many(self, notes: Iterable[str | Mapping[str, Any]]) -> list[Memory]:
        """Store all of these or none: strings, or dicts of `remember`'s arguments."""
        return self._write(note_drafts(notes), "notes")

    def add_messages(
        self, messages: Iterable[Mapping[str, Any]], *, session: str | None = None
    ) -> list[Memory]:
        """Store all of these or none, in order.

        Each is a dict with `content`, and optionally `role`, `user`, `speaker`, `at`, `ref`, `metadata`,
        `tool_calls`, `tool_call_id`, `derived_from`, and a `session` of its own.
        """
        drafts = message_drafts(messages, _session(session))
        if self._asker.fields.user is None:
            attribute_replies(drafts, in_chat=self._asker.fields.chat is not None)
        return self._write(drafts, "messages")

    def messages(self, session: str | None = None, *, limit: int = 50) -> list[Memory]:
        """Return the latest messages of a session, oldest first."""
        limit = checked(Count, limit, "limit")
        return memories.messages(self._runtime.database, self._asker, _session(session), limit)

    def recall(
        self,
        query: str | Sequence[float] | NDArray[Any],
        *,
        limit: int = 10,
        min_score: float | None = None,
        now: Moment | None = None,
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
        search = Search.of(_arguments(locals()))
        runtime = self._runtime
        chosen = _NO_POLICY if search.policy is None else runtime.policies.get(search.policy)
        return recall(
            runtime, self._asker, search, chosen, runtime.settings.task_types.get(search.task or "")
        )

    def get(self, id: str, *, projects: Sequence[str] | Literal["*"] | None = None) -> Memory:
        """Return a memory. One that the scope may not read is NotFound, as an unknown id is."""
        searched = Filters.of({"projects": projects}).projects
        return memories.get(self._runtime.database, self._asker, _memory_id(id), searched)

    def memories(self, **filters: Unpack[FilterArguments]) -> Iterator[Memory]:
        """Go through all that pass the filters, oldest first."""
        Filters.of(filters)
        return self._following(self.page(limit=limits.RESULTS, **filters), filters)

    def page(self, *, limit: int = 50, cursor: str | None = None, **filters: Unpack[FilterArguments]) -> Page:
        """Return part of what `memories` would. Give a page's `next` as the cursor for the one after."""
        listing = Listing.of({"limit": limit, "cursor": cursor, **filters})
        return memories.page(self._runtime.database, self._asker, listing)

    def forget(self, id: str) -> None:
        """Hide a memory, and all that was derived from it. It can be restored for 30 days."""
        memories.set_forgotten(self._runtime.database, self._asker, _memory_id(id), True)

    def restore(self, id: str) -> None:
        """Undo `forget`."""
        memories.set_forgotten(self._runtime.database, self._asker, _memory_id(id), False)
        self._runtime.catch_up(self._asker.tenant)

    def _following(self, page: Page, filters: FilterArguments) -> Iterator[Memory]:
        yield from page.items
        while page.next is not None:
            page = self.page(limit=limits.RESULTS, cursor=page.next, **filters)
            yield from page.items

    def _write(self, drafts: list[Draft], batch_name: str | None) -> list[Memory]:
        runtime, embedding = self._runtime, self._runtime.embedding
        embedding.prepare()
        with Pipeline(embedding, runtime.queue(self._asker.tenant, embedding)) as pipeline:
            written = memories.write(runtime.database, self._asker, drafts, batch_name, pipeline.start)
            pipeline.finish(written.unembedded)
        return written.memories


def _arguments(names: dict[str, Any]) -> dict[str, Any]:
    """Return a method's arguments from its `locals()`, with its filters among the rest."""
    return {name: value for name, value in names.items() if name not in ("self", "filters")} | {
        **names.get("filters", {})
    }


def _session(session: str | None) -> str:
    return DEFAULT_SESSION if session is None else checked_id(session, "session")


def _memory_id(id: object) -> str:
    id = checked_id(id, "id")
    try:
        return str(UUID(id))
    except ValueError:
        raise NotFound(f"There is no memory {id!r}. A memory's id is a UUID.") from None
