"""The jobs that expire, purge and archive memories."""

from collections import Counter

from reticent.jobs.models import Counts
from reticent.jobs.runs import MONTHLY, JobDefinition, JobRun


def _expire(run: JobRun) -> Counts:
    counts = Counter(expired=0, purged=0)
    while any(batch := run.rows("expire")[0]):
        counts.update(expired=batch[0], purged=batch[1])
    run.rows("bot_prune")
    return dict(counts)


EXPIRE_JOB = JobDefinition("expire", "0 2 * * *", _expire, purge_due_query="memory_purge_due")
ARCHIVE_JOB = JobDefinition("archive", MONTHLY, lambda run: {"archived": run.count("archive")})
