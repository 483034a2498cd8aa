"""The scheduled jobs: what each does, and when."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from croniter import croniter

from reticent.consolidation import facts
from reticent.consolidation.job import consolidate
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings.pipeline import embed_waiting
from reticent.errors import Conflict, InvalidInput, ReticentError, Unavailable, public_name
from reticent.jobs.models import Job
from reticent.jobs.runs import Counts, JobRun
from reticent.privacy import purging
from reticent.providers.embedding import Embedding

ALWAYS = "always"
_MONTHLY = "0 4 1 * *"


class Means(facts.Means, Protocol):
    """What the jobs need of the store that they run in."""

    embedding: Embedding
    stopping: threading.Event


@dataclass(frozen=True)
class Scheduled:
    schedule: str
    work: Callable[[Means, JobRun], Counts]

    def last_due(self, now: datetime) -> datetime:
        due: datetime = croniter(self.schedule, now).get_prev(datetime)
        return due


def _embed(means: Means, run: JobRun) -> Counts:
    queue = means.queue(run.tenant)
    if run.is_dry:
        return {"embedded": queue.count()}
    with means.access_log.background_work(Principal.of_tenant(run.tenant), "embed"):
        return {"embedded": embed_waiting(means.embedding, queue, lambda _: run.go_on())}


def _expire(_: Means, run: JobRun) -> Counts:
    counts = Counter(expired=0, purged=0)
    while any(batch := run.rows("expire")[0]):
        counts.update(expired=batch[0], purged=batch[1])
    run.rows("bot_prune")
    return dict(counts)


def _tend_indexes(_: Means, run: JobRun) -> Counts:
    """Autovacuum waits for a fifth of a table to change, and index-only scans slow down well before that."""
    tables = [table for (table,) in run.rows("stale_tables")]
    for table in () if run.is_dry else tables:
        run.vacuum(table)
    return {"vacuumed": len(tables)}


JOBS = {
    "embed": Scheduled(ALWAYS, _embed),
    "extract": Scheduled(ALWAYS, facts.extract),
    "erase": Scheduled("30 * * * *", purging.carry_on_all),
    "expire": Scheduled("0 2 * * *", _expire),
    "consolidate": Scheduled("0 3 * * *", consolidate),
    "archive": Scheduled(_MONTHLY, lambda _, run: {"archived": run.count("archive")}),
    "indexes": Scheduled(_MONTHLY, _tend_indexes),
    "partitions": Scheduled(_MONTHLY, lambda _, run: {"added": run.count("add_log_partitions")}),
}


def listed(database: Database, tenant: str) -> list[Job]:
    runs = {name: rest for name, *rest in database.rows("job_runs", tenant=tenant)}
    return [Job(name, job.schedule, *runs.get(name, ())) for name, job in JOBS.items()]


def due(database: Database) -> list[tuple[str, str]]:
    """Return each job and tenant whose time has come since its last success, however long ago that was."""
    now = database.value("now")
    return [
        (name, tenant)
        for name, job in JOBS.items()
        if job.schedule != ALWAYS
        for (tenant,) in database.rows("tenants_due", job=name, due_at=job.last_due(now))
    ]


def run_if_due(means: Means, tenant: str, name: str) -> Counts | None:
    return _run(means, tenant, name, False, only_if_due=JOBS[name].schedule != ALWAYS)


def run_unless_claimed(means: Means, tenant: str, name: str) -> Counts | None:
    """Run a job whatever its schedule says. Return None if another process is running it."""
    return _run(means, tenant, name, False, only_if_due=False)


def run_now(means: Means, tenant: str, name: str | None, dry_run: bool) -> dict[str, Counts]:
    """Run one job, or else all but the monthly ones that are not due. One that fails does not stop the others."""
    if name is not None and name not in JOBS:
        raise InvalidInput(f"There is no job {name!r}. Use one of: {', '.join(JOBS)}.")
    done: dict[str, Counts] = {}
    failures: list[ReticentError] = []
    if not dry_run and name in (None, "extract"):
        # Someone who runs it by hand wants failures tried again now.
        means.database.rows("retry_extraction", tenant=tenant)
    for each in JOBS if name is None else [name]:
        try:
            counts = _run(
                means, tenant, each, dry_run, only_if_due=name is None and JOBS[each].schedule == _MONTHLY
            )
        except ReticentError as error:
            failures.append(type(error)(f"The job {each} failed. {error}"))
            continue
        except Exception as error:  # noqa: BLE001 - it is raised below, once the other jobs have had their turn
            failures.append(Unavailable(f"The job {each} failed with {public_name(error)}. Try it again."))
            failures[-1].__cause__ = error
            continue
        if counts is not None:
            done[each] = counts
        elif name is not None:
            raise Conflict(f"The job {name} is under way in another process. Wait for that.")
    if failures:
        raise failures[0]
    return done


def _run(means: Means, tenant: str, name: str, dry_run: bool, *, only_if_due: bool) -> Counts | None:
    job, run = JOBS[name], JobRun(means.database, tenant, name, means.stopping)
    due_at = job.last_due(means.database.value("now")) if only_if_due else None
    return (run.rehearse if dry_run else run.carry_out)(lambda run: job.work(means, run), due_at)
