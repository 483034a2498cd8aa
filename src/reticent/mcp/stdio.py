"""Serves one client, which started this process, on stdin and stdout."""

import asyncio
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from typing import Any

from pydantic import SecretStr
from pydantic_settings import BaseSettings

from reticent.client import operating, tool_calls
from reticent.client.store import Reticent
from reticent.mcp.server import create_server
from reticent.model.errors import InvalidInput, Unavailable
from reticent.settings import Settings


class _Environment(BaseSettings):
    # An empty key must not pass for none, which would open the database's own credentials.
    model_config = {**Settings.model_config, "env_ignore_empty": False}

    key: SecretStr | None = None


def serve(
    store: Reticent, scope: Mapping[str, Any], *, key: str | None, tenant: str | None, read_only: bool
) -> None:
    """Serve until stdin ends."""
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
        async with stdio_server() as (incoming, outgoing):
            # The SDK diverts the descriptor, but what Python had buffered would reach the client at the end.
            with redirect_stdout(sys.stderr):
                # Clients wait only briefly for the handshake, and a first use has downloads to make.
                operating.warm_up_meanwhile(store)
                await server.run(incoming, outgoing, server.create_initialization_options())

    # A bad flag or key stops the command now. An outage is told by each call, for as long as it lasts.
    with suppress(Unavailable):
        admitted().scope(**scope)
    asyncio.run(run())
