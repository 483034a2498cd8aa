"""What changed, perhaps narrowed to a subject."""

from datetime import datetime

from reticent.db import events
from reticent.db.events import Told
from reticent.model import limits
from reticent.model.scope import Asker
from reticent.model.search import Search
from reticent.model.timeline import Changes, Following
from reticent.recall.finding import Means
from reticent.recall.search import relevant_versions

_RELEVANT = 0.5


def during(means: Means, asker: Asker, wanted: Changes) -> tuple[list[Told], str | None]:
    """Return the events, and the cursor for the rest if the limit left some out."""
    found: list[Told] = []
    cursor = wanted.cursor
    while wanted.limit is None or len(found) <= wanted.limit:
        batch = events.during(means.database, asker, wanted, cursor)
        found += _about(means, asker, wanted, batch)
        if len(batch) < events.BATCH:
            break
        cursor = batch[-1].cursor
    kept = found[: wanted.limit]
    return kept, kept[-1].cursor if len(kept) < len(found) else None


def newest(
    means: Means, asker: Asker, wanted: Following, until: datetime | None, limit: int
) -> tuple[list[Told], str | None]:
    """Return the last events, newest first, and the cursor for the earlier ones."""
    found = events.newest(means.database, asker, wanted, until, limit + 1)
    return found[:limit], found[limit - 1].cursor if len(found) > limit else None


def latest(means: Means, asker: Asker, wanted: Following) -> tuple[list[Told], str, bool]:
    """Return what is new, the cursor to ask with next, and whether more is there already."""
    batch, cursor = events.latest(means.database, asker, wanted, wanted.cursor)
    return _about(means, asker, wanted, batch), cursor, len(batch) == events.BATCH


def _about(means: Means, asker: Asker, wanted: Following, batch: list[Told]) -> list[Told]:
    """An event with no text cannot be about anything: that it matched would tell of what was forgotten."""
    if not (wanted.query or "").strip():
        return batch
    if not (versions := sorted({entry for told in batch for entry in told.entries})):
        return []
    search = Search.of(
        {"query": wanted.query, "projects": wanted.projects, "limit": limits.RESULTS, "min_score": _RELEVANT}
    )
    relevant = relevant_versions(means, asker, search, versions)
    return [told for told in batch if not relevant.isdisjoint(told.entries)]
