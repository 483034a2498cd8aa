"""The streamable HTTP transport. It is stateless: each request gets its own server."""

from collections.abc import Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from reticent.core import limits
from reticent.core.extras import needs_extra
from reticent.files.json_escapes import without_lone_surrogates
from reticent.mcp.server import create_server
from reticent.store import Reticent

with needs_extra("mcp", "The MCP server"):
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager


async def handle_request(
    request: Request, store: Reticent, scope: Mapping[str, Any], *, allow_sharing: bool
) -> Response:
    """The caller has checked the credential and the Origin."""
    # The SDK's parser rejects lone surrogates. Going through Latin-1 leaves all other bytes unchanged.
    body = without_lone_surrogates((await request.body()).decode("latin-1")).encode("latin-1")
    unread: list[Message] = [{"type": "http.request", "body": body}]
    sent: list[Message] = []

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    async def send(message: Message) -> None:
        sent.append(message)

    # A server for each request cannot mix up two callers, and needs no lifespan in the application.
    transport = StreamableHTTPSessionManager(
        create_server(lambda: store, scope, allow_sharing=allow_sharing),
        stateless=True,
        json_response=True,
        max_request_body_size=limits.HTTP_BODY_BYTES,
    )
    async with transport.run():
        await transport.handle_request(request.scope, receive, send)
    if not sent:
        # The client disconnected.
        return Response(status_code=400)
    start, *parts = sent
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in start["headers"]}
    return Response(b"".join(part.get("body", b"") for part in parts), start["status"], headers)
