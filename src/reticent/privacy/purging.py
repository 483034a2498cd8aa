"""The work that follows an erasure's execution. It runs in small batches, so an interrupted run can be resumed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from reticent.consolidation.summaries import Summariser
from reticent.core.call import Call
from reticent.core.credentials import Credential
from reticent.errors import Unavailable
from reticent.jobs.models import Counts
from reticent.jobs.runs import Interrupted, JobDefinition, JobRun


@dataclass(frozen=True)
class Eraser:
    summariser: Summariser
    drop_caches: Callable[[], None]
    stopping: Event

    @property
    def job(self) -> JobDefinition:
        return JobDefinition("erase", "30 * * * *", self._run_job, purge_due_query="erasure_purge_due")

    def follow_up(self, call: Call, id: str, *, purge: bool) -> None:
        """Purge an erasure that has just been executed, or else only remove its memories from the index."""
        self.drop_caches()
        run = JobRun(call.database, call.tenant, "erase now", self.stopping)
        try:
            if purge:
                self._purge(run, call.credential, id)
            else:
                self._unindex(run, id)
        except Interrupted:
            raise Unavailable(
                "The store was closed. The scheduled job erase will finish this erasure."
            ) from None

    def _run_job(self, run: JobRun) -> Counts:
        counts = Counter(erasures=0, purged=0)
        for (id,) in run.rows("purges_due"):
            counts.update(erasures=1, purged=self._purge(run, Credential(run.tenant), id))
        for (id,) in run.rows("erasures_to_unindex"):
            self._unindex(run, id)
        return dict(counts)

    def _unindex(self, run: JobRun, id: str) -> None:
        self._rebuild_summaries(run, id)
        while run.count("unindex_erased", id=id):
            pass

    def _purge(self, run: JobRun, credential: Credential, id: str) -> int:
        """Return how many memories were deleted."""
        by = credential.to_sql()
        run.rows("begin_purge", by=by, id=id)
        self._rebuild_summaries(run, id)
        while run.count("continue_purge", by=by, id=id):
            pass
        return run.count("finish_purge", by=by, id=id)

    def _rebuild_summaries(self, run: JobRun, id: str) -> None:
        """Other people lose the summaries that quoted the subject, so write those again from what is left."""
        self.summariser.summarise(run, run.rows("summaries_to_rebuild", id=id))
