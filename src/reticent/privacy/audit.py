"""Operations that read the access log and the compliance log."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any, get_args

from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.core.paging import Cursors, Page
from reticent.errors import InvalidInput, NotFound
from reticent.privacy import chain
from reticent.privacy.audit_models import (
    AccessEntry,
    AgentStatus,
    AuditReport,
    ComplianceEntry,
    ComplianceQuery,
    LogQuery,
    OnePseudonym,
    ReportQuery,
    Verification,
    VerifyRequest,
)
from reticent.privacy.models import Erasure, HeldKind, Hold
from reticent.privacy.subjects import is_compliance_officer

ACCESS_CURSORS = Cursors("q", "T")
_COMPLIANCE_CURSORS = Cursors("q")


@operation("GET /audit/log", right="compliance", scoped=False, logged_as="audit.log")
def read_log(call: Call, request: LogQuery) -> Page[AccessEntry]:
    filters = dict(request) | call.credential.bind_filters(agent=request.agent, project=request.project)
    number, before = (0, None) if request.cursor is None else ACCESS_CURSORS.decode(request.cursor)
    rows = call.database.rows("log_page", tenant=call.tenant, number=number, before=before, **filters)
    cursor = ACCESS_CURSORS.encode(*rows[request.limit - 1][:2]) if len(rows) > request.limit else None
    return Page([AccessEntry(*row[1:]) for row in rows[: request.limit]], cursor)


@operation(
    "GET /audit/pseudonyms/{pseudonym}",
    right="compliance",
    scoped=False,
    logged_as="audit.identify",
    envelope="id",
)
def identify(call: Call, request: OnePseudonym) -> str:
    call.credential.require_whole_tenant()
    if not (rows := call.database.rows("identify", tenant=call.tenant, pseudonym=request.pseudonym)):
        raise NotFound("That pseudonym names no one: it is mistyped, or they were erased.")
    call.record.subject = request.pseudonym
    return str(rows[0][0])


@operation(right="compliance", scoped=False, writes=False, logged="if_read", logged_as="audit.subjects")
def list_subjects(call: Call) -> dict[str, list[str]]:
    """Return the names of each kind of subject, for choosing one. A key for one agent or project gets none."""
    kinds = get_args(HeldKind) if is_compliance_officer(call.credential) else ()
    return {
        kind: sorted(name for (name,) in call.database.rows("subject_names", tenant=call.tenant, kind=kind))
        for kind in kinds
    }


@operation("GET /audit/compliance", right="compliance", scoped=False, logged_as="audit.compliance_log")
def read_compliance_log(call: Call, request: ComplianceQuery) -> Page[ComplianceEntry]:
    call.credential.require_unbound("agent", "project")
    before = 2**63 - 1 if request.cursor is None else _COMPLIANCE_CURSORS.decode(request.cursor)[0]
    rows = call.database.rows("compliance_page", tenant=call.tenant, before=before, **dict(request))
    cursor = _COMPLIANCE_CURSORS.encode(rows[request.limit - 1][0]) if len(rows) > request.limit else None
    return Page([ComplianceEntry(*row) for row in rows[: request.limit]], cursor)


@operation("GET /audit/verify", right="compliance", scoped=False, logged_as="audit.verify")
def verify_log(call: Call, request: VerifyRequest) -> Verification:
    call.credential.require_unbound("agent", "project")
    return chain.verify(call.database, call.tenant, request.head)


@operation("GET /audit/report", right="compliance", scoped=False, logged_as="audit.report")
def audit_report(call: Call, request: ReportQuery) -> AuditReport:
    call.credential.require_unbound("agent", "project")
    database, framework = call.database, request.framework
    now = database.value("now")
    until = request.until or now
    since = request.since or default_start(until)
    if until < since:
        raise InvalidInput("The report's `until` is before its `since`. Swap them.")
    filters: dict[str, Any] = {"tenant": call.tenant, "since": since, "until": until, "framework": framework}

    operations, calls_by_agent = Counter[str](), Counter[str]()
    for name, agent, count in database.rows("report_operations", **filters):
        operations[name] += count
        calls_by_agent[agent] += count
    actions = {row[0]: row[1] for row in database.rows("report_actions", **filters)}

    pending, late_purges, late_agents = [], [], set()
    for agent_ids, *row in database.rows("report_erasures", **filters):
        if (erasure := Erasure(*row)).executed_at is None:
            pending.append(erasure)
        else:
            late_purges.append(erasure)
            late_agents.update(agent_ids)
    overdue = [erasure for erasure in pending if erasure.due_at < now]
    late_agents.update(erasure.subject for erasure in overdue if erasure.subject_kind == "agent")

    holds = [Hold(*row) for row in database.rows("list_holds", tenant=call.tenant)]
    statuses = dict.fromkeys(late_agents, "attention")
    statuses |= {hold.subject: "on_hold" for hold in holds if hold.subject_kind == "agent"}
    agents = []
    for id, label, *row in database.rows("report_agents", **filters):
        fields: list[Any] = [
            statuses.get(id, "ok" if label else "unlabelled"),
            label,
            *row,
            calls_by_agent[id],
        ]
        agents.append(AgentStatus(id, *fields))
    return AuditReport(
        since, until, framework, dict(operations), actions, pending, overdue, late_purges, holds, agents
    )


def default_start(until: datetime) -> datetime:
    """Return the start of a report's period: 30 days before its end, but not before the year 1."""
    return until - timedelta(days=min(30, until.toordinal() - 1))
