"""The header Idempotency-Key."""

import hashlib
import json
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from reticent.client.idempotency import AlreadyApplied, Once
from reticent.model import limits
from reticent.model.errors import Conflict, Forbidden, InvalidInput, NotFound

HEADER = "Idempotency-Key"
REPLAYED = "Idempotent-Replayed"

# Routes of many transactions. Each is safe to run again after a crash, and counts as done when it ends.
_IN_STEPS = ("import_file", "run_jobs", "repair")
# To answer a repeat of these, a model would be paid again, or the answer would be of a second change.
_TOLD_ONCE = ("ask", "chat_completions", "roll_back_template", "run_jobs", "repair")


def key_of(request: Request) -> str | None:
    keys = request.headers.getlist(HEADER)
    if not keys or request.method == "GET":
        return None
    if len(keys) > 1 or not 0 < len(keys[0]) <= limits.ID_CHARACTERS:
        raise InvalidInput(
            f"Give the header {HEADER} once, with 1 to {limits.ID_CHARACTERS} characters. A random UUID is best."
        )
    return keys[0]


def once_of(request: Request) -> Once | None:
    once: Once | None = getattr(request.state, "once", None)
    return once


def is_repeat(request: Request) -> bool:
    once = once_of(request)
    return once is not None and once.is_repeat


async def handled_once(
    route: APIRoute,
    request: Request,
    key: str,
    content: bytes,
    handle: Callable[[Request], Awaitable[Response]],
) -> Response:
    """`content` is a hash of the body."""
    bearer = request.headers["authorization"].partition(" ")[2].strip()
    asked = _fingerprint(request, content)
    can_replay, in_steps = route.name not in _TOLD_ONCE, route.name in _IN_STEPS
    once = Once(request.state.store, bearer, key, asked, can_replay=can_replay, in_steps=in_steps)
    request.state.once = once
    try:
        await run_in_threadpool(once.look)
        if not in_steps:
            request.state.store = once.store()
        response = await handle(request)
        if in_steps and not can_replay:
            await run_in_threadpool(once.finish, [])
    except (Conflict, Forbidden, InvalidInput, NotFound):
        # Whatever is in the way now, the request did succeed.
        if not once.is_repeat:
            raise
        if route.status_code != 204:
            raise AlreadyApplied from None
        return Response(status_code=204)
    return response


def _fingerprint(request: Request, content: bytes) -> bytes:
    headers = sorted(pair for pair in request.headers.items() if pair[0].startswith("x-reticent-"))
    query = sorted(request.query_params.multi_items(), key=lambda pair: pair[0])
    asked = [request.method, request.scope["path"], query, headers, content.hex()]
    return hashlib.sha256(json.dumps(asked).encode()).digest()
