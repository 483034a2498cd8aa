"""The table of operations. Each is declared once, and every interface is derived from the declaration.

An operation is a function of a `Call`, optionally a request model, and the services that it names. Modules that declare
operations load no driver and no model, so that the remote client and `--help` stay light: they import services for type
checking only.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack

from reticent.core.fields import Right
from reticent.core.validation import Input

R = TypeVar("R")

# A batch is quick or bulk by its size.
Lane = Literal["quick", "batch", "bulk", "model"]
Logged = Literal["always", "if_read", "never"]


@dataclass(frozen=True)
class Replay:
    """How a repeated write is answered. `save` may return only ids and numbers: erasure does not delete it."""

    load: Callable[..., Any]  # It gets the call, its request, and what was saved.
    save: Callable[[Any], object] = lambda result: None
    # Whether `load` also gets the handler's services, after those arguments.
    takes_services: bool = False


@dataclass(frozen=True)
class ResponseBody:
    """A result's form over HTTP, where that is not the result itself. Each function also gets the request."""

    schema: Any
    encode: Callable[[Any, Any], object]  # None is sent as status 204.
    decode: Callable[[Any, Any], Any]  # It gets an instance of the schema, or None.


@dataclass(eq=False)
class Operation(Generic[R]):
    handler: Callable[..., R]
    # A method and a path under /v1. Without one, only hand-written routes and commands reach the operation.
    route: str | None
    # The credential needs one of `right`, and all of `also_needs`.
    right: Right | tuple[Right, ...]
    also_needs: tuple[Right, ...] = ()
    # Whether it acts for a scope, whose fields the caller gives beside the request.
    scoped: bool = True
    # Its name in the access log, if that is not the function's.
    logged_as: str | None = None
    # "if_read" is for polls: they are logged only if they fail or return memories. "never" is for an interface's own
    # bookkeeping, such as a session's. Neither counts towards rate limits.
    logged: Logged = "always"
    status: int = 200
    lane: Lane = "quick"
    # By default, it only reads if its route is a GET or its right is "read".
    writes: bool | None = None
    # With an idempotency key: "atomic" runs the handler in one transaction; "manual" leaves that to the handler's
    # `call.write_once()`; "steps" is for work that takes many transactions, and is safe to run again.
    commit: Literal["atomic", "manual", "steps"] = "atomic"
    # By default it follows from the result's type: see `idempotency`.
    replay: Replay | None = None
    # Whether it changes what exists, so that cached search results may be wrong afterwards.
    clears_cache: bool = True
    # Whether the compliance log records each call, before it runs.
    compliance_logged: bool = False
    # The JSON field that holds the result. A list's is "items".
    envelope: str | None = None
    body: ResponseBody | None = None
    description: str | None = field(init=False)

    def __post_init__(self) -> None:
        self.description = inspect.getdoc(self.handler)

    @property
    def name(self) -> str:
        return self.handler.__name__

    @property
    def rights(self) -> tuple[Right, ...]:
        return (self.right,) if isinstance(self.right, str) else self.right

    @cached_property
    def is_write(self) -> bool:
        if self.writes is not None:
            return self.writes
        return not ((self.route or "").startswith("GET ") or "read" in self.rights)

    @cached_property
    def is_maintenance(self) -> bool:
        """Whether one statement may have to go through all of a tenant's memories, and so has a longer time limit."""
        return self.lane == "bulk" or not {"read", "write"}.issuperset(self.rights)

    @property
    def result_type(self) -> Any:
        return self.handler.__annotations__["return"]

    @cached_property
    def request_type(self) -> type[Input] | None:
        kinds = self.handler.__annotations__.values()
        return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Input)), None)

    @cached_property
    def service_names(self) -> list[str]:
        return list(inspect.signature(self.handler).parameters)[2 if self.request_type else 1 :]

    def parse(self, arguments: Mapping[str, Any]) -> Input:
        return (self.request_type or Input).of(arguments)


class _Options(TypedDict, total=False):
    also_needs: tuple[Right, ...]
    scoped: bool
    logged_as: str
    logged: Logged
    status: int
    lane: Lane
    writes: bool
    commit: Literal["atomic", "manual", "steps"]
    replay: Replay
    clears_cache: bool
    compliance_logged: bool
    envelope: str
    body: ResponseBody


OPERATIONS: dict[str, Operation[Any]] = {}


def operation(
    route: str | None = None, *, right: Right | tuple[Right, ...], **options: Unpack[_Options]
) -> Callable[[Callable[..., R]], Operation[R]]:
    """Declare an operation. The function's name is its id in the OpenAPI document."""

    def declare(handler: Callable[..., R]) -> Operation[R]:
        declared = Operation(handler, route, right, **options)
        if OPERATIONS.setdefault(declared.name, declared) is not declared:
            raise ValueError(f"The operation {declared.name} is declared twice.")
        return declared

    return declare
