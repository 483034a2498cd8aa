"""The dashboard's figures. Counting is slow, so they are kept; rights and text are checked at each view."""

import time
from collections.abc import Hashable
from functools import partial

from reticent.core.cache import TtlCache
from reticent.diagnostics import insights
from reticent.diagnostics.insights_models import Figures, InsightsQuery
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import Inspected
from reticent.store import Reticent

FRESH_SECONDS = 120
# A generous guess, for the cache's budget.
_BYTES = 256 * 2**10


def seen_by(
    store: Reticent, days: int, agent: str | None = None, *, refresh: bool = False
) -> tuple[Figures, list[Inspected]]:
    """Return the figures, and their most used memories as the credential may see them now."""
    runtime, credential = store._runtime, store._caller.credential
    with store.debug._looking("debug.insights", agent=agent) as inspector:
        query = InsightsQuery.of({"days": days, "agent": agent})
        key = ("insights", credential.tenant, credential.id, *sorted(credential.bound.items()), days, agent)
        count = partial(_counted, runtime.kept, key, inspector, query)
        known: tuple[Figures, float] | None = None if refresh else runtime.kept.get(key)
        if known is None:
            figures = count()
        else:
            figures, counted_at = known
            if time.monotonic() - counted_at >= FRESH_SECONDS:
                runtime.background.start(key, count)
        rows = inspector.rows("debug_memories", ids=figures.most_used)
        return figures, [inspector._inspected(row) for row in rows]


def _counted(kept: TtlCache, key: Hashable, inspector: Inspector, query: InsightsQuery) -> Figures:
    began = time.monotonic()
    kept.put((key, "begun"), began, 0, began)
    figures = insights.figures(inspector, query)
    # An erasure meanwhile has cleared the mark, and a later count has replaced it.
    if kept.get((key, "begun")) == began:
        kept.put(key, (figures, began), _BYTES, began)
    return figures
