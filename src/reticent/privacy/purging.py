"""What follows an erasure's execution. It goes in small steps, and the next run takes up one that was cut short."""

from collections import Counter

from reticent.consolidation import asking
from reticent.consolidation.summaries import Digests
from reticent.core.credentials import Credential
from reticent.jobs.runs import Counts, JobRun


def clear_away(means: asking.Means, run: JobRun, id: str) -> None:
    """Rebuild the summaries that others lost, and take what is hidden out of the index."""
    Digests(means, run, Counter()).summarise(run.rows("summaries_to_rebuild", id=id))
    while run.count("unindex_erased", id=id):
        pass


def purge(means: asking.Means, run: JobRun, credential: Credential, id: str) -> int:
    """Return how many memories it took."""
    which = {"by": credential.described(), "id": id}
    run.rows("begin_purge", **which)
    Digests(means, run, Counter()).summarise(run.rows("summaries_to_rebuild", id=id))
    while run.count("continue_purge", **which):
        pass
    return run.count("finish_purge", **which)


def carry_on_all(means: asking.Means, run: JobRun) -> Counts:
    counts = Counter(erasures=0, purged=0)
    for (id,) in run.rows("purges_due"):
        counts.update(erasures=1, purged=purge(means, run, Credential(run.tenant), id))
    for (id,) in run.rows("erasures_under_way"):
        clear_away(means, run, id)
    return dict(counts)
