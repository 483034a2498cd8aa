"""The stream of changes."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from reticent.changes import operations
from reticent.changes.models import FollowRequest
from reticent.changes.operations import ChangeFeed
from reticent.core.client import invoke
from reticent.errors import ReticentError
from reticent.http.events import error_event, event_stream
from reticent.http.guard import Store, authenticate, guarded_router
from reticent.http.request_fields import InQuery, ScopedQuery
from reticent.store import Reticent

router = guarded_router("changes")

_HEARTBEAT_SECONDS = 15


class FollowingQuery(ScopedQuery, FollowRequest):
    pass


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
    wanted = {**query.arguments(), "cursor": last_event_id or query.cursor}
    stream = invoke(query.scope(store), operations.follow, **wanted)
    return event_stream(_events(request, store, query, stream))


async def _events(
    request: Request, store: Reticent, query: FollowingQuery, stream: ChangeFeed
) -> AsyncIterator[bytes]:
    def ask() -> None:
        # The credential may have been revoked, or have expired.
        authenticate(request)
        stream.poll()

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
