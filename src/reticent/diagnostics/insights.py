"""The figures behind the dashboard's charts. Counting scans every memory and the period's log, so it is cached."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from time import monotonic
from typing import get_args

from reticent.core.background import Background
from reticent.core.cache import TtlCache
from reticent.core.fields import Tier
from reticent.core.timezones import zone_named
from reticent.diagnostics import statistics
from reticent.diagnostics.insights_models import Day, Figures, InsightsQuery, Recalls
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import Selection
from reticent.diagnostics.statistics_models import StatsQuery

FRESH_SECONDS = 120
# A generous estimate of one entry's size, for the cache's budget.
_BYTES = 256 * 2**10
_TYPES = 7
_MOST_USED = 5
_BUSIEST = 200


@dataclass(frozen=True)
class InsightsCache:
    cache: TtlCache
    background: Background

    def get(self, inspector: Inspector, request: InsightsQuery) -> Figures:
        """Stale figures are returned at once, and counted again in the background."""
        credential = inspector.call.credential
        bindings = sorted(credential.bound.items())
        key = (
            "insights",
            credential.tenant,
            credential.id,
            *bindings,
            request.days,
            request.agent,
            request.timezone,
        )
        cached: tuple[Figures, float] | None = None if request.refresh else self.cache.get(key)
        if cached is None:
            return self._count_and_store(key, inspector, request)
        figures, counted_at = cached
        if monotonic() - counted_at >= FRESH_SECONDS:
            self.background.start(key, lambda: self._count_and_store(key, inspector, request))
        return figures

    def _count_and_store(self, key: Hashable, inspector: Inspector, request: InsightsQuery) -> Figures:
        began = monotonic()
        self.cache.put((key, "began"), began, 0, began)
        figures = count_figures(inspector, request)
        # Store nothing if an erasure has cleared the cache meanwhile, or a later count has begun.
        if self.cache.get((key, "began")) == began:
            self.cache.put(key, (figures, began), _BYTES, began)
        return figures


def count_figures(inspector: Inspector, request: InsightsQuery) -> Figures:
    now = inspector.database.value("now").astimezone(zone := zone_named(request.timezone))
    dates = [now.date() - timedelta(back) for back in reversed(range(request.days))]
    starts = [datetime.combine(day, time(), zone) for day in dates]
    query = StatsQuery(since=starts[0], agent=request.agent, limit=_BUSIEST)

    dated, types, tiers = Counter[int](), Counter[str](), dict.fromkeys(get_args(Tier), 0)
    for day, type, tier, count in inspector.rows("debug_breakdown", query, starts=starts):
        if day is not None:
            dated[day] = count
        elif type is not None:
            types[inspector.redactor.text(type)] += count
        else:
            tiers[tier] = count

    recalls = {day: Recalls(*rest) for day, *rest in inspector.rows("debug_recalls", query, starts=starts)}
    days, so_far = [], dated[0]
    for day, date in enumerate(dates, 1):
        so_far += dated[day]
        days.append(Day(date, dated[day], so_far, recalls.get(day, Recalls())))

    most_used = inspector.rows("debug_most_used", query.model_copy(update={"limit": _MOST_USED}))
    return Figures(
        now,
        statistics.stats(inspector, query),
        days,
        recalls[None],
        dict(sorted(types.items(), key=lambda pair: (-pair[1], pair[0]))[:_TYPES]),
        tiers,
        statistics.decay(inspector, Selection(agent=request.agent)),
        [str(id) for (id,) in most_used],
    )
