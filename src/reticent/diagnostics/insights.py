"""Counts all that the dashboard's charts show. It scans every memory in reach, and the period's log."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from typing import get_args

from reticent.core.fields import Tier
from reticent.diagnostics import statistics
from reticent.diagnostics.insights_models import Day, Figures, InsightsQuery, Recalls
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import Selection
from reticent.diagnostics.statistics_models import StatsQuery

_TYPES = 7
_MOST_USED = 5
_BUSIEST = 200


def figures(inspector: Inspector, wanted: InsightsQuery) -> Figures:
    now = inspector.database.value("now").astimezone(UTC)
    dates = [now.date() - timedelta(back) for back in reversed(range(wanted.days))]
    query = StatsQuery(since=datetime.combine(dates[0], time(), UTC), agent=wanted.agent, limit=_BUSIEST)

    dated, types, tiers = Counter[date](), Counter[str](), dict.fromkeys(get_args(Tier), 0)
    for day, type, tier, count in inspector.rows("debug_makeup", query):
        if day is not None:
            dated[min(day, dates[-1])] += count
        elif type is not None:
            types[inspector.redactor.text(type)] += count
        else:
            tiers[tier] = count

    recalls = {day: Recalls(*rest) for day, *rest in inspector.rows("debug_recalls", query)}
    days, so_far = [], dated[dates[0] - timedelta(1)]
    for day in dates:
        so_far += dated[day]
        days.append(Day(day, dated[day], so_far, recalls.get(day, Recalls())))

    most_used = inspector.rows("debug_most_used", query.model_copy(update={"limit": _MOST_USED}))
    return Figures(
        now,
        statistics.stats(inspector, query),
        days,
        recalls[None],
        dict(sorted(types.items(), key=lambda pair: (-pair[1], pair[0]))[:_TYPES]),
        tiers,
        statistics.decay(inspector, Selection(agent=wanted.agent)),
        [str(id) for (id,) in most_used],
    )
