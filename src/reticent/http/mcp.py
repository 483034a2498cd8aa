"""The route /mcp, with the same authentication and admission as the other routes."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response

from reticent.core import limits
from reticent.errors import Forbidden
from reticent.http import oauth
from reticent.http.guard import GuardedRoute, Store, limit_body
from reticent.http.request_fields import InQuery, ScopedRequest
from reticent.mcp import streamable
from reticent.store import application_of, with_caller


class _Route(GuardedRoute):
    is_mcp = True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_request(request: Request) -> Response:
            response = await handle(request)
            if response.status_code == 401:
                response.headers["WWW-Authenticate"] = oauth.challenge(request)
            return response

        return handle_request

    async def with_body(self, request: Request) -> Request:
        # An Origin that equals Host is not enough, because a DNS rebinding attack produces that too.
        allowed = application_of(request.app.state.store).settings.cors_origins
        if "*" not in allowed and not set(request.headers.getlist("origin")) <= set(allowed):
            raise Forbidden("Pages of this Origin may not call /mcp. Add it to RETICENT_CORS_ORIGINS.")
        request = limit_body(request, limits.HTTP_BODY_BYTES)
        # Read the body before taking a worker slot, which a slow client would otherwise hold.
        await request.body()
        return request


class _Options(ScopedRequest):
    allow_sharing: bool = False


router = APIRouter(route_class=_Route, include_in_schema=False)


# Clients try GET for a stream and DELETE to end a session. The SDK answers that neither is supported.
@router.api_route("/mcp", methods=["POST", "GET", "DELETE"])
async def mcp(request: Request, store: Store, options: InQuery[_Options]) -> Response:
    fields = options.scope_arguments(store)
    # A bad scope fails the handshake, where whoever set up the client will see it.
    store.scope(**fields)
    return await streamable.handle_request(
        request, with_caller(store, interface="mcp"), fields, allow_sharing=options.allow_sharing
    )
