"""The store for asyncio."""

import asyncio
import contextvars
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from reticent.access.api import Agents, Chats, Keys, Projects, Tags, Users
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
from reticent.services import Runtime
from reticent.settings import Settings
from reticent.store import Reticent

_THREADS = 32


# TRANSITIONAL: each Twin becomes `class AsyncX(AsyncClient, X)` once X declares operations.
P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")

_ITEMS_AT_ONCE = 200


class Twin(Generic[S]):
    def __init__(self, sync: S, threads: ThreadPoolExecutor) -> None:
        self._sync = sync
        self._threads = threads

    async def _run(self, call: Callable[[], R]) -> R:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, contextvars.copy_context().run, call
        )


def awaited(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def twin(self: Twin[S], /, *arguments: P.args, **named: P.kwargs) -> R:
        return await self._run(lambda: method(self._sync, *arguments, **named))

    return twin


def streamed(
    method: Callable[Concatenate[S, P], Iterator[R]],
) -> Callable[Concatenate[Any, P], AsyncIterator[R]]:
    @functools.wraps(method)
    async def twin(self: Twin[S], /, *arguments: P.args, **named: P.kwargs) -> AsyncIterator[R]:
        items = await self._run(lambda: method(self._sync, *arguments, **named))
        while some := await self._run(lambda: list(itertools.islice(items, _ITEMS_AT_ONCE))):
            for item in some:
                yield item

    return twin


class AsyncDebug(AsyncClient, Debug):
    pass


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


class AsyncUsers(AsyncClient, Users):
    pass


class AsyncAgents(AsyncClient, Agents):
    pass


class AsyncProjects(AsyncClient, Projects):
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


class AsyncReticent(Twin[Reticent]):
    """A `Reticent` whose methods are awaited. It connects in `async with`, or on first use.

    A write whose task is cancelled may still be stored.
    """

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        runtime = Runtime(Settings.of({"database_url": database_url, "tenant": tenant, **settings}))
        # Threads of its own, so that a slow call never starves the loop's default ones.
        self._attach(Reticent._on(runtime.owner()), ThreadPoolExecutor(_THREADS, "reticent"))

    async def __aenter__(self) -> Self:
        try:
            await self._run(self._sync._runtime.open)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def tenant(self) -> str:
        return self._sync.tenant

    @property
    def database_url(self) -> str:
        """A URL that `psql` accepts."""
        return self._sync.database_url

    async def authenticate(self, bearer: str) -> "AsyncReticent":
        """Return the store as an API key or a token may use it."""
        view = AsyncReticent.__new__(AsyncReticent)
        view._attach(await self._run(lambda: self._sync.authenticate(bearer)), self._threads)
        return view

    @functools.wraps(Reticent.scope)
    def scope(self, **fields: Any) -> AsyncScope:
        return AsyncScope(transport_of(self._sync.scope(**fields)), self._threads)

    apply = awaited(Reticent.apply)
    reembed = awaited(Reticent.reembed)
    costs = awaited(Reticent.costs)
    calibrate = awaited(Reticent.calibrate)
    close = awaited(Reticent.close)

    def _attach(self, store: Reticent, threads: ThreadPoolExecutor) -> None:
        super().__init__(store, threads)
        self.users = AsyncUsers(transport_of(store), threads)
        self.agents = AsyncAgents(transport_of(store), threads)
        self.projects = AsyncProjects(transport_of(store), threads)
        self.chats = AsyncChats(transport_of(store), threads)
        self.tags = AsyncTags(transport_of(store), threads)
        self.keys = AsyncKeys(transport_of(store), threads)
        self.audit = AsyncAudit(transport_of(store), threads)
        self.privacy = AsyncPrivacy(transport_of(store), threads)
        self.redaction = AsyncRedactionSetting(transport_of(store), threads)
        self.debug = AsyncDebug(transport_of(store), threads)
        self.jobs = AsyncJobs(transport_of(store), threads)
        self.templates = AsyncTemplates(transport_of(store), threads)
        self.prices = AsyncPrices(transport_of(store), threads)
        self.layers = store.layers
        self.policies = store.policies
