"""The figures on the dashboard's first page."""

from dataclasses import dataclass
from datetime import date, datetime

from pydantic import Field

from reticent.core.fields import Days, Flag, Id, Timezone
from reticent.core.validation import Input
from reticent.diagnostics.statistics_models import Cohort, Stats


class InsightsQuery(Input):
    days: Days = Field(description="The length of the period, which ends today.")
    agent: Id | None = Field(None, description="Only this agent's.")
    timezone: Timezone = Field("UTC", description="The zone in which days begin and end.")
    refresh: Flag = Field(False, description="Count again, instead of using cached figures.")


@dataclass(frozen=True)
class Recalls:
    """Searches for memories. The durations leave out failed ones."""

    attempts: int = 0
    empty: int = 0
    degraded: int = 0
    failed: int = 0
    median_ms: float | None = None
    p95_ms: float | None = None


@dataclass(frozen=True)
class Day:
    """Of the current memories, `dated` became valid on this day, and `memories` on this day or before."""

    date: date
    dated: int
    memories: int
    recalls: Recalls


@dataclass(frozen=True)
class Figures:
    """They hold no memory's text, so they may be cached. Hidden memories count only in `stats`."""

    as_of: datetime
    stats: Stats
    days: list[Day]
    recalls: Recalls
    # The most common types. A memory without a type counts under its kind.
    types: dict[str, int]
    tiers: dict[str, int]
    cohorts: list[Cohort]
    most_used: list[str]

    @property
    def memories(self) -> int:
        return sum(self.tiers.values())
