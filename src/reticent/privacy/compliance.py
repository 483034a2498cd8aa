"""Writing and reading the compliance log, and the report that is made of both logs."""

from collections import Counter
from datetime import timedelta
from typing import Any

from reticent.core.paging import Cursors, Page
from reticent.db.database import Database
from reticent.errors import InvalidInput
from reticent.privacy.audit_models import (
    AgentStatus,
    AuditReport,
    ComplianceEntry,
    ComplianceQuery,
    ReportQuery,
)
from reticent.privacy.models import Erasure, Hold

_CURSORS = Cursors("q")
_USUAL_PERIOD = timedelta(days=30)


def page(database: Database, tenant: str, query: ComplianceQuery) -> Page[ComplianceEntry]:
    before = 2**63 - 1 if query.cursor is None else _CURSORS.read(query.cursor)[0]
    rows = database.rows("compliance_page", tenant=tenant, before=before, **dict(query))
    following = _CURSORS.made(rows[query.limit - 1][0]) if len(rows) > query.limit else None
    return Page([ComplianceEntry(*row) for row in rows[: query.limit]], following)


def report(database: Database, tenant: str, query: ReportQuery) -> AuditReport:
    now = database.value("now")
    until = query.until or now
    since = query.since or until - min(_USUAL_PERIOD, timedelta(days=until.toordinal() - 1))
    if until < since:
        raise InvalidInput("The report's `until` is before its `since`. Swap them.")
    common: dict[str, Any] = {"tenant": tenant, "since": since, "until": until, "framework": query.framework}

    operations, by_agent = Counter[str](), Counter[str]()
    for operation, agent, count in database.rows("report_operations", **common):
        operations[operation] += count
        by_agent[agent] += count
    open_ones = [(Erasure(*row), agents) for agents, *row in database.rows("report_erasures", **common)]
    pending = [one for one, _ in open_ones if one.executed_at is None]
    overdue = [one for one in pending if one.due_at < now]
    late = [(one, agents) for one, agents in open_ones if one.executed_at is not None]
    holds = [Hold(*row) for row in database.rows("holds", tenant=tenant)]

    held = {hold.subject for hold in holds if hold.subject_kind == "agent"}
    behind = {one.subject for one in overdue if one.subject_kind == "agent"}.union(
        *(some for _, some in late)
    )
    agents = [
        AgentStatus(
            id,
            "on_hold" if id in held else "attention" if id in behind else "ok" if row[0] else "unlabelled",
            *row,
            operations=by_agent[id],
        )  # type: ignore[misc]
        for id, *row in database.rows("report_agents", **common)
    ]
    actions = {row[0]: row[1] for row in database.rows("report_actions", **common)}
    late_purges = [one for one, _ in late]
    return AuditReport(
        since, until, query.framework, dict(operations), actions, pending, overdue, late_purges, holds, agents
    )
