"""From a method's arguments to a request.

Arguments pass the library's own checks first. That gives its messages, and leaves only values that JSON can hold.
"""

from collections.abc import Iterable, Mapping
from itertools import islice
from string import Formatter
from typing import Any, TypeVar, get_origin
from urllib.parse import quote

from reticent.model import limits
from reticent.model.checking import Input, checked, checked_id, items, own_arguments
from reticent.model.errors import LimitExceeded
from reticent.model.scope import ScopeFields
from reticent.remote.wire import Wire, decoded

T = TypeVar("T")
# The library's description of a call's arguments, or the kind of each.
Shape = type[Input] | Mapping[str, Any]


class Calls:
    def __init__(self, wire: Wire, fields: ScopeFields, is_service: bool) -> None:
        self._wire = wire
        self._fields = present(fields.given()) | ({"service": True} if is_service else {})

    def __repr__(self) -> str:
        named = (f"{name}={value!r}" for name, value in sorted(self._fields.items()))
        return f"RemoteScope({', '.join(named)})"

    def _call(self, kind: type[T], route: str, shape: Shape, arguments: dict[str, Any]) -> T:
        answer = self._send(route, shape, arguments)
        return decoded(kind, part(answer, "items") if get_origin(kind) is list else answer)

    def _send(self, route: str, shape: Shape, arguments: dict[str, Any]) -> Any:
        """`arguments` are a method's `locals()`. Those that the route names go into its path."""
        given = own_arguments(arguments)
        in_path = {name: given.pop(name) for _, name, _, _ in Formatter().parse(route) if name}
        if isinstance(shape, Mapping):
            fields = {name: checked(shape[name], value, name) for name, value in given.items()}
        else:
            fields = shape.of(given).given()
        path = route.format_map({name: segment(value, name) for name, value in in_path.items()})
        return self._wire.send(path, present(fields) | self._fields)


def present(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def part(answer: object, name: str) -> Any:
    return answer.get(name) if isinstance(answer, dict) else None


def segment(id: object, named: str) -> str:
    # Bare dots would be read as steps along the path.
    return quote(checked_id(id, named), safe="").replace(".", "%2E")


def batch(shape: type[Input], given: Iterable[object], named: str, bare: str | None = None) -> list[Input]:
    """It is never split, since it must be stored whole or not at all. A string stands for the field `bare`."""
    some = list(islice(items(given, named), limits.HTTP_BATCH_ITEMS + 1))
    if len(some) > limits.HTTP_BATCH_ITEMS:
        raise LimitExceeded(
            f"{named} has more than {limits.HTTP_BATCH_ITEMS:,} items, the limit over HTTP. Send fewer."
        )
    return [
        shape.of({bare: one} if bare and isinstance(one, str) else one, named=f"{named}[{index}]")
        for index, one in enumerate(some)
    ]
