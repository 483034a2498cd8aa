"""Routes for versions and changes."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from reticent.client import operating
from reticent.client.scope.timeline import Stream
from reticent.client.store import Reticent
from reticent.http.events import error_event, event_stream
from reticent.http.guard import Store, authenticated, guarded_router
from reticent.http.shapes import InQuery, Items, PathId, Scoped, ScopedQuery
from reticent.model import limits
from reticent.model.drafts import Revision
from reticent.model.errors import ReticentError
from reticent.model.fields import Amount, Count, Stars
from reticent.model.memory import Memory, Page
from reticent.model.timeline import Changes, Event, Following

router = guarded_router("time")

_HEARTBEAT_SECONDS = 15


class RevisionRequest(Scoped, Revision):
    pass


class RevertRequest(Scoped):
    version: Amount | None = None


class RatingRequest(Scoped):
    stars: Stars


class ChangesQuery(ScopedQuery, Changes):
    limit: Count = limits.RESULTS


class FollowingQuery(ScopedQuery, Following):
    pass


@router.patch("/memories/{id}")
def revise(store: Store, id: PathId, body: RevisionRequest) -> Memory:
    """Make a new version. What is left out stays as it is."""
    return body.scope(store).revise(id, **body.arguments())


@router.post("/memories/{id}/revert")
def revert(store: Store, id: PathId, body: RevertRequest | None = None) -> Memory:
    """Undo the last revision, or go back to a version."""
    body = body or RevertRequest()
    return body.scope(store).revert(id, version=body.version)


@router.post("/memories/{id}/rate")
def rate(store: Store, id: PathId, body: RatingRequest) -> Memory:
    return body.scope(store).rate(id, body.stars)


@router.get("/memories/{id}/history")
def history(store: Store, id: PathId, query: InQuery[ScopedQuery]) -> Items[Memory]:
    return Items(query.scope(store).history(id, **query.arguments()))


@router.get("/changes")
def list_changes(store: Store, query: InQuery[ChangesQuery]) -> Page[Event]:
    """What was recorded in a period, oldest first. Give `next` as `cursor` until it is null."""
    events = query.scope(store).changes(**{**query.arguments(), "limit": query.limit})
    return Page(events, events.next)


@router.get(
    "/changes/stream",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
def follow(
    request: Request,
    store: Store,
    query: InQuery[FollowingQuery],
    last_event_id: Annotated[str | None, Header()] = None,
) -> StreamingResponse:
    """Changes as server-sent events, from now, from `since`, or after `Last-Event-ID`."""
    stream = Stream({**query.arguments(), "cursor": last_event_id or query.cursor})
    stream.ask(query.scope(store))
    return event_stream(_events(request, store, query, stream))


async def _events(
    request: Request, store: Reticent, query: FollowingQuery, stream: Stream
) -> AsyncIterator[bytes]:
    def ask() -> None:
        # The credential may have been revoked, or have expired.
        stream.ask(query.scope(operating.with_labels_of(store, authenticated(request))))

    beat_at = 0.0
    while True:
        for event in stream.fresh():
            yield b"id: %s\ndata: %s\n\n" % (str(event.cursor).encode(), to_json(event))
        # An id with no data moves the client's place, so it misses nothing even before its first event.
        if time.monotonic() > beat_at and stream.cursor is not None:
            beat_at = time.monotonic() + _HEARTBEAT_SECONDS
            yield b"id: %s\n\n" % stream.cursor.encode()
        if request.app.state.is_stopping():
            return
        await asyncio.sleep(stream.pause)
        try:
            await run_in_threadpool(ask)
        except ReticentError as error:
            yield error_event(error)
            return
