"""What a feature needs to define a job: the definition, and the run that its function is given."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from reticent.db.database import Connection, Database, Row, run
from reticent.jobs.models import Counts

ALWAYS = "always"
MONTHLY = "0 4 1 * *"
_RENEW_SECONDS = 30


class Interrupted(Exception):
    """The process is stopping. The job stays due."""


@dataclass
class JobRun:
    """One run of a job for one tenant."""

    database: Database
    tenant: str
    job: str
    stopping: threading.Event
    last_success: datetime | None = None
    # A dry run sends all its queries through this connection, in one transaction that is rolled back.
    dry_run_connection: "Connection | None" = None
    _renewed_at: float = field(default_factory=time.monotonic, init=False)

    @property
    def is_dry(self) -> bool:
        return self.dry_run_connection is not None

    def rows(self, query: str, /, **arguments: object) -> list[Row]:
        """Run a named query with the run's `tenant`."""
        self.heartbeat()
        if self.dry_run_connection is not None:
            return run(self.dry_run_connection, query, tenant=self.tenant, **arguments)
        return self.database.rows(query, tenant=self.tenant, **arguments)

    def count(self, query: str, /, **arguments: object) -> int:
        return int(self.rows(query, **arguments)[0][0])

    def heartbeat(self) -> None:
        """Renew the job's lease, or raise `Interrupted` if the process is stopping. Long work must call this often."""
        if self.stopping.is_set():
            raise Interrupted
        if not self.is_dry and time.monotonic() - self._renewed_at > _RENEW_SECONDS:
            self.database.rows("renew_job", tenant=self.tenant, job=self.job)
            self._renewed_at = time.monotonic()


@dataclass(frozen=True)
class JobDefinition:
    name: str
    # A cron expression in UTC, or ALWAYS for a job that drains a queue.
    schedule: str
    work: Callable[[JobRun], Counts]
    # For an ALWAYS job: returns the tenants whose queue has work.
    tenants_waiting: Callable[[Database], list[str]] | None = None
    # For a job that purges: a named query of `tenant` and `due_by`, which returns a row if there is something to
    # purge. A process without a worker then runs the job by itself.
    purge_due_query: str | None = None
    # A named query of `tenant` that makes failed items due again. It runs when someone starts the job by hand.
    retry_query: str | None = None
    # Started by hand while another process runs it, it waits for that run to end instead of being skipped.
    waits_for_others: bool = False
