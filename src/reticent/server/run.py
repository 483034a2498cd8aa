"""Runs the application on a socket."""

import gc
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from reticent.errors import InvalidInput, Unavailable
from reticent.server.app import create_app
from reticent.store import Reticent, application_of
from reticent.telemetry import traces

# Longer than a load balancer's usual minute, or it would send requests into connections that are closing.
_IDLE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, UnicodeError, TypeError) as error:
        raise Unavailable(
            f"Cannot listen on {host} port {port}: {error}. Choose another --host or --port."
        ) from None
    # Accepted sockets inherit it. Without it, each answer waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def tls_context(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    """Without `key`, the certificate's file must hold it too."""
    if certificate is None:
        if key is not None:
            raise InvalidInput("--tls-key needs its certificate. Give --tls-cert too.")
        return None

    def no_password() -> str:
        raise InvalidInput("The TLS key has a password. Remove it with: openssl pkey -in KEY -out PLAIN")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, no_password)
    except OSError as error:
        raise InvalidInput(
            f"Cannot serve TLS with {certificate} and {key or 'no --tls-key'}: {error}. Give a certificate and its "
            "own private key, as PEM files."
        ) from None
    return context


def address(listener: socket.socket, tls: ssl.SSLContext | None = None) -> str:
    host, port = listener.getsockname()[:2]
    scheme = "http" if tls is None else "https"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def serve(
    store: Reticent,
    listener: socket.socket,
    on_ready: Callable[[], object],
    tls: ssl.SSLContext | None = None,
    build_app: Callable[[Reticent], FastAPI] = create_app,
) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in flight."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            # Otherwise each full collection walks all the modules and routes again.
            gc.freeze()
            on_ready()

    application_of(store).warm_up()
    application_of(store).worker.start(with_scheduled_jobs=application_of(store).settings.serve_jobs)
    app = build_app(store)
    config = uvicorn.Config(
        app,
        # Uvicorn's access log would hold query strings, which name users.
        access_log=False,
        log_config=None,
        # The application reads them, from the proxies that its settings trust.
        proxy_headers=False,
        timeout_keep_alive=_IDLE_SECONDS,
        ssl_context_factory=None if tls is None else lambda config, default: tls,
    )
    server = Server(config)
    app.state.is_stopping = lambda: server.should_exit
    # Uvicorn raises the signal again once it has stopped, which by default would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with traces.export_spans():
        server.run([listener])
