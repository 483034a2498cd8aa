"""Named statements. Each starts at a line `-- name --` in one of this folder's files."""

import re
from dataclasses import fields
from functools import cache
from importlib.resources import files

from reticent.model.credentials import Key
from reticent.model.directory import Agent
from reticent.model.memory import Memory
from reticent.model.privacy import Erasure, Hold
from reticent.model.timeline import Branch, Link

_STORED_AS_ID = {"user", "agent", "project", "chat"}
# A statement writes {memory} for the columns of a Memory, in its order, and likewise for the others.
_RECORDS = (Memory, Key, Agent, Link, Branch, Erasure, Hold)


def named(name: str) -> bytes:
    return _statements()[name]


@cache
def _statements() -> dict[str, bytes]:
    statements = {}
    for file in files(__name__).iterdir():
        if file.name.endswith(".sql"):
            _, *parts = re.split(r"^-- (\w+) --$", file.read_text("utf-8"), flags=re.MULTILINE)
            for name, text in zip(parts[::2], parts[1::2], strict=True):
                statements[name] = _expanded(text).strip().encode()
    return statements


def _expanded(statement: str) -> str:
    for record in _RECORDS:
        names = (field.name for field in fields(record))
        columns = ", ".join(f"{name}_id" if name in _STORED_AS_ID else name for name in names)
        statement = statement.replace(f"{{{record.__name__.lower()}}}", columns)
    return statement
