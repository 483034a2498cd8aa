"""Routes for notes, messages and recall."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Response
from pydantic import BeforeValidator, Field

from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import Batch, FilterQuery, InQuery, Items, PathId, Scoped, ScopedQuery, as_json
from reticent.model.access import Period, Reading
from reticent.model.drafts import Message, Note
from reticent.model.fields import Count, Id, Time, TimeToLive
from reticent.model.memory import Degraded, ForgetReport, Hit, Memory, Page, Skipped, described
from reticent.model.search import Search

router = guarded_router("memories")


class NoteRequest(Scoped, Note):
    pass


class NotesRequest(Scoped):
    notes: Batch[
        Annotated[Note, BeforeValidator(lambda note: {"text": note} if isinstance(note, str) else note)]
    ]


class MessagesRequest(Scoped):
    messages: Batch[Message]
    session: Id | None = None


class MessagesQuery(Scoped):
    session: Id | None = None
    limit: Count = 50


class PageQuery(FilterQuery):
    limit: Count = 50
    cursor: Id | None = None


class ViewQuery(ScopedQuery):
    as_of: Time | None = None
    known_at: Time | None = None


class TimeToLiveRequest(Scoped):
    ttl: TimeToLive | None = Field(description="In seconds. Null takes the limit away.")


class ReadersQuery(Scoped, Period):
    id: Id | None = None


class RecallRequest(Scoped, Search):
    pass


@dataclass
class Recalled:
    hits: list[Hit]
    degraded: Degraded
    skipped: Skipped | None = None
    cached: bool = False


@router.post("/memories", status_code=201)
def remember(store: Store, body: NoteRequest) -> Memory:
    """Store a note. If an equal one is already in its place, answer with that."""
    return body.scope(store).remember(**body.arguments())


@router.post("/memories/batch", status_code=201)
def remember_many(store: Store, body: NotesRequest) -> Items[Memory]:
    """Store all of these notes or none. A note may be just a string."""
    return Items(body.scope(store).remember_many(note.given() for note in body.notes))


@router.get("/memories")
def list_memories(store: Store, query: InQuery[PageQuery]) -> Page[Memory]:
    """List memories, oldest first. Give `next` as `cursor` until it is null."""
    return query.scope(store).page(**query.arguments())


@router.get("/memories/{id}")
def get_memory(store: Store, id: PathId, query: InQuery[ViewQuery]) -> Memory:
    return query.scope(store).get(id, **query.arguments())


@router.delete(
    "/memories/{id}",
    response_model=ForgetReport,
    responses={204: {"description": "Nothing else went with it."}},
)
def forget(store: Store, id: PathId, query: InQuery[Scoped]) -> ForgetReport | Response:
    """Forget a memory, and report what went with it. It can be restored for 30 days."""
    report = query.scope(store).forget(id)
    return report if report.total else Response(status_code=204)


@router.post("/memories/{id}/restore", status_code=204)
def restore(store: Store, id: PathId, body: Scoped | None = None) -> None:
    (body or Scoped()).scope(store).restore(id)


@router.post("/messages", status_code=201)
def add_messages(store: Store, body: MessagesRequest) -> Items[Memory]:
    """Store all of these messages or none, in order."""
    messages = (message.given() for message in body.messages)
    return Items(body.scope(store).add_messages(messages, session=body.session))


@router.get("/messages")
def list_messages(store: Store, query: InQuery[MessagesQuery]) -> Items[Memory]:
    """List the latest messages of a session, oldest first."""
    return Items(query.scope(store).messages(**query.arguments()))


@router.put("/sessions/{session}/ttl")
def set_session_ttl(store: Store, session: PathId, body: TimeToLiveRequest) -> dict[str, int]:
    """Let a session expire once it has had no message for this long."""
    return {"memories": body.scope(store).set_session_ttl(session, body.ttl)}


@router.get("/readers")
def list_readers(store: Store, query: InQuery[ReadersQuery]) -> Items[Reading]:
    """Who read the user's own memories, newest first."""
    return Items(query.scope(store).readers(**query.arguments()))


@router.post("/recall", response_model=Recalled)
def recall(store: Store, body: RecallRequest) -> Response:
    """Find the memories that best answer the query, among those that everyone present may hear."""
    hits = body.scope(store).recall(**body.arguments())
    return as_json(described(hits) | ({"cached": True} if hits.cached else {}))
