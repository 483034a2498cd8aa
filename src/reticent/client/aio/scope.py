"""A scope for asyncio."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable
from typing import Any, Concatenate

from reticent.client.aio.twins import P, S, Twin, awaited, streamed
from reticent.client.exchange import AnswerStream
from reticent.client.scope import Scope
from reticent.client.scope.timeline import Stream
from reticent.model.answers import Answer
from reticent.model.timeline import Event


@functools.wraps(Scope.follow)
async def _followed(self: "AsyncScope", /, **given: Any) -> AsyncIterator[Event]:
    """It waits in the loop, so that it holds no thread and can be cancelled."""
    stream = Stream(given)
    while True:
        await self._run(lambda: stream.ask(self._sync))
        for event in stream.fresh():
            yield event
        await asyncio.sleep(stream.pause)


def scoped(method: Callable[Concatenate[S, P], Scope]) -> Callable[Concatenate[Any, P], "AsyncScope"]:
    @functools.wraps(method)
    def twin(self: Twin[S], /, *arguments: P.args, **named: P.kwargs) -> AsyncScope:
        return AsyncScope(method(self._sync, *arguments, **named), self._threads)

    return twin


class AsyncScope(Twin[Scope]):
    """A `Scope` whose methods are awaited. `memories` and `follow` are read with `async for`."""

    remember = awaited(Scope.remember)
    remember_many = awaited(Scope.remember_many)
    add_messages = awaited(Scope.add_messages)
    set_session_ttl = awaited(Scope.set_session_ttl)
    messages = awaited(Scope.messages)
    recall = awaited(Scope.recall)
    get = awaited(Scope.get)
    page = awaited(Scope.page)
    context = awaited(Scope.context)
    extract = awaited(Scope.extract)
    readers = awaited(Scope.readers)
    revise = awaited(Scope.revise)
    revert = awaited(Scope.revert)
    rate = awaited(Scope.rate)
    forget = awaited(Scope.forget)
    restore = awaited(Scope.restore)
    history = awaited(Scope.history)
    changes = awaited(Scope.changes)
    link = awaited(Scope.link)
    unlink = awaited(Scope.unlink)
    links = awaited(Scope.links)
    dependents = awaited(Scope.dependents)
    create_branch = awaited(Scope.create_branch)
    branches = awaited(Scope.branches)
    compare_branch = awaited(Scope.compare_branch)
    merge_branch = awaited(Scope.merge_branch)
    drop_branch = awaited(Scope.drop_branch)
    reviews = awaited(Scope.reviews)
    approve = awaited(Scope.approve)
    reject = awaited(Scope.reject)
    ingest = awaited(Scope.ingest)
    import_file = awaited(Scope.import_file)
    imports = awaited(Scope.imports)
    narrow_import = awaited(Scope.narrow_import)
    forget_import = awaited(Scope.forget_import)
    restore_import = awaited(Scope.restore_import)
    documents = awaited(Scope.documents)
    read_document = awaited(Scope.read_document)
    forget_document = awaited(Scope.forget_document)
    restore_document = awaited(Scope.restore_document)
    memories = streamed(Scope.memories)
    follow = _followed

    @functools.wraps(Scope.ask)
    async def ask(self, prompt: str, *, stream: bool = False, **options: Any) -> "Answer | AsyncAnswerStream":
        if stream:
            return AsyncAnswerStream(
                await self._run(lambda: self._sync.ask(prompt, stream=True, **options)), self._threads
            )
        return await self._run(lambda: self._sync.ask(prompt, stream=False, **options))


class AsyncAnswerStream(Twin[AnswerStream], AsyncIterator[str]):
    """An `AnswerStream` that is read with `async for`."""

    close = awaited(AnswerStream.close)

    async def __anext__(self) -> str:
        if (words := await self._run(lambda: next(self._sync, None))) is None:
            raise StopAsyncIteration
        return words

    @property
    def answer(self) -> Answer | None:
        return self._sync.answer
