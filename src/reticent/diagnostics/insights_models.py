"""The figures on the dashboard's first page."""

from dataclasses import dataclass
from datetime import date, datetime

from reticent.core.fields import Days, Id
from reticent.core.validation import Input
from reticent.diagnostics.statistics_models import Cohort, Stats


class InsightsQuery(Input):
    days: Days
    agent: Id | None = None


@dataclass(frozen=True)
class Recalls:
    """Searches for memories. The times are of those that did not fail."""

    attempts: int = 0
    empty: int = 0
    degraded: int = 0
    failed: int = 0
    median_ms: float | None = None
    p95_ms: float | None = None


@dataclass(frozen=True)
class Day:
    """`dated` of today's memories are true from this day, and `memories` from this day or before."""

    date: date
    dated: int
    memories: int
    recalls: Recalls


@dataclass(frozen=True)
class Figures:
    """They hold no memory's text, so they may be kept for a while. Hidden memories count only in `stats`."""

    as_of: datetime
    stats: Stats
    days: list[Day]
    recalls: Recalls
    # The commonest. A memory without a type counts under its kind.
    types: dict[str, int]
    tiers: dict[str, int]
    cohorts: list[Cohort]
    most_used: list[str]

    @property
    def memories(self) -> int:
        return sum(self.tiers.values())
