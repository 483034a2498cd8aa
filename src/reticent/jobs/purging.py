"""Runs due purges in a process that has no job worker."""

import atexit
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from weakref import WeakSet

from reticent.core.background import Background
from reticent.db import time_limits
from reticent.db.database import Database
from reticent.jobs.scheduler import Scheduler

CHECK_SECONDS = 60.0
# How long a closing store lets a purge go on. The next process continues it.
FINISH_SECONDS = 5.0
_SLOW_CHECK_SECONDS = 1.0
# These operations start no purge, because they report or run the due work themselves.
_SKIPPED_OPERATIONS = ("jobs.", "debug.", "repair")


class Purger:
    """After a tenant's first call, and then at most once a minute, purges in the background what is due."""

    def __init__(self, jobs: Scheduler, database: Database, background: Background) -> None:
        self.is_enabled = True
        self._jobs = jobs
        self._database = database
        self._background = background
        self._next_check: dict[str, float] = {}
        self._threads: dict[tuple[str, str], threading.Thread] = {}

    def after_call(self, tenant: str, operation: str, called_at: datetime) -> None:
        """`called_at` is the database's time at the call, so that the outcome does not depend on thread timing."""
        if not self.is_enabled or operation.startswith(_SKIPPED_OPERATIONS):
            return
        if time.monotonic() < self._next_check.get(tenant, 0):
            return
        self._postpone(tenant)
        key = "purge", tenant
        self._track(key, lambda: self._background.start(key, lambda: self._purge(tenant, called_at)))

    def start_job(self, tenant: str, name: str) -> None:
        """Run a job in the background. Like a purge, it gets a few more seconds when the process ends."""
        self._track((name, tenant), lambda: self._jobs.start(tenant, name))

    def wait_for(self, tenant: str) -> None:
        """Wait for the purge under way and postpone the next, so that the caller can run the jobs itself."""
        self._postpone(tenant)
        self._background.wait_for(("purge", tenant))

    def finish(self) -> bool:
        """Wait briefly for the purges under way, and return whether they ended."""
        _purging.discard(self)
        threads, deadline = list(self._threads.values()), time.monotonic() + FINISH_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in threads)

    def _track(self, key: tuple[str, str], start: Callable[[], threading.Thread | None]) -> None:
        # Python starts no thread while it shuts down.
        with suppress(RuntimeError):
            if thread := start():
                self._threads[key] = thread
                _purging.add(self)
                # Exit handlers run last to first, and this one needs all that was set up before it.
                atexit.unregister(_finish_all)
                atexit.register(_finish_all)

    def finish_at_exit(self) -> None:
        # Stopping releases the job's lease, which a killed thread would hold for minutes.
        if not self.finish():
            self._background.close()

    def _postpone(self, tenant: str, seconds: float = 0) -> None:
        self._next_check[tenant] = time.monotonic() + max(seconds, CHECK_SECONDS)

    @time_limits.maintenance()
    def _purge(self, tenant: str, due_by: datetime) -> None:
        began = time.monotonic()
        due = [
            job.name
            for job in self._jobs.definitions.values()
            if job.purge_due_query and self._database.rows(job.purge_due_query, tenant=tenant, due_by=due_by)
        ]
        # The check reads every hidden memory, so a tenant with very many is checked less often.
        if (took := time.monotonic() - began) > _SLOW_CHECK_SECONDS:
            self._postpone(tenant, 100 * took)
        for name in due:
            self._jobs.run(tenant, name)


# Weak, so that a store that was dropped without being closed is freed.
_purging: WeakSet[Purger] = WeakSet()


def _finish_all() -> None:
    for purger in list(_purging):
        purger.finish_at_exit()
