"""The same store for asyncio. Each method is the sync one, run in a thread, so the logic exists once."""

import asyncio
import contextvars
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from reticent.client.audit import Audit
from reticent.client.caller import Caller
from reticent.client.directory import Agents, Chats, Projects, Tags, Users
from reticent.client.exchange import AnswerStream
from reticent.client.jobs import Jobs
from reticent.client.keys import Keys
from reticent.client.prompts import Prices, Templates
from reticent.client.runtime import Runtime
from reticent.client.scope import Scope
from reticent.client.scope.timeline import Stream
from reticent.client.store import Reticent
from reticent.model.answers import Answer
from reticent.model.timeline import Event
from reticent.settings import Settings

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")

_THREADS = 32
_ITEMS_AT_ONCE = 200


class _Twin(Generic[S]):
    def __init__(self, sync: S, threads: ThreadPoolExecutor) -> None:
        self._sync = sync
        self._threads = threads

    async def _run(self, call: Callable[[], R]) -> R:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, contextvars.copy_context().run, call
        )


def _awaited(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def twin(self: _Twin[S], /, *arguments: P.args, **named: P.kwargs) -> R:
        return await self._run(lambda: method(self._sync, *arguments, **named))

    return twin


def _streamed(
    method: Callable[Concatenate[S, P], Iterator[R]],
) -> Callable[Concatenate[Any, P], AsyncIterator[R]]:
    @functools.wraps(method)
    async def twin(self: _Twin[S], /, *arguments: P.args, **named: P.kwargs) -> AsyncIterator[R]:
        items = await self._run(lambda: method(self._sync, *arguments, **named))
        while some := await self._run(lambda: list(itertools.islice(items, _ITEMS_AT_ONCE))):
            for item in some:
                yield item

    return twin


@functools.wraps(Scope.follow)
async def _followed(self: "AsyncScope", /, **given: Any) -> AsyncIterator[Event]:
    """It waits in the loop, so that it holds no thread and can be cancelled."""
    stream = Stream(given)
    while True:
        await self._run(lambda: stream.ask(self._sync))
        for event in stream.fresh():
            yield event
        await asyncio.sleep(stream.pause)


def _with(method: Callable[Concatenate[S, P], Scope]) -> Callable[Concatenate[Any, P], "AsyncScope"]:
    @functools.wraps(method)
    def twin(self: _Twin[S], /, *arguments: P.args, **named: P.kwargs) -> AsyncScope:
        return AsyncScope(method(self._sync, *arguments, **named), self._threads)

    return twin


class AsyncScope(_Twin[Scope]):
    """A `Scope` whose methods are awaited. `memories` and `follow` are read with `async for`."""

    remember = _awaited(Scope.remember)
    remember_many = _awaited(Scope.remember_many)
    add_messages = _awaited(Scope.add_messages)
    set_session_ttl = _awaited(Scope.set_session_ttl)
    messages = _awaited(Scope.messages)
    recall = _awaited(Scope.recall)
    get = _awaited(Scope.get)
    page = _awaited(Scope.page)
    context = _awaited(Scope.context)
    extract = _awaited(Scope.extract)
    readers = _awaited(Scope.readers)
    revise = _awaited(Scope.revise)
    revert = _awaited(Scope.revert)
    rate = _awaited(Scope.rate)
    forget = _awaited(Scope.forget)
    restore = _awaited(Scope.restore)
    history = _awaited(Scope.history)
    changes = _awaited(Scope.changes)
    link = _awaited(Scope.link)
    unlink = _awaited(Scope.unlink)
    links = _awaited(Scope.links)
    dependents = _awaited(Scope.dependents)
    create_branch = _awaited(Scope.create_branch)
    branches = _awaited(Scope.branches)
    compare_branch = _awaited(Scope.compare_branch)
    merge_branch = _awaited(Scope.merge_branch)
    drop_branch = _awaited(Scope.drop_branch)
    reviews = _awaited(Scope.reviews)
    approve = _awaited(Scope.approve)
    reject = _awaited(Scope.reject)
    memories = _streamed(Scope.memories)
    follow = _followed

    @functools.wraps(Scope.ask)
    async def ask(self, prompt: str, *, stream: bool = False, **options: Any) -> "Answer | AsyncAnswerStream":
        if stream:
            return AsyncAnswerStream(
                await self._run(lambda: self._sync.ask(prompt, stream=True, **options)), self._threads
            )
        return await self._run(lambda: self._sync.ask(prompt, stream=False, **options))


class AsyncAnswerStream(_Twin[AnswerStream], AsyncIterator[str]):
    """An `AnswerStream` that is read with `async for`."""

    close = _awaited(AnswerStream.close)

    async def __anext__(self) -> str:
        if (words := await self._run(lambda: next(self._sync, None))) is None:
            raise StopAsyncIteration
        return words

    @property
    def answer(self) -> Answer | None:
        return self._sync.answer


class AsyncUsers(_Twin[Users]):
    put = _awaited(Users.put)
    get = _awaited(Users.get)
    list = _awaited(Users.list)
    add_alias = _awaited(Users.add_alias)
    remove_alias = _awaited(Users.remove_alias)
    merge = _awaited(Users.merge)


class AsyncAgents(_Twin[Agents]):
    put = _awaited(Agents.put)
    get = _awaited(Agents.get)
    list = _awaited(Agents.list)


class AsyncProjects(_Twin[Projects]):
    put = _awaited(Projects.put)
    get = _awaited(Projects.get)
    list = _awaited(Projects.list)
    add = _awaited(Projects.add)
    remove = _awaited(Projects.remove)
    move = _awaited(Projects.move)


class AsyncChats(_Twin[Chats]):
    put = _awaited(Chats.put)
    get = _awaited(Chats.get)
    list = _awaited(Chats.list)
    add = _awaited(Chats.add)
    remove = _awaited(Chats.remove)


class AsyncTags(_Twin[Tags]):
    put = _awaited(Tags.put)
    get = _awaited(Tags.get)
    list = _awaited(Tags.list)
    restrict = _awaited(Tags.restrict)
    unrestrict = _awaited(Tags.unrestrict)


class AsyncKeys(_Twin[Keys]):
    create = _awaited(Keys.create)
    create_login = _awaited(Keys.create_login)
    trust_postgrest = _awaited(Keys.trust_postgrest)
    list = _awaited(Keys.list)
    revoke = _awaited(Keys.revoke)


class AsyncAudit(_Twin[Audit]):
    log = _awaited(Audit.log)
    identify = _awaited(Audit.identify)


class AsyncTemplates(_Twin[Templates]):
    put = _awaited(Templates.put)
    get = _awaited(Templates.get)
    list = _awaited(Templates.list)
    history = _awaited(Templates.history)
    pin = _awaited(Templates.pin)
    roll_back = _awaited(Templates.roll_back)


class AsyncPrices(_Twin[Prices]):
    put = _awaited(Prices.put)
    remove = _awaited(Prices.remove)
    list = _awaited(Prices.list)


class AsyncJobs(_Twin[Jobs]):
    run = _awaited(Jobs.run)
    list = _awaited(Jobs.list)


class AsyncReticent(_Twin[Reticent]):
    """A `Reticent` whose methods are awaited. It connects in `async with`, or on first use.

    A write whose task is cancelled may still be stored.
    """

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        runtime = Runtime(Settings.of({"database_url": database_url, "tenant": tenant, **settings}))
        # Threads of its own, so that a slow call never starves the loop's default ones.
        self._attach(Reticent._on(Caller.owning(runtime)), ThreadPoolExecutor(_THREADS, "reticent"))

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

    scope = _with(Reticent.scope)
    apply = _awaited(Reticent.apply)
    reembed = _awaited(Reticent.reembed)
    costs = _awaited(Reticent.costs)
    calibrate = _awaited(Reticent.calibrate)
    close = _awaited(Reticent.close)

    def _attach(self, store: Reticent, threads: ThreadPoolExecutor) -> None:
        super().__init__(store, threads)
        self.users = AsyncUsers(store.users, threads)
        self.agents = AsyncAgents(store.agents, threads)
        self.projects = AsyncProjects(store.projects, threads)
        self.chats = AsyncChats(store.chats, threads)
        self.tags = AsyncTags(store.tags, threads)
        self.keys = AsyncKeys(store.keys, threads)
        self.audit = AsyncAudit(store.audit, threads)
        self.jobs = AsyncJobs(store.jobs, threads)
        self.templates = AsyncTemplates(store.templates, threads)
        self.prices = AsyncPrices(store.prices, threads)
        self.layers = store.layers
        self.policies = store.policies
