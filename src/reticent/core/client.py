"""Typed methods, written once, that work locally and remotely, and in sync and async code."""

import asyncio
import contextvars
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, overload

from reticent.core.operations import Operation

P = ParamSpec("P")
R = TypeVar("R")


class Transport(Protocol):
    def send(self, operation: Operation[R], arguments: Mapping[str, Any]) -> R: ...


class Client:
    """A scope, or a group of a store's methods such as `store.users`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport


class AsyncClient(Client):
    """Put it first among a class's bases, and each inherited `Method` is awaited. They run in threads."""

    def __init__(self, transport: Transport, threads: ThreadPoolExecutor) -> None:
        super().__init__(transport)
        self._threads = threads

    def __init_subclass__(cls) -> None:
        for name, function in inspect.getmembers(cls, inspect.isfunction):
            if getattr(function, "is_client_method", False) and not inspect.iscoroutinefunction(function):
                setattr(cls, name, _make_async(function))


class Method(Generic[P, R]):
    """Tells type checkers that a method is awaited on an `AsyncClient`. At run time it is a plain function."""

    @overload
    def __get__(self, client: AsyncClient, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...

    @overload
    def __get__(self, client: Client, owner: type) -> Callable[P, R]: ...

    def __get__(self, client: object, owner: type) -> object:
        raise NotImplementedError


def method(function: Callable[Concatenate[Any, P], R]) -> Method[P, R]:
    """Mark a method with a body of its own. The body calls operations by `invoke`, never other methods."""
    vars(function)["is_client_method"] = True
    return cast(Method[P, R], function)


def calls(operation: Operation[R]) -> Callable[[Callable[Concatenate[Any, P], R]], Method[P, R]]:
    """Make a signature and a docstring into a method that passes its arguments to the operation, by name.

    An argument that is `...` counts as left out, for fields where None means "clear it".
    """

    def implement(declared: Callable[Concatenate[Any, P], R]) -> Method[P, R]:
        signature = inspect.signature(declared)
        rest = next((one.name for one in signature.parameters.values() if one.kind is one.VAR_KEYWORD), "")
        operation.description = operation.description or inspect.getdoc(declared)

        @functools.wraps(declared)
        def send(client: Client, /, *positional: P.args, **named: P.kwargs) -> R:
            arguments = signature.bind(client, *positional, **named).arguments
            del arguments["self"]
            arguments |= arguments.pop(rest, {})
            return invoke(
                client, operation, **{name: one for name, one in arguments.items() if one is not ...}
            )

        vars(send)["operation"] = operation
        return method(send)

    return implement


def invoke(client: Client, operation: Operation[R], /, **arguments: object) -> R:
    """Run an operation as this client. Interfaces use it for operations that have no public method."""
    return transport_of(client).send(operation, arguments)


def transport_of(client: Client) -> Transport:
    return client._transport


async def in_thread(
    threads: ThreadPoolExecutor, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs
) -> R:
    call = functools.partial(function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(threads, contextvars.copy_context().run, call)


async def iterate_in_thread(
    threads: ThreadPoolExecutor, items: Iterator[R], at_once: int = 200
) -> AsyncIterator[R]:
    while some := await in_thread(threads, list, islice(items, at_once)):
        for item in some:
            yield item


def _make_async(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    async def awaited(self: AsyncClient, /, *positional: Any, **named: Any) -> Any:
        return await in_thread(self._threads, function, self, *positional, **named)

    return awaited
