"""Runs the application on a socket."""

import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from reticent.client import operating
from reticent.client.idempotency import keep_marks_tidy
from reticent.client.store import Reticent
from reticent.http.app import create_app
from reticent.model.errors import Unavailable
from reticent.monitoring import traces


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


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(store: Reticent, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in flight."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    operating.warm_up(store)
    operating.keep_up(store, with_jobs=operating.settings_of(store).serve_jobs)
    keep_marks_tidy(store)
    # Uvicorn's access log would hold query strings, which name users.
    app = create_app(store)
    server = Server(uvicorn.Config(app, access_log=False, log_config=None))
    app.state.is_stopping = lambda: server.should_exit
    # Uvicorn raises the signal again once it has stopped, which by default would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with traces.exporting():
        server.run([listener])
