"""How many requests a server holds and works on at once, in all and for each tenant.

A request waits for its turn here, on the event loop, where it costs no thread and no database connection.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from fastapi import Request

from reticent.core.caller import caller_of
from reticent.core.operations import Lane, Operation
from reticent.db.tenant_shares import Shares, TenantDatabase
from reticent.errors import LimitExceeded, Unavailable
from reticent.settings import Settings
from reticent.store import Reticent, with_caller

_LARGE_BATCH_BYTES = 16 * 2**10
_LARGE_BODY_BYTES = 2**20
_WAIT_SECONDS = 30
# For the health routes, the dashboard's files and streams.
_SPARE_THREADS = 40


class Overloaded(Unavailable):
    """The server holds all the requests that it can."""


class OverShare(LimitExceeded):
    """A tenant has all the requests in the server that it may."""


def lane_of(operation: Operation[Any] | None, request: Request) -> Lane:
    lane = "quick" if operation is None else operation.lane
    declared = request.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else None
    if lane == "batch":
        return "bulk" if size is None or size > _LARGE_BATCH_BYTES else "quick"
    return "bulk" if lane == "quick" and (size or 0) > _LARGE_BODY_BYTES else lane


@dataclass
class _Share:
    working: asyncio.Semaphore
    bulk: asyncio.Semaphore
    held: int = 0


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._most = settings.max_requests
        self._most_each = max(1, settings.max_requests * 3 // 4)
        self._working_each = max(1, settings.pool_size * 7 // 10)
        # Turns alone would not do: several tenants may wait for locks, and a call to a model takes no turn.
        self._connections = Shares(self._working_each)
        if settings.embedder_url is not None:
            # Then a request mostly waits for the embedder, and holds no connection.
            self._working_each *= 3
        self._bulk_each = max(1, settings.pool_size // 5)
        # Two tenants that are stuck leave room for a third.
        self._working = asyncio.Semaphore(3 * self._working_each)
        self._bulk = asyncio.Semaphore(2 * self._bulk_each + 1)
        self._held = 0
        self._shares: dict[str, _Share] = {}

    def limited(self, store: Reticent) -> Reticent:
        """Return the store, kept to its tenant's share of the database's connections."""
        return with_caller(
            store, database=TenantDatabase(caller_of(store).database, self._connections, store.tenant)
        )

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Count a request, before anything is known of it."""
        if self._held >= self._most:
            raise Overloaded(
                f"The server is busy with {self._most} requests. Try again shortly, add a server, or raise "
                "RETICENT_MAX_REQUESTS."
            )
        # A slow model holds a thread for each call, and the others must not queue behind those.
        threads = to_thread.current_default_thread_limiter()
        if threads.total_tokens < self._most + _SPARE_THREADS:
            threads.total_tokens = self._most + _SPARE_THREADS
        self._held += 1
        try:
            yield
        finally:
            self._held -= 1

    @asynccontextmanager
    async def sharing(self, tenant: str, lane: Lane) -> AsyncIterator[None]:
        """Count it for its tenant. Bulk work waits here, so that few large bodies are in memory at once."""
        if (share := self._shares.get(tenant)) is None:
            share = _Share(asyncio.Semaphore(self._working_each), asyncio.Semaphore(self._bulk_each))
            self._shares[tenant] = share
        if share.held >= self._most_each:
            error = OverShare(f"This tenant has {self._most_each} requests under way. Send fewer at once.")
            error.retry_after = 1
            raise error
        share.held += 1
        try:
            if lane == "bulk":
                async with share.bulk, self._bulk:
                    yield
            else:
                yield
        finally:
            share.held -= 1
            if not share.held:
                del self._shares[tenant]

    @asynccontextmanager
    async def turn(self, tenant: str, lane: Lane) -> AsyncIterator[None]:
        """Wait to be worked on. The tenant's own line comes first, so that a long one delays nobody else."""
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(_WAIT_SECONDS):
                    for line in () if lane == "model" else (self._shares[tenant].working, self._working):
                        await held.enter_async_context(line)
            except TimeoutError:
                raise Overloaded(
                    f"The request waited {_WAIT_SECONDS} seconds for its turn, and was not begun. Try again, or "
                    "raise RETICENT_POOL_SIZE."
                ) from None
            yield
