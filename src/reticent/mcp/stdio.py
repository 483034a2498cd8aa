"""Serves one client, which started this process, on stdin and stdout."""

import asyncio
import io
import os
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from typing import Any

from pydantic import SecretStr
from pydantic_settings import BaseSettings

from reticent.core.caller import caller_of
from reticent.errors import InvalidInput, Unavailable
from reticent.files.json_escapes import without_lone_surrogates
from reticent.mcp.server import create_server
from reticent.settings import Settings
from reticent.store import Reticent, application_of, with_caller


class _Environment(BaseSettings):
    # An empty key must not count as no key, because then the server would run with the database's full rights.
    model_config = {**Settings.model_config, "env_ignore_empty": False}

    key: SecretStr | None = None


class _SanitizedLines(io.TextIOWrapper):
    """Replaces lone surrogates, which the SDK's parser rejects."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return without_lone_surrogates(super().readline(size))


def _detach_stdin() -> _SanitizedLines:
    """Move stdin to a private descriptor, so that a child process such as PostgreSQL cannot consume messages."""
    stream = os.fdopen(os.dup(0), "rb")
    os.dup2(devnull := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(devnull)
    return _SanitizedLines(stream, encoding="utf-8", errors="replace")


def _read_only(store: Reticent) -> Reticent:
    credential = caller_of(store).credential
    credential.require("read")
    return with_caller(store, credential=replace(credential, rights=("read",)))


def serve(
    store: Reticent,
    scope: Mapping[str, Any],
    *,
    key: str | None,
    tenant: str | None,
    read_only: bool,
    allow_sharing: bool,
) -> None:
    """Serve until stdin ends."""
    from anyio import wrap_file
    from mcp.server.stdio import stdio_server

    if key is None and (found := _Environment().key) is not None:
        key = found.get_secret_value()
    if key is not None and not (key := key.strip()):
        raise InvalidInput("The key is empty. Give one, or leave out both --key and RETICENT_KEY.")

    def authenticate() -> Reticent:
        view = store if key is None else store.authenticate(key)
        if tenant not in (None, view.tenant):
            raise InvalidInput("The key belongs to another tenant than --tenant names. Leave --tenant out.")
        return _read_only(view) if read_only else view

    async def run() -> None:
        server = create_server(authenticate, scope, allow_sharing=allow_sharing)
        async with stdio_server(wrap_file(_detach_stdin())) as (incoming, outgoing):
            # The SDK redirects the descriptor, but Python's buffered output would still reach the client at exit.
            with redirect_stdout(sys.stderr):
                # Clients wait only briefly for the handshake, and the first use downloads a model.
                application_of(store).background.start("warm up", application_of(store).warm_up)
                await server.run(incoming, outgoing, server.create_initialization_options())

    # A bad flag or key stops the command now. An outage does not: each call reports it while it lasts.
    with suppress(Unavailable):
        authenticate().scope(**scope)
    asyncio.run(run())
