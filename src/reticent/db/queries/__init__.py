"""Named statements. Each starts at a line `-- name --` in one of this folder's files."""

import re
from dataclasses import fields
from functools import cache
from importlib.resources import files

from reticent.model.memory import Memory

_STORED_AS_ID = {"user", "agent", "project", "chat"}
# What a statement writes as {memory}: the columns of a Memory, in its order.
_MEMORY = ", ".join(
    f"{field.name}_id" if field.name in _STORED_AS_ID else field.name for field in fields(Memory)
)


def named(name: str) -> bytes:
    return _statements()[name]


@cache
def _statements() -> dict[str, bytes]:
    statements = {}
    for file in files(__name__).iterdir():
        if file.name.endswith(".sql"):
            _, *parts = re.split(r"^-- (\w+) --$", file.read_text("utf-8"), flags=re.MULTILINE)
            for name, text in zip(parts[::2], parts[1::2], strict=True):
                statements[name] = text.replace("{memory}", _MEMORY).strip().encode()
    return statements
