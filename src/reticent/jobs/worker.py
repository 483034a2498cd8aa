"""The background loop of a server or a worker: every tenant's jobs, and the process's own housekeeping."""

import logging
import time
from collections.abc import Callable, Sequence

from reticent.core import idempotency
from reticent.core.background import Background
from reticent.db.database import Database
from reticent.errors import ReticentError, public_name
from reticent.jobs.purging import Purger
from reticent.jobs.scheduler import Scheduler

log = logging.getLogger("reticent")

_TICK_SECONDS = 5
_SCHEDULE_SECONDS = 10
_IDEMPOTENCY_SECONDS = 600

Task = Callable[[], object]


class Worker:
    """Each `housekeeping` task runs every few seconds."""

    def __init__(
        self,
        jobs: Scheduler,
        purger: Purger,
        database: Database,
        background: Background,
        housekeeping: Sequence[Task],
    ) -> None:
        self._jobs = jobs
        self._purger = purger
        self._database = database
        self._background = background
        self._housekeeping = housekeeping

    def start(self, *, with_scheduled_jobs: bool) -> None:
        """Work in the background until the store is closed. A task that fails is tried again at its next turn."""
        # A worker purges on schedule, in this process or another.
        self._purger.is_enabled = False
        intervals = dict.fromkeys([*self._housekeeping, self._start_queue_jobs], 0)
        intervals[self._drop_expired_keys] = _IDEMPOTENCY_SECONDS
        if with_scheduled_jobs:
            intervals[self._run_due_jobs] = _SCHEDULE_SECONDS
        self._background.start("worker", lambda: self._loop(intervals))

    def _loop(self, intervals: dict[Task, int]) -> None:
        next_turn = dict.fromkeys(intervals, time.monotonic())
        while not self._background.stopping.is_set():
            for task, seconds in intervals.items():
                if time.monotonic() >= next_turn[task]:
                    next_turn[task] = time.monotonic() + seconds
                    self._background.start(task, task)
            self._background.stopping.wait(_TICK_SECONDS)

    def _start_queue_jobs(self) -> None:
        for job in self._jobs.definitions.values():
            for tenant in job.tenants_waiting(self._database) if job.tenants_waiting else ():
                self._jobs.start(tenant, job.name)

    def _run_due_jobs(self) -> None:
        for name, tenant in self._jobs.due(self._database):
            if self._background.stopping.is_set():
                return
            try:
                counts = self._jobs.run_if_due(tenant, name)
            except Exception as error:  # noqa: BLE001 - one job's failure must not stop the others
                cause = error if isinstance(error, ReticentError) else public_name(error)
                log.warning("The job %s failed, and will be tried again. %s", name, cause)
                continue
            if counts is not None:
                facts = {"stage": name, "tenant": tenant, **counts}
                log.info("The job %s is done.", name, extra={"facts": facts})

    def _drop_expired_keys(self) -> None:
        while idempotency.drop_expired_keys(self._database) and not self._background.stopping.is_set():
            pass
