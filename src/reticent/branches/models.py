"""Branches of a project, and how one differs from it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from reticent.core.fields import MemoryId
from reticent.db.queries import row_type
from reticent.memories.models import Memory


@row_type
@dataclass(frozen=True)
class Branch:
    name: str
    project: str
    user: str | None
    forked_at: datetime


@dataclass(frozen=True)
class Difference:
    """A memory that a branch changed: `base` is its version at the fork, and `main` the project's present one.

    It is a `conflict` if the project has changed it too.
    """

    id: str
    change: Literal["added", "modified", "forgotten"]
    conflict: bool
    base: Memory | None
    branch: Memory | None
    main: Memory | None


@dataclass(frozen=True)
class Merge:
    """A merge's result. If `merged` is false, nothing was changed: choose a side for each of the `conflicts`."""

    merged: bool
    differences: list[Difference]
    conflicts: list[Difference]


Choices = dict[MemoryId, Literal["branch", "main"]]
