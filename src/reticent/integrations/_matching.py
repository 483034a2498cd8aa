"""Evaluates LangGraph's value filters and namespace patterns."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from reticent.errors import InvalidInput

Predicate = Callable[[Any], bool]

_COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def compile_filter(condition: Mapping[str, Any] | None) -> Predicate:
    """Compile a filter before any item is read, so that an invalid one is rejected even if the store is empty."""
    checks = {name: _compile(part) for name, part in (condition or {}).items()}
    return lambda value: (
        isinstance(value, dict) and all(check(value.get(name)) for name, check in checks.items())
    )


def _compile(condition: Any) -> Predicate:
    if isinstance(condition, Mapping):
        if not any(str(name).startswith("$") for name in condition):
            return compile_filter(condition)
        checks = [_comparison(name, operand) for name, operand in condition.items()]
        return lambda value: all(check(value) for check in checks)
    if isinstance(condition, list | tuple):
        checks = [_compile(part) for part in condition]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(checks)
            and all(check(part) for check, part in zip(checks, value, strict=True))
        )
    return lambda value: bool(value == condition)


def _comparison(name: str, operand: Any) -> Predicate:
    if name in ("$eq", "$ne"):
        return lambda value: bool(value == operand) == (name == "$eq")
    if name not in _COMPARISONS:
        raise InvalidInput(f"filter has the unknown operator {name!r}. Use $eq, $ne, $gt, $gte, $lt or $lte.")
    if not isinstance(operand, int | float | str):
        raise InvalidInput(f"filter: {name} takes a number or a string.")

    def check(value: Any) -> bool:
        try:
            return bool(_COMPARISONS[name](_number(value), _number(operand)))
        except (TypeError, ValueError):
            return (
                isinstance(value, str)
                and isinstance(operand, str)
                and bool(_COMPARISONS[name](value, operand))
            )

    return check


def _number(value: Any) -> float:
    return value if isinstance(value, int) else float(value)


def matches_path(namespace: tuple[str, ...], match_type: str, path: tuple[str, ...]) -> bool:
    if len(namespace) < len(path):
        return False
    labels = namespace[: len(path)] if match_type == "prefix" else namespace[len(namespace) - len(path) :]
    return all(pattern in ("*", label) for pattern, label in zip(path, labels, strict=True))
