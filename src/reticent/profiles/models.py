"""A profile as callers see it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

# In order of importance: a prompt that has too little room drops the last first.
Facet = Literal["allergy", "instruction", "diet", "health", "name", "home", "work", "people", "preference"]
FACETS: tuple[Facet, ...] = get_args(Facet)
# The source of a note that rewords an entry. Its type is the entry's facet.
CORRECTED = "profile"


@dataclass(frozen=True)
class ProfileEntry:
    """One thing that a user said about themselves, in their words. `sources` are memory ids, the latest first."""

    id: str
    facet: Facet
    text: str
    at: datetime
    sources: list[str]


@dataclass(frozen=True)
class Profile:
    """What is currently true of the asker, as far as the room may hear it. `user` is None for a scope without one."""

    user: str | None
    facts: list[ProfileEntry]
    preferences: list[ProfileEntry]
    instructions: list[ProfileEntry]

    @property
    def entries(self) -> list[ProfileEntry]:
        return [*self.facts, *self.preferences, *self.instructions]
