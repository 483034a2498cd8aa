"""Applies a reverse proxy's X-Forwarded-* headers."""

import re
from typing import Any, cast

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

_HOST = re.compile(rb"([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?")


class TrustedProxyMiddleware:
    """Takes the scheme, the client and the host from X-Forwarded-* headers, if a trusted address sent them."""

    def __init__(self, app: ASGIApp, trusted: list[str]) -> None:
        self._app = ProxyHeadersMiddleware(cast(Any, app), "*" if "*" in trusted else trusted)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (scope.get("client") or [None])[0] in self._app.trusted_hosts:
            forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-host")
            # A proxy may add to what the client sent, so only the last is its own.
            if _HOST.fullmatch(host := forwarded.rpartition(b",")[2].strip()):
                others = (pair for pair in scope["headers"] if pair[0] != b"host")
                scope["headers"] = [(b"host", host), *others]
        await cast(ASGIApp, self._app)(scope, receive, send)
