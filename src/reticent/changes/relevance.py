"""What changed, perhaps narrowed to a subject."""

from datetime import datetime

from reticent.changes import events
from reticent.changes.events import Told
from reticent.changes.models import Changes, Following
from reticent.core import limits
from reticent.core.principal import Principal
from reticent.search.finding import Means
from reticent.search.pipeline import relevant_versions
from reticent.search.requests import Search

_RELEVANT = 0.5


def during(means: Means, principal: Principal, wanted: Changes) -> tuple[list[Told], str | None]:
    """Return the events, and the cursor for the rest if the limit left some out."""
    found: list[Told] = []
    cursor = wanted.cursor
    while len(found) <= wanted.limit:
        batch = events.during(means.database, principal, wanted, cursor)
        found += _about(means, principal, wanted, batch)
        if len(batch) < events.BATCH:
            break
        cursor = batch[-1].cursor
    kept = found[: wanted.limit]
    return kept, kept[-1].cursor if len(kept) < len(found) else None


def newest(
    means: Means, principal: Principal, wanted: Following, until: datetime | None, limit: int
) -> tuple[list[Told], str | None]:
    """Return the last events, newest first, and the cursor for the earlier ones."""
    found = events.newest(means.database, principal, wanted, until, limit + 1)
    return found[:limit], found[limit - 1].cursor if len(found) > limit else None


def latest(means: Means, principal: Principal, wanted: Following) -> tuple[list[Told], str, bool]:
    """Return what is new, the cursor to ask with next, and whether more is there already."""
    batch, cursor = events.latest(means.database, principal, wanted, wanted.cursor)
    return _about(means, principal, wanted, batch), cursor, len(batch) == events.BATCH


def _about(means: Means, principal: Principal, wanted: Following, batch: list[Told]) -> list[Told]:
    """An event with no text cannot be about anything: that it matched would tell of what was forgotten."""
    if not (wanted.query or "").strip():
        return batch
    if not (versions := sorted({entry for told in batch for entry in told.entries})):
        return []
    search = Search.of(
        {"query": wanted.query, "projects": wanted.projects, "limit": limits.RESULTS, "min_score": _RELEVANT}
    )
    relevant = relevant_versions(means, principal, search, versions)
    return [told for told in batch if not relevant.isdisjoint(told.entries)]
