"""What is known of a scheduled job."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Job:
    """A job and its last run. `schedule` is in cron's form and in UTC, and `failures` counts those in a row."""

    name: str
    schedule: str
    started_at: datetime | None = None
    finished_at: datetime | None = None
    counts: dict[str, int] | None = None
    failures: int = 0
    error: str | None = None
