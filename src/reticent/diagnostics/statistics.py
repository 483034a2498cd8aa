"""Statistics on storage, calls, and the ageing of memories."""

from collections import Counter
from dataclasses import replace
from typing import Any

from reticent.db.database import Row
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import Selection
from reticent.diagnostics.statistics_models import (
    AccessQuery,
    AccessReport,
    Activity,
    Cohort,
    MostRead,
    Stats,
    StatsQuery,
    Storage,
    TableHealth,
)
from reticent.privacy.audit import ACCESS_CURSORS, default_start
from reticent.privacy.audit_models import AccessEntry

_COHORTS = ((0, 7), (8, 30), (31, 90), (91, 180), (181, None))
_LOG_LABELS = ("area", "subject", "source", "workflow", "feature")


def stats(inspector: Inspector, query: StatsQuery) -> Stats:
    if (since := query.since) is None:
        since = default_start(query.until or inspector.database.value("now"))
    query = query.model_copy(update={"since": since})
    kinds, statuses, by_agent = Counter[str](), Counter[str](), Counter[str | None]()
    for agent, kind, status, count in inspector.rows("debug_counts", query):
        kinds[kind] += count
        statuses[status] += count
        by_agent[agent] += count

    rows = inspector.rows("debug_activity", query)
    [total] = (_activity(None, row, by_agent.total()) for row in rows if row[0] == "all")
    agents = {name: Activity(name, memories=count) for name, count in by_agent.items() if not query.workflow}
    agents |= {row[1]: _activity(row[1], row, by_agent[row[1]]) for row in rows if row[0] == "agent"}
    workflows = [_activity(inspector.redact(row[1]), row, None) for row in rows if row[0] == "workflow"]
    return Stats(
        since,
        query.until,
        by_agent.total(),
        dict(kinds.most_common()),
        dict(statuses.most_common()),
        Storage(*inspector.rows("debug_storage", query)[0]),
        _table_health(inspector),
        total,
        sorted(agents.values(), key=_busiest_first)[: query.limit],
        sorted(workflows, key=_busiest_first)[: query.limit],
        max(len(agents) - query.limit, 0),
        max(len(workflows) - query.limit, 0),
    )


def decay(inspector: Inspector, selection: Selection) -> list[Cohort]:
    rows = inspector.rows("debug_decay", selection, days=[first for first, _ in _COHORTS])
    by_cohort = {row[0]: row[1:] for row in rows}
    return [Cohort(*days, *by_cohort.get(number, ())) for number, days in enumerate(_COHORTS, 1)]


def access_report(inspector: Inspector, query: AccessQuery) -> AccessReport:
    number, before = (None, None) if query.cursor is None else ACCESS_CURSORS.decode(query.cursor)
    rows = inspector.rows("debug_log", query, before=before, number=number)
    operations, failures, reads, uses, most_read = inspector.rows("debug_log_totals", query)[0]
    return AccessReport(
        sum(operations.values()),
        operations,
        failures,
        reads,
        uses,
        [MostRead(**fields) for fields in most_read],
        [_redact_labels(inspector, AccessEntry(*row[1:])) for row in rows[: query.limit]],
        ACCESS_CURSORS.encode(*rows[query.limit - 1][:2]) if len(rows) > query.limit else None,
    )


def _redact_labels(inspector: Inspector, entry: AccessEntry) -> AccessEntry:
    labels: dict[str, Any] = {name: inspector.redact(getattr(entry, name)) for name in _LOG_LABELS}
    return replace(entry, **labels)


def _activity(name: str | None, row: Row, memories: int | None) -> Activity:
    activity = Activity(name, *row[2:])
    share = activity.runs_with_memory / activity.runs if activity.runs else None
    return replace(activity, memory_share=share, memories=memories)


def _busiest_first(activity: Activity) -> tuple[int, int, str]:
    return -activity.calls, -(activity.memories or 0), activity.name or ""


def _table_health(inspector: Inspector) -> list[TableHealth]:
    """Table sizes reveal other tenants' data, so only the database's own credentials see them."""
    if not inspector.call.credential.is_database_owner:
        return []
    rows = inspector.database.rows("table_health")
    return [TableHealth(name.removeprefix("reticent."), *rest) for name, *rest in rows]
