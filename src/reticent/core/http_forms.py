"""How an operation's request and result look over HTTP. The server and the remote client both follow it."""

from dataclasses import make_dataclass
from functools import cache
from string import Formatter
from typing import Any, get_args, get_origin

from reticent.core.operations import Operation, ResponseBody


class Batch:
    """Marks a list field whose length HTTP limits."""


class WholeBody:
    """Marks the field that is the request's whole body. The other fields then go in the query string."""


def path_fields(route: str) -> list[str]:
    return [name for _, name, _, _ in Formatter().parse(route) if name]


def has_query_string(route: str) -> bool:
    return route.startswith(("GET ", "DELETE "))


@cache
def response_body(operation: Operation[Any]) -> ResponseBody:
    if operation.body is not None:
        return operation.body
    kind = operation.result_type
    is_list = get_origin(kind) is list
    if (name := operation.envelope or ("items" if is_list else None)) is None:
        return ResponseBody(kind, lambda result, request: result, lambda value, request: value)
    title = f"{get_args(kind)[0].__name__}_list" if is_list else f"{operation.name}_result"
    schema = _envelope("".join(word[0].upper() + word[1:] for word in title.split("_")), name, kind)
    return ResponseBody(
        schema, lambda result, request: {name: result}, lambda value, request: getattr(value, name)
    )


@cache
def _envelope(title: str, field: str, kind: Any) -> type:
    return make_dataclass(title, [(field, kind)])
