"""LangGraph's filters on values, and its patterns for namespaces."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from reticent.errors import InvalidInput

Test = Callable[[Any], bool]

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def value_test(wanted: Mapping[str, Any] | None) -> Test:
    """Built before any item is read, so that a wrong filter is refused by an empty store too."""
    tests = {name: _test(part) for name, part in (wanted or {}).items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests.items())
    )


def _test(wanted: Any) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(name).startswith("$") for name in wanted):
            return value_test(wanted)
        tests = [_comparison(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = [_test(part) for part in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(part) for test, part in zip(tests, value, strict=True))
        )
    return lambda value: bool(value == wanted)


def _comparison(name: str, operand: Any) -> Test:
    if name in ("$eq", "$ne"):
        return lambda value: bool(value == operand) == (name == "$eq")
    if name not in _ORDERS:
        raise InvalidInput(f"filter has the unknown operator {name!r}. Use $eq, $ne, $gt, $gte, $lt or $lte.")
    if not isinstance(operand, int | float | str):
        raise InvalidInput(f"filter: {name} takes a number or a string.")

    def test(value: Any) -> bool:
        try:
            return bool(_ORDERS[name](_number(value), _number(operand)))
        except (TypeError, ValueError):
            return isinstance(value, str) and isinstance(operand, str) and bool(_ORDERS[name](value, operand))

    return test


def _number(value: Any) -> float:
    return value if isinstance(value, int) else float(value)


def has_path(namespace: tuple[str, ...], end: str, path: tuple[str, ...]) -> bool:
    if len(namespace) < len(path):
        return False
    labels = namespace[: len(path)] if end == "prefix" else namespace[len(namespace) - len(path) :]
    return all(wanted in ("*", label) for wanted, label in zip(path, labels, strict=True))
