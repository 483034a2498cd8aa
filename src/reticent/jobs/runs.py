"""One run of a job for one tenant: its claim, its statements, and its record."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from weakref import WeakKeyDictionary

from psycopg import sql

from reticent.db.database import Connection, Row, run
from reticent.db.pool import Pool
from reticent.errors import ReticentError, Unavailable, public_name
from reticent.redaction import user_names

Counts = dict[str, int]

_RENEW_SECONDS = 30
# The claims, by tenant and job, that could not be given back because the database was away, and their starts.
_left_behind: WeakKeyDictionary[Pool, dict[tuple[str, str], datetime | None]] = WeakKeyDictionary()


class Interrupted(Exception):
    """The process is stopping. The job stays due."""


@dataclass
class JobRun:
    """In a dry run, all statements go through one transaction, which is rolled back."""

    database: Pool
    tenant: str
    job: str
    stopping: threading.Event
    last_success: datetime | None = None
    _rehearsal: "Connection | None" = None
    _renewed_at: float = field(default_factory=time.monotonic)

    @property
    def is_dry(self) -> bool:
        return self._rehearsal is not None

    def rows(self, query: str, /, **arguments: object) -> list[Row]:
        self.go_on()
        if self._rehearsal is not None:
            return run(self._rehearsal, query, tenant=self.tenant, **arguments)
        return self.database.rows(query, tenant=self.tenant, **arguments)

    def count(self, query: str, /, **arguments: object) -> int:
        return int(self.rows(query, **arguments)[0][0])

    def go_on(self) -> None:
        """Long work calls this often, so that its claim lasts and it can be stopped."""
        if self.stopping.is_set():
            raise Interrupted
        if not self.is_dry and time.monotonic() - self._renewed_at > _RENEW_SECONDS:
            self._own("renew_job")
            self._renewed_at = time.monotonic()

    def vacuum(self, table: str) -> None:
        self.go_on()
        with self.database.direct() as connection:
            connection.execute(
                sql.SQL("VACUUM (ANALYZE, SKIP_LOCKED) {}").format(sql.Identifier("reticent", table))
            )

    def rehearse(
        self, work: Callable[["JobRun"], Counts], unless_done_since: datetime | None
    ) -> Counts | None:
        self.last_success = self._own("last_success")[0][0]
        if self.last_success and unless_done_since and self.last_success >= unless_done_since:
            return None
        with self.database.direct() as connection, connection.transaction(force_rollback=True):
            self._rehearsal = connection
            return work(self)

    def carry_out(
        self, work: Callable[["JobRun"], Counts], unless_done_since: datetime | None
    ) -> Counts | None:
        """Return None if it is under way elsewhere, or has been done."""
        left_behind, key = _left_behind.setdefault(self.database, {}), (self.tenant, self.job)
        # If the start differs, another process has claimed it since.
        if key in left_behind and self._started_at() == left_behind.pop(key, False):
            self._own("release_job")
        if not (claimed := self._own("claim_job", due_at=unless_done_since)):
            return None
        self.last_success = claimed[0][0]
        started_at = self._started_at()
        try:
            return self._claimed(work)
        except Unavailable:
            left_behind[key] = started_at
            raise

    def _claimed(self, work: Callable[["JobRun"], Counts]) -> Counts | None:
        names = user_names.of(self.database)
        names.keep_fresh(self.tenant)
        try:
            counts = work(self)
        except Exception as error:
            if isinstance(error, Interrupted):
                self._own("release_job")
                return None
            cause = public_name(error)
            # Only our own errors are known to quote no text.
            if isinstance(error, ReticentError):
                cause += f": {names.redactor(self.tenant).text(str(error))}"
            self._own("end_job", counts=None, error=cause)
            raise
        except BaseException:
            self._own("release_job")
            raise
        self._own("end_job", counts=counts, error=None)
        return counts

    def _started_at(self) -> datetime | None:
        return next((row[1] for row in self._own("job_runs") if row[0] == self.job), None)

    def _own(self, query: str, **arguments: object) -> list[Row]:
        return self.database.rows(query, tenant=self.tenant, job=self.job, **arguments)
