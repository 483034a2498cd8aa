"""Insights: what is stored, how it is used, and what that costs."""

import math
from collections.abc import Iterable

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.diagnostics import cached_insights
from reticent.diagnostics.statistics_models import Activity
from reticent.errors import InvalidInput

router = page_router("insights")

_PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days"}
_DEAREST = 8


@router.get("")
def show_insights(visit: Visit) -> Response:
    days = _days(visit.asked("days"))
    figures, most_used = cached_insights.seen_by(visit.store, days, visit.asked("agent"))
    stats = figures.stats
    return visit.page(
        "insights/index.html",
        periods=_PERIODS,
        days=days,
        figures=figures,
        most_used=most_used,
        agents=_dearest(stats.agents, stats.more_agents),
        workflows=_dearest(stats.workflows, stats.more_workflows),
        jobs=None if "project" in visit.credential.bound else visit.store.jobs.list(),
        axis_top=_axis_top,
    )


@router.post("/refresh")
def refresh_insights(visit: Visit) -> Response:
    days, agent = _days(visit.sent("days")), visit.sent("agent")
    cached_insights.seen_by(visit.store, days, agent, refresh=True)
    return visit.done("The figures were counted again.", "/ui/insights", days=days, agent=agent)


def _days(given: str | None) -> int:
    if given is not None and given not in _PERIODS:
        raise InvalidInput(f"The period must be one of {', '.join(_PERIODS)} days.")
    return int(given or 30)


def _dearest(activities: list[Activity], more: int) -> tuple[list[Activity], int]:
    """Return those to show, and how many others there are."""
    called = sorted((one for one in activities if one.calls), key=lambda one: (-one.cost, -one.calls))
    return called[:_DEAREST], len(called[_DEAREST:]) + (more if len(called) == len(activities) else 0)


def _axis_top(values: Iterable[float | None]) -> int:
    """Return a round number that no value passes, and whose half is whole."""
    most = max([2, *filter(None, values)])
    unit: int = 10 ** math.floor(math.log10(most))
    steps = (2, 4, 6, 8, 10) if unit == 1 else (1, 2, 3, 4, 5, 6, 8, 10)
    return next(step * unit for step in steps if step * unit >= most)
