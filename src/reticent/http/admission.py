"""Admission control: limits on queued and running requests, for the server and for each tenant.

A request waits for a slot here, on the event loop, where it costs no thread and no database connection.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from fastapi import Request

from reticent.core.caller import caller_of
from reticent.core.operations import Lane, Operation
from reticent.db import time_limits
from reticent.db.tenant_shares import Shares, TenantDatabase
from reticent.errors import LimitExceeded, Unavailable
from reticent.settings import Settings
from reticent.store import Reticent, with_caller

_LARGE_BATCH_BYTES = 16 * 2**10
_LARGE_BODY_BYTES = 2**20
_WAIT_SECONDS = 30
# A request that takes longer is waiting for something, and gives the server's slot to the next. It keeps its tenant's.
_TURN_SECONDS = 1.0
# A tenant may hold this many times the requests that the server still has room for, so some room is always left.
_SHARE_OF_ROOM = 3
# For tenants that have no bulk work under way.
_SPARE_BULK_SLOTS = 4
# A statement that is quicker than this finishes even without its client.
_ABANDONED_SECONDS = 1.0
# For the health routes, the dashboard's files and streams.
_SPARE_THREADS = 40


class Overloaded(Unavailable):
    """The server has reached its limit of concurrent requests."""


class TenantOverloaded(LimitExceeded):
    """A tenant has reached its limit of concurrent requests."""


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
    bulk: int = 0
    held: int = 0


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._max_requests = settings.max_requests
        self._max_per_tenant = max(1, settings.max_requests * 3 // 4)
        self._slots_per_tenant = max(1, settings.pool_size * 7 // 10)
        # Slots do not bound connections: several tenants may wait for locks, and a call to a model takes no slot.
        self._connections = Shares(self._slots_per_tenant, settings.pool_size)
        if settings.embedder_url is not None:
            # Then a request mostly waits for the embedder, and holds no connection.
            self._slots_per_tenant *= 3
        self._bulk_per_tenant = max(1, settings.pool_size // 5)
        self._working = asyncio.Semaphore(3 * self._slots_per_tenant)
        self._bulk = 0
        self._bulk_ended = asyncio.Event()
        self._held = 0
        self._held_by_tenants = 0
        self._shares: dict[str, _Share] = {}

    def limit_connections(self, store: Reticent) -> Reticent:
        """Return the store, kept to its tenant's share of the database's connections."""
        return with_caller(
            store, database=TenantDatabase(caller_of(store).database, self._connections, store.tenant)
        )

    @contextmanager
    def count_request(self) -> Iterator[None]:
        """Count a request towards the server's limit, before it is authenticated."""
        if self._held >= self._max_requests:
            raise Overloaded(
                f"The server is busy with {self._max_requests} requests. Try again shortly, add a server, or raise "
                "RETICENT_MAX_REQUESTS."
            )
        # A slow model holds a thread for each call, and the others must not queue behind those.
        threads = to_thread.current_default_thread_limiter()
        if threads.total_tokens < self._max_requests + _SPARE_THREADS:
            threads.total_tokens = self._max_requests + _SPARE_THREADS
        self._held += 1
        try:
            yield
        finally:
            self._held -= 1

    @asynccontextmanager
    async def count_for_tenant(self, tenant: str, lane: Lane) -> AsyncIterator[None]:
        """Count a request for its tenant. Bulk work waits here, so that few large bodies are in memory at once."""
        share = self._shares.get(tenant) or _Share(asyncio.Semaphore(self._slots_per_tenant))
        room = self._max_requests - self._held_by_tenants
        if share.held and share.held >= min(self._max_per_tenant, _SHARE_OF_ROOM * room):
            error = TenantOverloaded(f"This tenant has {share.held} requests under way. Send fewer at once.")
            error.retry_after = 1
            raise error
        self._shares[tenant] = share
        share.held += 1
        self._held_by_tenants += 1
        try:
            async with self._bulk_slot(share) if lane == "bulk" else nullcontext():
                yield
        finally:
            self._held_by_tenants -= 1
            share.held -= 1
            if not share.held:
                del self._shares[tenant]

    @asynccontextmanager
    async def wait_for_slot(self, tenant: str, lane: Lane) -> AsyncIterator[None]:
        """Take a slot of the tenant's, then one of the server's, so that one tenant's queue delays no other."""
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(_WAIT_SECONDS):
                    for line in () if lane == "model" else (self._shares[tenant].working, self._turn()):
                        await held.enter_async_context(line)
            except TimeoutError:
                raise Overloaded(
                    f"The request waited {_WAIT_SECONDS} seconds for its turn, and was not begun. Try again, or "
                    "raise RETICENT_POOL_SIZE."
                ) from None
            yield

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        await self._working.acquire()
        with ExitStack() as slot:
            slot.callback(self._working.release)
            slot.callback(asyncio.get_running_loop().call_later(_TURN_SECONDS, slot.close).cancel)
            yield

    @asynccontextmanager
    async def _bulk_slot(self, share: _Share) -> AsyncIterator[None]:
        def has_room() -> bool:
            spare = 0 if share.bulk else _SPARE_BULK_SLOTS
            return share.bulk < self._bulk_per_tenant and self._bulk < 2 * self._bulk_per_tenant + spare

        while not has_room():
            await self._bulk_ended.wait()
        share.bulk += 1
        self._bulk += 1
        try:
            yield
        finally:
            share.bulk -= 1
            self._bulk -= 1
            # This wakes all that wait, in the order in which they came.
            self._bulk_ended.set()
            self._bulk_ended.clear()


@contextmanager
def ending_with_client(operation: Operation[Any] | None, request: Request) -> Iterator[None]:
    """Cancel the block's slow statements if the client disconnects. Maintenance that writes is left to finish."""
    # Bulk work includes uploads, whose bodies are still to be read from the same channel.
    if operation and (operation.lane == "bulk" or (operation.is_maintenance and operation.is_write)):
        yield
        return

    async def wait_for_disconnect() -> None:
        await asyncio.sleep(_ABANDONED_SECONDS)
        while (await request.receive())["type"] != "http.disconnect":
            pass

    watch = asyncio.create_task(wait_for_disconnect())

    def reason_to_stop(seconds: float) -> str | None:
        has_gone = watch.done() and not watch.cancelled()
        return "its client had gone" if has_gone and seconds > _ABANDONED_SECONDS else None

    try:
        with time_limits.stopping_when(reason_to_stop):
            yield
    finally:
        watch.cancel()
