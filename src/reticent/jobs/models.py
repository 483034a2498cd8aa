"""A job's status, and the request to run jobs."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from reticent.core.fields import Flag, Id
from reticent.core.validation import Input

# What a run did, such as {"purged": 3}.
Counts = dict[str, int]


@dataclass(frozen=True)
class Job:
    """A job and its last run. `schedule` is a cron expression in UTC, and `failures` counts consecutive ones."""

    name: str
    schedule: str
    started_at: datetime | None = None
    finished_at: datetime | None = None
    counts: dict[str, int] | None = None
    failures: int = 0
    error: str | None = None


class RunJobsRequest(Input):
    name: Id | None = Field(
        None, description="The job to run. By default, all but the monthly ones that are not due."
    )
    dry_run: Flag = Field(False, description="Count what would be done, and change nothing.")
