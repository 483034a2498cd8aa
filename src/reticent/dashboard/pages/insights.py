"""Insights: what is stored, how it is used, and what that costs."""

import math
from collections.abc import Iterable

from fastapi import Response

from reticent.core.client import invoke
from reticent.dashboard.guard import Visit, page_router
from reticent.diagnostics.operations import debug_insights, language_notice
from reticent.diagnostics.statistics_models import Activity
from reticent.errors import InvalidInput

router = page_router("insights")

_PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days"}
_TOP_SPENDERS = 8
_KIND_NAMES = {"chunk": "part of a document"}


@router.get("")
def show_insights(visit: Visit) -> Response:
    days = _days(visit.param("days"))
    figures, most_used = invoke(
        visit.store, debug_insights, days=days, agent=visit.param("agent"), timezone=visit.zone.key
    )
    stats = figures.stats
    return visit.render(
        "insights/index.html",
        periods=_PERIODS,
        days=days,
        figures=figures,
        types=[(_KIND_NAMES.get(name, name), count) for name, count in figures.types.items()],
        most_used=most_used,
        agents=_top_spenders(stats.agents, stats.more_agents),
        workflows=_top_spenders(stats.workflows, stats.more_workflows),
        jobs=None if "project" in visit.credential.bound else visit.store.jobs.list(),
        language=invoke(visit.store, language_notice),
        axis_top=_axis_top,
    )


@router.post("/refresh")
def refresh_insights(visit: Visit) -> Response:
    days, agent = _days(visit.field("days")), visit.field("agent")
    invoke(visit.store, debug_insights, days=days, agent=agent, timezone=visit.zone.key, refresh=True)
    return visit.redirect("The figures were counted again.", "/ui/insights", days=days, agent=agent)


def _days(value: str | None) -> int:
    if value is not None and value not in _PERIODS:
        raise InvalidInput(f"The period must be one of {', '.join(_PERIODS)} days.")
    return int(value or 30)


def _top_spenders(activities: list[Activity], more: int) -> tuple[list[Activity], int]:
    """Return the most expensive agents or workflows, and the number of the others."""
    called = sorted((item for item in activities if item.calls), key=lambda item: (-item.cost, -item.calls))
    return called[:_TOP_SPENDERS], len(called[_TOP_SPENDERS:]) + (
        more if len(called) == len(activities) else 0
    )


def _axis_top(values: Iterable[float | None]) -> int:
    """Return a chart axis's maximum: a round, even number that is at least the largest value."""
    largest = max([2, *filter(None, values)])
    unit: int = 10 ** math.floor(math.log10(largest))
    steps = (2, 4, 6, 8, 10) if unit == 1 else (1, 2, 3, 4, 5, 6, 8, 10)
    return next(step * unit for step in steps if step * unit >= largest)
