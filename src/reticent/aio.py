"""The store for asyncio."""

import asyncio
import functools
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, Unpack

from reticent.access.api import Agents, Chats, Groups, Keys, Projects, Tags, Users
from reticent.answers.api import Prices, Templates
from reticent.answers.models import Answer
from reticent.answers.operations import ask
from reticent.answers.streaming import AnswerStream
from reticent.changes.models import Event
from reticent.changes.operations import follow
from reticent.core.client import AsyncClient, in_thread, invoke, iterate_in_thread, transport_of
from reticent.diagnostics.api import Debug
from reticent.jobs.api import Jobs
from reticent.memories.filters import FilterArguments
from reticent.memories.models import Memory
from reticent.privacy.api import Audit, ExportArguments, Privacy
from reticent.redaction.api import RedactionSetting
from reticent.scope import Scope, ScopeMethods
from reticent.store import Reticent, application_of, create_unopened
from reticent.store_methods import StoreMethods

_THREADS = 32


class AsyncScope(AsyncClient, ScopeMethods):
    """A `Scope` whose methods are awaited. `memories` and `follow` are read with `async for`."""

    @functools.wraps(Scope.memories)
    async def memories(self, **filters: Unpack[FilterArguments]) -> AsyncIterator[Memory]:
        memories = await in_thread(self._threads, Scope(self._transport).memories, **filters)
        async for memory in iterate_in_thread(self._threads, memories):
            yield memory

    @functools.wraps(Scope.follow)
    async def follow(self, **wanted: Any) -> AsyncIterator[Event]:
        # It waits in the event loop, so that it holds no thread and can be cancelled.
        feed = await in_thread(self._threads, invoke, self, follow, **wanted)
        while True:
            for event in feed.fresh():
                yield event
            await asyncio.sleep(feed.pause)
            await in_thread(self._threads, feed.poll)

    @functools.wraps(Scope.ask)
    async def ask(self, prompt: str, *, stream: bool = False, **options: Any) -> "Answer | AsyncAnswerStream":
        answer = await in_thread(self._threads, invoke, self, ask, prompt=prompt, stream=stream, **options)
        return answer if isinstance(answer, Answer) else AsyncAnswerStream(answer, self._threads)


class AsyncAnswerStream(AsyncIterator[str]):
    """An `AnswerStream` that is read with `async for`."""

    def __init__(self, stream: AnswerStream, threads: ThreadPoolExecutor) -> None:
        self._stream = stream
        self._threads = threads

    async def __anext__(self) -> str:
        if (words := await in_thread(self._threads, next, self._stream, None)) is None:
            raise StopAsyncIteration
        return words

    @property
    def answer(self) -> Answer | None:
        return self._stream.answer

    async def close(self) -> None:
        await in_thread(self._threads, self._stream.close)


class AsyncDebug(AsyncClient, Debug):
    pass


class AsyncUsers(AsyncClient, Users):
    pass


class AsyncAgents(AsyncClient, Agents):
    pass


class AsyncProjects(AsyncClient, Projects):
    pass


class AsyncGroups(AsyncClient, Groups):
    pass


class AsyncChats(AsyncClient, Chats):
    pass


class AsyncTags(AsyncClient, Tags):
    pass


class AsyncKeys(AsyncClient, Keys):
    pass


class AsyncAudit(AsyncClient, Audit):
    pass


class AsyncPrivacy(AsyncClient, Privacy):
    @functools.wraps(Privacy.export)
    async def export(self, **options: Unpack[ExportArguments]) -> AsyncIterator[bytes]:  # type: ignore[override]
        chunks = await in_thread(self._threads, super().export, **options)
        async for chunk in iterate_in_thread(self._threads, chunks):
            yield chunk


class AsyncTemplates(AsyncClient, Templates):
    pass


class AsyncPrices(AsyncClient, Prices):
    pass


class AsyncRedactionSetting(AsyncClient, RedactionSetting):
    pass


class AsyncJobs(AsyncClient, Jobs):
    pass


class AsyncReticent(AsyncClient, StoreMethods[AsyncScope]):
    """A `Reticent` whose methods are awaited. It connects in `async with`, or on first use.

    A write whose task is cancelled may still be stored.
    """

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        store = create_unopened("library", {"database_url": database_url, "tenant": tenant, **settings})
        # Its own threads, so that a slow call never starves the event loop's default executor.
        self._wrap(store, ThreadPoolExecutor(_THREADS, "reticent"))

    async def __aenter__(self) -> Self:
        try:
            await in_thread(self._threads, application_of(self._store).open)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def tenant(self) -> str:
        return self._store.tenant

    @property
    def database_url(self) -> str:
        """A URL that `psql` accepts."""
        return self._store.database_url

    async def authenticate(self, bearer: str) -> "AsyncReticent":
        """Return the store as an API key or a token may use it."""
        store = await in_thread(self._threads, self._store.authenticate, bearer)
        return AsyncReticent.__new__(AsyncReticent)._wrap(store, self._threads)

    async def close(self) -> None:
        await in_thread(self._threads, self._store.close)

    def _make_scope(self, fields: dict[str, Any], is_service: bool) -> AsyncScope:
        return AsyncScope(transport_of(self._store.scope(**fields, service=is_service)), self._threads)

    def _wrap(self, store: Reticent, threads: ThreadPoolExecutor) -> Self:
        transport = transport_of(store)
        super().__init__(transport, threads)
        self._store = store
        self.users: AsyncUsers = AsyncUsers(transport, threads)
        self.agents: AsyncAgents = AsyncAgents(transport, threads)
        self.projects: AsyncProjects = AsyncProjects(transport, threads)
        self.groups: AsyncGroups = AsyncGroups(transport, threads)
        self.chats: AsyncChats = AsyncChats(transport, threads)
        self.tags: AsyncTags = AsyncTags(transport, threads)
        self.keys: AsyncKeys = AsyncKeys(transport, threads)
        self.audit: AsyncAudit = AsyncAudit(transport, threads)
        self.privacy: AsyncPrivacy = AsyncPrivacy(transport, threads)
        self.redaction: AsyncRedactionSetting = AsyncRedactionSetting(transport, threads)
        self.debug: AsyncDebug = AsyncDebug(transport, threads)
        self.jobs: AsyncJobs = AsyncJobs(transport, threads)
        self.templates: AsyncTemplates = AsyncTemplates(transport, threads)
        self.prices: AsyncPrices = AsyncPrices(transport, threads)
        self.layers = store.layers
        self.policies = store.policies
        return self
