"""How a sync method becomes an awaited one: it runs in a thread, so the logic exists once."""

import asyncio
import contextvars
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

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
