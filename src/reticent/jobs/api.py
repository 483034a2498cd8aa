"""Upkeep: `store.jobs`."""

from collections.abc import Iterator

from reticent.core.caller import Caller
from reticent.core.validation import checked_id
from reticent.jobs import schedule
from reticent.jobs.models import Job


class Jobs:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def __iter__(self) -> Iterator[Job]:
        return iter(self.list())

    def run(self, name: str | None = None, *, dry_run: bool = False) -> dict[str, dict[str, int]]:
        """Run this job now, or all but the monthly ones that are not due, and return what each did.

        The server and the worker do this by themselves. Without either, only due purges happen by themselves.
        """
        caller = self._caller
        with caller.doing("jobs.preview" if dry_run else "jobs.run", "admin") as access:
            caller.credential.require_whole_tenant()
            access.subject = None if name is None else checked_id(name, "name")
            caller.runtime.background.wait_for(("extract", "job", caller.credential.tenant))
            caller.runtime.purger.give_way(caller.credential.tenant)
            return schedule.run_now(caller.runtime, caller.credential.tenant, name, bool(dry_run))

    def list(self) -> list[Job]:
        """Return each job, with its last run."""
        caller = self._caller
        with caller.doing("jobs.list", "admin", "debug"):
            caller.credential.require_whole_tenant()
            return schedule.listed(caller.runtime.database, caller.credential.tenant)
