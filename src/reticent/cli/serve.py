"""Commands that run the HTTP server."""

import json
import shlex
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from socket import socket
from typing import Annotated

import typer

from reticent.access import key_operations as key_ops
from reticent.access.key_models import NewKey
from reticent.cli import allocator, demo
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import StoreFlags, option
from reticent.core.client import invoke
from reticent.core.credentials import RIGHTS
from reticent.errors import Unavailable

commands = Group()

_HOST = "127.0.0.1"
_PORT = 8470


@commands.standalone("serve")
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")] = _PORT,
    tls_cert: Annotated[
        Path | None, typer.Option(help="Serve HTTPS with this PEM certificate, followed by its chain.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(help="Its PEM private key, unless that is in the same file.")
    ] = None,
    processes: Annotated[
        int, typer.Option(min=1, help="How many processes serve. Each uses about one core.")
    ] = 1,
) -> None:
    """Run the HTTP server. Each request needs a key from `reticent keys create`."""
    from reticent.server import run
    from reticent.server.processes import run_all
    from reticent.telemetry import logs

    tls = run.tls_context(tls_cert, tls_key)
    with run.listen(host, port) as listener:
        serve_store = partial(_serve_store, tls_cert, tls_key)
        announce = partial(logs.announce, f"Reticent is listening on {run.address(listener, tls)}")
        if processes == 1:
            serve_store(listener, announce)
        else:
            logs.to_stderr("warning")
            run_all(processes, serve_store, listener, announce)


def _serve_store(
    tls_cert: Path | None, tls_key: Path | None, listener: socket, on_ready: Callable[[], object]
) -> None:
    from reticent.server import run
    from reticent.store import application_of
    from reticent.telemetry import logs

    # A spawned process has not run the command's `main`.
    allocator.limit_arenas()
    with StoreFlags().open_store() as store:
        logs.to_stderr(application_of(store).settings.log_level)
        run.serve(store, listener, on_ready, run.tls_context(tls_cert, tls_key))


@commands.standalone("start")
def start(
    with_demo: Annotated[
        bool, option("Load a small story into the tenant `demo`, and show it.", "--demo")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"The port; by default {_PORT}, or a free one.")
    ] = None,
) -> None:
    """Run the server on this machine alone, and print a link to the dashboard, a new key and a request to try."""
    from reticent.dashboard import sessions
    from reticent.server import run
    from reticent.telemetry import logs

    logs.to_stderr("warning")
    try:
        listener = run.listen(_HOST, _PORT if port is None else port)
    except Unavailable:
        if port is not None:
            raise
        listener = run.listen(_HOST, 0)
    with listener, StoreFlags(demo.TENANT if with_demo else None).open_store() as store:
        if with_demo:
            demo.load(store)
            demo.show(store)
        key = store.keys.create("start", rights=["read", "write", "admin"]).secret
        # Its secret is never shown, so it is usable only while the link's session lasts. With an expiry or a user
        # of its own, each key that it creates would inherit them.
        viewer = store.keys.create("dashboard", rights=RIGHTS)
        link = sessions.link_for(store, viewer.id, demo.FIRST_PAGE if with_demo else None)
        run.serve(store, listener, lambda: _print_welcome(run.address(listener), key, link, with_demo))


@commands.custom("dashboard", key_ops.create_key, without=["rate_limit"])
def dashboard(
    invocation: Invocation[NewKey],
    url: Annotated[str, typer.Option(help="The server's address.")] = f"http://{_HOST}:{_PORT}",
    name: Annotated[
        str, typer.Option(help="The key's name, by which the log names its holder.")
    ] = "dashboard",
) -> None:
    """Print a link that signs in to the dashboard once. Without --user or --rights, it has every right."""
    from reticent.dashboard import sessions

    defaults = {"rights": None if "user" in invocation.arguments else RIGHTS, "expires_at": _tomorrow()}
    with invocation.flags.open_store() as store:
        key = invoke(store, key_ops.create_key, name=name, **defaults | invocation.arguments)
        link = url.rstrip("/") + sessions.link_for(store, key.id)
    print(json.dumps({"url": link}) if invocation.as_json else link)


def _tomorrow() -> datetime:
    return datetime.now(UTC) + timedelta(days=1)


def _print_welcome(address: str, key: str, link: str, with_demo: bool) -> None:
    if with_demo:
        requests = [("recall", {"query": demo.QUESTION, "user": "marta", "chat": "owners", "limit": 3})]
    else:
        requests = [
            ("memories", {"text": "I take my coffee black", "user": "me"}),
            ("recall", {"query": "How do I like my coffee?", "user": "me"}),
        ]
    print(f"\nReticent is listening on {address} (API docs: {address}/docs)")
    print(f"The dashboard, by a link that signs in once: {address}{link}")
    print(f"Your key, shown this once: {key}\n\nTry, in another terminal:\n")
    for route, body in requests:
        headers = ["-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"]
        print("  " + shlex.join(["curl", "-s", f"{address}/v1/{route}", *headers, "-d", json.dumps(body)]))
    print("\nCtrl-C stops the server. PostgreSQL stays up until `reticent db stop`.", flush=True)
