"""Serves one client, which started this process, on stdin and stdout."""

import asyncio
import io
import os
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from typing import Any

from pydantic import SecretStr
from pydantic_settings import BaseSettings

from reticent import hosting
from reticent.errors import InvalidInput, Unavailable
from reticent.files.json_escapes import without_lone_surrogates
from reticent.mcp import tool_calls
from reticent.mcp.server import create_server
from reticent.settings import Settings
from reticent.store import Reticent


class _Environment(BaseSettings):
    # An empty key must not pass for none, which would open the database's own credentials.
    model_config = {**Settings.model_config, "env_ignore_empty": False}

    key: SecretStr | None = None


class _Lines(io.TextIOWrapper):
    """The SDK's parser refuses a lone surrogate."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return without_lone_surrogates(super().readline(size))


def _taken_stdin() -> _Lines:
    """A child process, such as PostgreSQL's, must not read the client's messages."""
    own = os.fdopen(os.dup(0), "rb")
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    return _Lines(own, encoding="utf-8", errors="replace")


def serve(
    store: Reticent, scope: Mapping[str, Any], *, key: str | None, tenant: str | None, read_only: bool
) -> None:
    """Serve until stdin ends."""
    from anyio import wrap_file
    from mcp.server.stdio import stdio_server

    if key is None and (found := _Environment().key) is not None:
        key = found.get_secret_value()
    if key is not None and not (key := key.strip()):
        raise InvalidInput("The key is empty. Give one, or leave out both --key and RETICENT_KEY.")

    def admitted() -> Reticent:
        allowed = store if key is None else store.authenticate(key)
        if tenant not in (None, allowed.tenant):
            raise InvalidInput("The key belongs to another tenant than --tenant names. Leave --tenant out.")
        return tool_calls.reading_only(allowed) if read_only else allowed

    async def run() -> None:
        server = create_server(admitted, scope)
        async with stdio_server(wrap_file(_taken_stdin())) as (incoming, outgoing):
            # The SDK diverts the descriptor, but what Python had buffered would reach the client at the end.
            with redirect_stdout(sys.stderr):
                # Clients wait only briefly for the handshake, and a first use has downloads to make.
                hosting.warm_up_meanwhile(store)
                await server.run(incoming, outgoing, server.create_initialization_options())

    # A bad flag or key stops the command now. An outage is told by each call, for as long as it lasts.
    with suppress(Unavailable):
        admitted().scope(**scope)
    asyncio.run(run())
