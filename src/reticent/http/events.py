"""Server-sent events."""

from collections.abc import AsyncIterator, Generator

import anyio
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool

from reticent.errors import ReticentError, public_name

MEDIA_TYPE = "text/event-stream"


def event(data: object, name: str | None = None) -> bytes:
    return (f"event: {name}\n".encode() if name else b"") + b"data: %s\n\n" % to_json(data)


def error_event(error: ReticentError) -> bytes:
    return event({"error": public_name(error), "detail": str(error)}, "error")


def event_stream(events: Generator[bytes] | AsyncIterator[bytes]) -> StreamingResponse:
    flowing = _close_after(events) if isinstance(events, Generator) else events
    return StreamingResponse(
        flowing, 200, {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}, MEDIA_TYPE
    )


async def _close_after(events: Generator[bytes]) -> AsyncIterator[bytes]:
    """When the client leaves, the model behind the stream must be let go at once."""
    try:
        async for one in iterate_in_threadpool(events):
            yield one
    finally:
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(events.close)
