"""Who has read a user's memories."""

from reticent.core import limits
from reticent.dashboard.visit import Visit
from reticent.memories.browsing import get_permissions
from reticent.privacy.audit_models import Reading

_MAX_BATCHES = 10


def read_by_others(
    visit: Visit, memory: str | None, most: int, cursor: str | None = None, *, with_own: bool = False
) -> tuple[list[Reading], str | None]:
    """Return the latest reads, and the cursor for earlier ones. The user's own would bury the others."""
    me, found = visit.run(get_permissions).user, []
    for _ in range(_MAX_BATCHES):
        batch = visit.scope().readers(memory, until=cursor, limit=limits.RESULTS)
        found += [one for one in batch if with_own or not _is_own(visit, one, me)]
        if len(found) > most:
            return found[:most], found[most - 1].at.isoformat()
        if len(batch) < limits.RESULTS:
            return found, None
        cursor = batch[-1].at.isoformat()
    return found, cursor


def _is_own(visit: Visit, reading: Reading, me: str | None) -> bool:
    """An operator who names the user on the command line is someone else."""
    return reading.credential == visit.credential.id or (reading.user == me and reading.source != "cli")
