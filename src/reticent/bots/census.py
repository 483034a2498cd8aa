"""Tracks since when a group's members have been in it, for those whose join the bot never saw.

The first count finds the members who were there before the bot. If a later count finds more, a join was missed, and
the extra members form a newer cohort. Where the platform gives only a count, the bot cannot tell who is in which.
It then assumes that whoever speaks is from the newest, and that whoever leaves is from the oldest.

A missed join and a missed leave cancel out in a count. So after any time in which joins may have been missed, every
member of a cohort is treated as a newcomer.
"""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import BaseModel


class Cohort(BaseModel):
    """Members whom one count found first."""

    # The first period that they may read, or None for the whole history.
    since: datetime | None
    counted: datetime
    size: int
    # A 16-bit mark of each of their names, if the platform lists its members. Marks are too short to identify anyone.
    marks: set[int] | None = None


class Census(BaseModel):
    # Oldest first.
    cohorts: list[Cohort] = []
    # Joins that were missed before this time do not matter: those members may hear the whole history.
    baseline: datetime | None = None
    # When the last successful count began, and its result.
    counted: datetime | None = None
    total: int | None = None
    # Something has changed since that count, or a later one failed.
    is_due: bool = True
    # The group dates from a release that kept no census.
    is_upgraded: bool = False
    # The Unix times of the joins since that count, and of the leaves of cohorts' members.
    joins: list[int] = []
    leaves: list[int] = []
    # When other bots joined. They are never participants, so they stay in a cohort.
    bots: dict[str, int] = {}
    # When the latest gap in the platform's updates was noticed, as of that count. A gap can still be filled.
    gap: datetime | None = None
    # The platform has not been reporting every join, at some time since that count.
    is_unwatched: bool = False
    # The first period after the last such time.
    watched_since: datetime | None = None

    @property
    def since(self) -> datetime | None:
        """The first period that every member of the cohorts may read."""
        return self.cohorts[-1].since if self.cohorts else None

    def recount(self, size: int, listed: Sequence[Sequence[str]] | None, now: datetime) -> Cohort | None:
        """Fit the cohorts to `size` members, who have these names if they are listed. Return the new cohort, if any."""
        if listed is not None and (not self.cohorts or self.cohorts[0].marks is not None):
            new = self._match_names(listed, now)
        else:
            new = self._match_size(size, now)
        self.cohorts = [cohort for cohort in (*self.cohorts, new) if cohort.size]
        self.joins, self.leaves = [], []
        if listed is not None and len(self.cohorts) == 1:
            self.cohorts[0].marks = _marks(name for names in listed for name in names)
        return new if new.size else None

    def take(self, names: Sequence[str]) -> Cohort | None:
        """Remove a member from their cohort and return it, or return None if their cohort is uncertain."""
        cohort = self.cohorts[0] if len(self.cohorts) == 1 else self._cohort_of(names)
        if cohort:
            cohort.size -= 1
            cohort.marks = cohort.marks and cohort.marks - _marks(names)
            self.cohorts = [each for each in self.cohorts if each.size]
        return cohort

    def rename(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Keep a member in their cohort under new names. Return whether they are in one."""
        if (cohort := self._cohort_of(old)) is None or cohort.marks is None:
            return False
        cohort.marks = cohort.marks - _marks(old) | _marks(new)
        self.is_due = True
        return True

    def _match_names(self, listed: Sequence[Sequence[str]], now: datetime) -> Cohort:
        new = Cohort(since=None, counted=now, size=0)
        found = [(self._cohort_of(names) or new, names) for names in listed]
        for cohort in (*self.cohorts, new):
            members = [names for each, names in found if each is cohort]
            cohort.size, cohort.marks = len(members), _marks(name for names in members for name in names)
        return new

    def _match_size(self, size: int, now: datetime) -> Cohort:
        # A leave since the last count must not hide a join that was missed.
        self._remove_oldest(sum(1 for at in self.leaves if self.counted and at > self.counted.timestamp()))
        surplus = sum(cohort.size for cohort in self.cohorts) - size
        # A join can be reported after a count has found its member.
        for at in self.joins:
            cohort = next((each for each in self.cohorts if each.counted.timestamp() >= at), None)
            if surplus > 0 and cohort and cohort.size:
                cohort.size -= 1
                surplus -= 1
        self._remove_oldest(max(surplus, 0))
        return Cohort(since=None, counted=now, size=max(-surplus, 0))

    def _remove_oldest(self, number: int) -> None:
        for cohort in self.cohorts:
            removed = min(cohort.size, number)
            cohort.size -= removed
            number -= removed

    def _cohort_of(self, names: Sequence[str]) -> Cohort | None:
        marks = _marks(names)
        return next((cohort for cohort in self.cohorts if cohort.marks and cohort.marks & marks), None)


def _marks(names: Iterable[str]) -> set[int]:
    return {int.from_bytes(hashlib.sha256(name.encode()).digest()[:2]) for name in names}
