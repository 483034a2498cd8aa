"""Decides which jobs are due, and runs them.

The table job_runs has a row for each tenant and job. A process runs a job only while it holds that row's lease, so any
number of processes can share a database. A queue library would not replace this: jobs are scheduled for each tenant,
are caught up once after downtime, and also run in programs that have no worker.
"""

import threading
from datetime import datetime, timedelta

from croniter import croniter

from reticent.core.background import Background
from reticent.db import time_limits
from reticent.db.database import Database, Row
from reticent.db.pool import Pool
from reticent.errors import Conflict, InvalidInput, ReticentError, Unavailable, public_name
from reticent.jobs.models import Counts, Job
from reticent.jobs.runs import ALWAYS, MONTHLY, Interrupted, JobDefinition, JobRun
from reticent.redaction.user_names import UserNames

_LEASE_POLL_SECONDS = 0.25


class Scheduler:
    """Dry runs connect through `pool.direct()`, so that their long transaction holds none of the pool's connections."""

    def __init__(self, database: Database, pool: Pool, background: Background, names: UserNames) -> None:
        self.definitions: dict[str, JobDefinition] = {}
        self._database = database
        self._pool = pool
        self._background = background
        self._names = names
        # The start of each run, by tenant and job, whose lease could not be released during an outage.
        self._unreleased: dict[tuple[str, str], datetime] = {}

    def register(self, *jobs: JobDefinition) -> None:
        """Jobs are listed and run in this order."""
        self.definitions |= {job.name: job for job in jobs}

    def statuses(self, database: Database, tenant: str) -> list[Job]:
        runs = {name: last_run for name, *last_run in database.rows("job_runs", tenant=tenant)}
        return [Job(name, job.schedule, *runs.get(name, ())) for name, job in self.definitions.items()]

    def due(self, database: Database, late_by: timedelta = timedelta()) -> list[tuple[str, str]]:
        """Return the name and tenant of each job that has not succeeded since its last scheduled time."""
        now = database.value("now") - late_by
        jobs = [job for job in self.definitions.values() if job.schedule != ALWAYS]
        rows = database.rows(
            "jobs_due", jobs=[job.name for job in jobs], due_at=[_last_scheduled(job, now) for job in jobs]
        )
        return [(name, tenant) for name, tenant in rows]

    def start(self, tenant: str, name: str) -> threading.Thread | None:
        """Run a job in the background, unless it is running already."""
        return self._background.start(("job", name, tenant), lambda: self.run(tenant, name))

    def run(self, tenant: str, name: str) -> Counts | None:
        """Run a job whatever its schedule says. Return None if another process is running it."""
        return self._run_with_lease(self.definitions[name], tenant)

    def run_if_due(self, tenant: str, name: str) -> Counts | None:
        """Return None if another process is running the job, has run it, or has just failed at it."""
        job = self.definitions[name]
        due_at = _last_scheduled(job, self._database.value("now"))
        return self._run_with_lease(job, tenant, due_at, with_backoff=True)

    def run_now(self, tenant: str, name: str | None, dry_run: bool) -> dict[str, Counts]:
        """Run one job, or all but the monthly ones that are not due. A failure is raised once all have run."""
        if name is not None and name not in self.definitions:
            raise InvalidInput(f"There is no job {name!r}. Use one of: {', '.join(self.definitions)}.")
        results: dict[str, Counts] = {}
        failures: list[ReticentError] = []
        for job in self.definitions.values() if name is None else [self.definitions[name]]:
            self._background.wait_for(("job", job.name, tenant))
            try:
                counts = self._run_by_hand(job, tenant, dry_run, name is None and job.schedule == MONTHLY)
            except Exception as error:  # noqa: BLE001 - it is raised below
                failures.append(_job_failure(job, error))
                continue
            if counts is not None:
                results[job.name] = counts
            elif name is not None:
                raise Conflict(f"The job {name} is under way in another process. Wait for it to finish.")
        if failures:
            raise failures[0]
        return results

    def _run_by_hand(
        self, job: JobDefinition, tenant: str, dry_run: bool, only_if_due: bool
    ) -> Counts | None:
        due_at = _last_scheduled(job, self._database.value("now")) if only_if_due else None
        if dry_run:
            return self._dry_run(job, tenant, due_at)
        if job.retry_query:
            self._database.rows(job.retry_query, tenant=tenant)
        while (counts := self._run_with_lease(job, tenant, due_at)) is None and job.waits_for_others:
            if self._background.stopping.wait(_LEASE_POLL_SECONDS):
                break
        return counts

    def _dry_run(self, job: JobDefinition, tenant: str, due_at: datetime | None) -> Counts | None:
        last_success = self._database.value("last_success", tenant=tenant, job=job.name)
        if last_success and due_at and last_success >= due_at:
            return None
        with self._pool.direct() as connection, connection.transaction(force_rollback=True):
            stopping = self._background.stopping
            return job.work(JobRun(self._database, tenant, job.name, stopping, last_success, connection))

    def _run_with_lease(
        self, job: JobDefinition, tenant: str, due_at: datetime | None = None, with_backoff: bool = False
    ) -> Counts | None:
        """Return None if the lease is taken, or the job has succeeded since `due_at`."""
        run, key = JobRun(self._database, tenant, job.name, self._background.stopping), (tenant, job.name)
        if started_at := self._unreleased.get(key):
            self._update("release_job", run, started_at=started_at)
            self._unreleased.pop(key, None)
        if not (leases := self._update("claim_job", run, due_at=due_at, with_backoff=with_backoff)):
            return None
        started_at, run.last_success = leases[0]
        try:
            return self._run_and_record(job, run, started_at)
        except Unavailable:
            self._unreleased[key] = started_at
            raise

    def _run_and_record(self, job: JobDefinition, run: JobRun, started_at: datetime) -> Counts | None:
        self._names.keep_fresh(run.tenant)
        try:
            with time_limits.maintenance():
                counts = job.work(run)
        except Interrupted:
            self._update("release_job", run, started_at=started_at)
            return None
        except Exception as error:
            message = public_name(error)
            # Other libraries' messages could quote a memory.
            if isinstance(error, ReticentError):
                message += f": {self._names.redactor(run.tenant).text(str(error))}"
            self._update("end_job", run, counts=None, error=message)
            raise
        except BaseException:
            self._update("release_job", run, started_at=started_at)
            raise
        self._update("end_job", run, counts=counts, error=None)
        return counts

    def _update(self, query: str, run: JobRun, **arguments: object) -> list[Row]:
        return self._database.rows(query, tenant=run.tenant, job=run.job, **arguments)


def _last_scheduled(job: JobDefinition, now: datetime) -> datetime:
    scheduled: datetime = croniter(job.schedule, now).get_prev(datetime)
    return scheduled


def _job_failure(job: JobDefinition, error: Exception) -> ReticentError:
    if isinstance(error, ReticentError):
        return type(error)(f"The job {job.name} failed. {error}")
    failure = Unavailable(f"The job {job.name} failed with {public_name(error)}. Try it again.")
    failure.__cause__ = error
    return failure
