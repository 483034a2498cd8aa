"""The library's `Scope`, method for method: what each returns, its route, and what checks its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from reticent.model import limits
from reticent.model.access import Period, Reading
from reticent.model.answers import Answer, AskRequest, Context, ContextRequest, ExtractRequest, Fact
from reticent.model.checking import checked, own_arguments
from reticent.model.drafts import DEFAULT_SESSION, Message, Note, Revision
from reticent.model.fields import (
    Amount,
    Count,
    Id,
    Kind,
    Label,
    Moment,
    Stars,
    Status,
    TimeToLive,
    Visibility,
)
from reticent.model.memory import Degraded, ForgetReport, Hit, Hits, Memory, Page, Skipped
from reticent.model.search import Filters, Listing, Projects, Search
from reticent.model.timeline import (
    Approval,
    Branch,
    Changes,
    Choices,
    Difference,
    Event,
    Events,
    Following,
    Link,
    LinkFields,
    Merge,
    Review,
    Reviews,
    ReviewStatus,
)
from reticent.remote.calls import batch, part, present, segment
from reticent.remote.files import Files, Reach
from reticent.remote.imports import Imports
from reticent.remote.streams import RemoteAnswerStream, following
from reticent.remote.wire import decoded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from reticent.client.scope.answering import AskArguments, PromptArguments
    from reticent.client.scope.reading import FilterArguments


@dataclass
class _Recalled:
    hits: list[Hit]
    degraded: Degraded
    skipped: Skipped | None = None
    cached: bool = False


class _Reading(Period):
    id: Id | None = None


class RemoteScope(Files, Imports):
    """A `Scope` whose calls go to a server. Each method does what the one of that name in `Scope` says."""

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
        return self._call(Memory, "POST /memories", Note, locals())

    def remember_many(self, notes: Iterable[str | Mapping[str, Any]]) -> list[Memory]:
        given = {"notes": batch(Note, notes, "notes", bare="text")}
        return self._call(list[Memory], "POST /memories/batch", {"notes": Any}, given)

    def add_messages(
        self, messages: Iterable[Mapping[str, Any]], *, session: str | None = None
    ) -> list[Memory]:
        given = {"messages": batch(Message, messages, "messages"), "session": session}
        return self._call(list[Memory], "POST /messages", {"messages": Any, "session": Id | None}, given)

    def set_session_ttl(self, session: str | None, ttl: timedelta | float | None) -> int:
        fields = {"ttl": checked(TimeToLive | None, ttl, "ttl"), **self._fields}
        route = f"PUT /sessions/{segment(DEFAULT_SESSION if session is None else session, 'session')}/ttl"
        return decoded(int, part(self._wire.send(route, fields), "memories"))

    def messages(self, session: str | None = None, *, limit: int = 50) -> list[Memory]:
        return self._call(list[Memory], "GET /messages", {"session": Id | None, "limit": Count}, locals())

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
        found = self._call(_Recalled, "POST /recall", Search, locals())
        hits = Hits(found.hits, found.degraded, found.skipped)
        hits.cached = found.cached
        return hits

    def get(
        self, id: str, *, projects: Reach = None, as_of: Moment | None = None, known_at: Moment | None = None
    ) -> Memory:
        return self._call(Memory, "GET /memories/{id}", Filters, locals())

    def memories(self, **filters: Unpack[FilterArguments]) -> Iterator[Memory]:
        def all_from(page: Page[Memory]) -> Iterator[Memory]:
            yield from page.items
            while page.next is not None:
                page = self.page(limit=limits.RESULTS, cursor=page.next, **filters)
                yield from page.items

        return all_from(self.page(limit=limits.RESULTS, cursor=None, **filters))

    def page(
        self, *, limit: int = 50, cursor: str | None = None, **filters: Unpack[FilterArguments]
    ) -> Page[Memory]:
        return self._call(Page[Memory], "GET /memories", Listing, locals())

    def readers(
        self,
        id: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        limit: int = 50,
    ) -> list[Reading]:
        return self._call(list[Reading], "GET /readers", _Reading, locals())

    def context(self, query: str, **options: Unpack[PromptArguments]) -> Context:
        fields = present(ContextRequest.of({"query": query, **options}).given())
        return decoded(Context, self._wire.send("POST /context", fields | self._fields))

    @overload
    def ask(
        self, prompt: str, *, stream: Literal[False] = False, **options: Unpack[AskArguments]
    ) -> Answer: ...

    @overload
    def ask(
        self, prompt: str, *, stream: Literal[True], **options: Unpack[AskArguments]
    ) -> RemoteAnswerStream: ...

    def ask(
        self, prompt: str, *, stream: bool = False, **options: Unpack[AskArguments]
    ) -> Answer | RemoteAnswerStream:
        fields = present(AskRequest.of({"prompt": prompt, **options}).given()) | self._fields
        if stream:
            return RemoteAnswerStream(self._wire, fields | {"stream": True})
        return decoded(Answer, self._wire.send("POST /ask", fields))

    def extract(self, texts: Sequence[str], *, instructions: str | None = None) -> list[Fact]:
        return self._call(list[Fact], "POST /extract", ExtractRequest, locals())

    def revise(
        self,
        id: str,
        text: str | None = None,
        *,
        valid_from: Moment | None = None,
        visibility: Visibility | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        status: Status | None = None,
        rationale: str | None = None,
        options: Sequence[str] | None = None,
        detach: bool = False,
        expected_version: int | None = None,
    ) -> Memory:
        return self._call(Memory, "PATCH /memories/{id}", Revision, locals())

    def revert(self, id: str, *, version: int | None = None) -> Memory:
        return self._call(Memory, "POST /memories/{id}/revert", {"version": Amount | None}, locals())

    def rate(self, id: str, stars: float) -> Memory:
        return self._call(Memory, "POST /memories/{id}/rate", {"stars": Stars}, locals())

    def forget(self, id: str) -> ForgetReport:
        report = self._send("DELETE /memories/{id}", {}, locals())
        return ForgetReport(str(id), [], 0) if report is None else decoded(ForgetReport, report)

    def restore(self, id: str) -> None:
        self._send("POST /memories/{id}/restore", {}, locals())

    def history(self, id: str, *, projects: Reach = None) -> list[Memory]:
        return self._call(list[Memory], "GET /memories/{id}/history", Filters, locals())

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
        given = own_arguments(locals())
        events = Events(next=cursor)
        while True:
            page = self._call(Page[Event], "GET /changes", Changes, given | {"cursor": events.next})
            events.extend(page.items)
            events.next = page.next
            if limit is not None or page.next is None:
                return events

    def follow(
        self,
        *,
        since: Moment | None = None,
        query: str | None = None,
        kinds: Sequence[Kind] | None = None,
        projects: Reach = None,
        cursor: str | None = None,
    ) -> Iterator[Event]:
        return following(self._wire, present(Following.of(own_arguments(locals())).given()) | self._fields)

    def link(
        self,
        id: str,
        name: str,
        to: str | None = None,
        *,
        url: str | None = None,
        read_at: Moment | None = None,
    ) -> Link:
        return decoded(Link, self._set_link("POST", id, name=name, to=to, url=url, read_at=read_at))

    def unlink(self, id: str, name: str, to: str | None = None, *, url: str | None = None) -> None:
        self._set_link("DELETE", id, name=name, to=to, url=url)

    def links(self, id: str, *, projects: Reach = None) -> list[Link]:
        return self._call(list[Link], "GET /memories/{id}/links", Filters, locals())

    def dependents(self, id: str, *, name: str = "depends_on", projects: Reach = None) -> list[Memory]:
        return self._call(
            list[Memory],
            "GET /memories/{id}/dependents",
            {"name": Label, "projects": Projects | None},
            locals(),
        )

    def create_branch(self, name: str) -> Branch:
        return self._call(Branch, "POST /branches", {"name": Id}, locals())

    def branches(self) -> list[Branch]:
        return self._call(list[Branch], "GET /branches", {}, {})

    def compare_branch(self, name: str) -> list[Difference]:
        return self._call(list[Difference], "GET /branches/{name}/differences", {}, locals())

    def merge_branch(
        self, name: str, *, keep: Mapping[str, Literal["branch", "main"]] | None = None
    ) -> Merge:
        return self._call(
            Merge, "POST /branches/{name}/merge", {"keep": Choices}, {"name": name, "keep": keep or {}}
        )

    def drop_branch(self, name: str) -> None:
        self._send("DELETE /branches/{name}", {}, locals())

    def reviews(
        self, *, status: ReviewStatus = "open", limit: int = 50, cursor: str | None = None
    ) -> Page[Review]:
        return self._call(Page[Review], "GET /reviews", Reviews, locals())

    def approve(self, id: str, *, keep: str | None = None, text: str | None = None) -> Memory | None:
        memory = part(self._send("POST /reviews/{id}/approve", Approval, locals()), "memory")
        return None if memory is None else decoded(Memory, memory)

    def reject(self, id: str) -> None:
        self._send("POST /reviews/{id}/reject", {}, locals())

    def _set_link(self, method: str, id: str, **fields: object) -> Any:
        route = f"{method} /memories/{segment(id, 'id')}/links"
        return self._wire.send(route, present(LinkFields.of(fields, named="The link").given()) | self._fields)
