"""Scheduled upkeep: `store.jobs`, and its operations."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reticent.core.call import Call
from reticent.core.client import Client, calls, invoke
from reticent.core.operations import operation
from reticent.jobs.models import Counts, Job, RunJobsRequest

if TYPE_CHECKING:
    from reticent.jobs.purging import Purger
    from reticent.jobs.scheduler import Scheduler


@operation("GET /jobs", right=("admin", "debug"), scoped=False, logged_as="jobs.list")
def list_jobs(call: Call, jobs: "Scheduler") -> list[Job]:
    call.credential.require_whole_tenant()
    return jobs.statuses(call.database, call.tenant)


@operation("POST /jobs/run", right="admin", scoped=False, logged_as="jobs.run", lane="bulk", commit="steps")
def run_jobs(call: Call, request: RunJobsRequest, jobs: "Scheduler", purger: "Purger") -> dict[str, Counts]:
    """Run one job now, or all but the monthly ones that are not due."""
    if request.dry_run:
        call.record.operation = "jobs.preview"
    call.credential.require_whole_tenant()
    call.record.subject = request.name
    purger.wait_for(call.tenant)
    return jobs.run_now(call.tenant, request.name, request.dry_run)


class Jobs(Client):
    def __iter__(self) -> Iterator[Job]:
        return iter(invoke(self, list_jobs))

    @calls(run_jobs)
    def run(self, name: str | None = None, *, dry_run: bool = False) -> dict[str, dict[str, int]]:
        """Run this job now, or all but the monthly ones that are not due, and return what each did.

        The server and the worker do this by themselves. Without either, only due purges happen by themselves.
        """

    @calls(list_jobs)
    def list(self) -> list[Job]:
        """Return each job, with its last run."""
