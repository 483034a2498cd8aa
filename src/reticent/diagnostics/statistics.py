"""Counts, activity and ageing."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

from reticent.db.database import Row
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import Selection
from reticent.diagnostics.statistics_models import Activity, Cohort, Stats, StatsQuery, Storage, TableHealth

_PERIOD = timedelta(days=30)
_COHORTS = ((0, 7), (8, 30), (31, 90), (91, 180), (181, None))


def stats(inspector: Inspector, query: StatsQuery) -> Stats:
    if (since := query.since) is None:
        until = query.until or inspector.database.value("now")
        since = until - min(_PERIOD, timedelta(days=until.toordinal() - 1))
    query = query.model_copy(update={"since": since})
    kinds, statuses, owned = Counter[str](), Counter[str](), Counter[str | None]()
    for agent, kind, status, count in inspector.rows("debug_counts", query):
        kinds[kind] += count
        statuses[status] += count
        owned[agent] += count

    rows = inspector.rows("debug_activity", query)
    [total] = (_activity(None, row, owned.total()) for row in rows if row[0] == "all")
    agents = {name: Activity(name, memories=count) for name, count in owned.items() if not query.workflow}
    agents |= {row[1]: _activity(row[1], row, owned[row[1]]) for row in rows if row[0] == "agent"}
    workflows = [_activity(inspector.redacted(row[1]), row, None) for row in rows if row[0] == "workflow"]
    return Stats(
        since,
        query.until,
        owned.total(),
        dict(kinds.most_common()),
        dict(statuses.most_common()),
        Storage(*inspector.rows("debug_storage", query)[0]),
        _tables(inspector),
        total,
        sorted(agents.values(), key=_busiest_first)[: query.limit],
        sorted(workflows, key=_busiest_first)[: query.limit],
        max(len(agents) - query.limit, 0),
        max(len(workflows) - query.limit, 0),
    )


def decay(inspector: Inspector, selection: Selection) -> list[Cohort]:
    rows = inspector.rows("debug_decay", selection, days=[first for first, _ in _COHORTS])
    found = {row[0]: row[1:] for row in rows}
    return [Cohort(*days, *found.get(number, ())) for number, days in enumerate(_COHORTS, 1)]


def _activity(name: str | None, row: Row, memories: int | None) -> Activity:
    counted = Activity(name, *row[2:])
    share = counted.runs_with_memory / counted.runs if counted.runs else None
    return replace(counted, memory_share=share, memories=memories)


def _busiest_first(activity: Activity) -> tuple[int, int, str]:
    return -activity.calls, -(activity.memories or 0), activity.name or ""


def _tables(inspector: Inspector) -> list[TableHealth]:
    """Their sizes tell of other tenants, so no key is shown them."""
    if not inspector.principal.credential.is_the_databases:
        return []
    rows = inspector.database.rows("table_health")
    return [TableHealth(name.removeprefix("reticent."), *rest) for name, *rest in rows]
