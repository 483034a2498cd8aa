"""Named queries. Each starts at a line `-- name --` in a feature's queries.sql."""

import re
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_STORED_AS_ID = {"user", "agent", "project", "chat"}
_row_types: dict[str, Any] = {}


def row_type(record: type[T]) -> type[T]:
    """Let queries write {memory} for the columns of the dataclass Memory, in its order, and likewise for others."""
    _row_types[record.__name__.lower()] = record
    return record


@cache
def load_query(name: str) -> bytes:
    return re.sub(r"(?<!')\{(\w+)\}", lambda found: _columns(found[1]), _queries()[name]).encode()


@cache
def _queries() -> dict[str, str]:
    queries = {}
    for file in Path(__file__).parents[1].glob("*/queries.sql"):
        _, *parts = re.split(r"^-- (\w+) --$", file.read_text("utf-8"), flags=re.MULTILINE)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            if name in queries:
                raise ValueError(f"The query {name} is defined twice.")
            queries[name] = text.strip()
    return queries


def _columns(record: str) -> str:
    names = (field.name for field in fields(_row_types[record]))
    return ", ".join(f"{name}_id" if name in _STORED_AS_ID else name for name in names)
