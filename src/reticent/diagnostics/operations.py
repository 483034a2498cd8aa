"""The debug operations. The compliance log records each call."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from uuid import UUID

from reticent.core.call import Call
from reticent.core.compliance_log import log_compliance_event
from reticent.core.operations import operation
from reticent.core.paging import Cursors, Page
from reticent.diagnostics import statistics, why
from reticent.diagnostics.health_models import Check, Drift, DriftQuery, RepairRequest
from reticent.diagnostics.insights import InsightsCache
from reticent.diagnostics.insights_models import Figures, InsightsQuery
from reticent.diagnostics.inspection import open_inspector
from reticent.diagnostics.inspection_models import (
    Explanation,
    Inspected,
    Inspection,
    InspectionQuery,
    InspectRequest,
    Selection,
    WhyRequest,
)
from reticent.diagnostics.statistics_models import AccessQuery, AccessReport, Cohort, Stats, StatsQuery
from reticent.errors import ReticentError
from reticent.memories.models import checked_memory_id
from reticent.redaction import Redactor
from reticent.search.requests import Search
from reticent.settings import Settings

if TYPE_CHECKING:
    from reticent.diagnostics.doctor import Doctor
    from reticent.diagnostics.drift import DriftChecker
    from reticent.embeddings.language_move import LanguageMove
    from reticent.redaction.service import Redaction
    from reticent.search.searcher import Searcher

_MEMORY_CURSORS = Cursors("T", "16s")
_VERSION_CURSORS = Cursors("q")
_SCOPE_FIELDS = ("user", "agent", "project", "chat", "area", "branch")
_BINDINGS = ("user", "agent", "project")


@operation("GET /debug/memories", right="debug", scoped=False, logged_as="debug.list", compliance_logged=True)
def debug_list(call: Call, request: InspectionQuery, redaction: "Redaction") -> Page[Inspected]:
    with open_inspector(call, redaction, request) as inspector:
        before, id = (None, None) if request.cursor is None else _MEMORY_CURSORS.decode(request.cursor)
        rows = inspector.rows("debug_list", request, before=before, id=id and UUID(bytes=id))
        items = [inspector.to_memory(row) for row in rows[: request.limit]]
    if len(rows) <= request.limit:
        return Page(items, None)
    return Page(items, _MEMORY_CURSORS.encode(rows[request.limit - 1][0], UUID(items[-1].id).bytes))


@operation(
    "GET /debug/memories/{id}", right="debug", scoped=False, logged_as="debug.inspect", compliance_logged=True
)
def debug_inspect(call: Call, request: InspectRequest, redaction: "Redaction") -> Inspection:
    with open_inspector(call, redaction) as inspector:
        id = checked_memory_id(request.id)
        [before] = [None] if request.cursor is None else _VERSION_CURSORS.decode(request.cursor)
        memory = inspector.to_memory(inspector.rows("debug_memory", id=id)[0])
        call.record.memory_ids = [id]
        rows = inspector.rows("debug_versions", id=id, before=before, limit=request.limit)
    cursor = _VERSION_CURSORS.encode(rows[request.limit - 1][0]) if len(rows) > request.limit else None
    return Inspection(memory, Page([inspector.to_version(row) for row in rows[: request.limit]], cursor))


@operation(
    "POST /debug/memories/{id}/why",
    right="debug",
    scoped=False,
    logged_as="debug.why",
    writes=False,
    compliance_logged=True,
)
def debug_why(
    call: Call, request: WhyRequest, redaction: "Redaction", searcher: "Searcher", settings: Settings
) -> Explanation:
    with open_inspector(call, redaction) as inspector:
        id = checked_memory_id(request.id)
        principal = call.caller.principal(**request.model_dump(include={*_SCOPE_FIELDS}))
        search = Search.of({name: value for name, value in request if name in Search.model_fields})
        call.record.subject, call.record.subject_kind = request.user, "user"
        explanation = why.explain(inspector, searcher, settings, principal, id, search)
    call.record.memory_ids = [id]
    return explanation


@operation("GET /debug/stats", right="debug", scoped=False, logged_as="debug.stats", compliance_logged=True)
def debug_stats(call: Call, request: StatsQuery, redaction: "Redaction") -> Stats:
    with open_inspector(call, redaction, request) as inspector:
        return statistics.stats(inspector, request)


@operation("GET /debug/decay", right="debug", scoped=False, logged_as="debug.decay", compliance_logged=True)
def debug_decay(call: Call, request: Selection, redaction: "Redaction") -> list[Cohort]:
    with open_inspector(call, redaction, request) as inspector:
        return statistics.decay(inspector, request)


@operation(
    "GET /debug/access-log", right="debug", scoped=False, logged_as="debug.access_log", compliance_logged=True
)
def debug_access_log(call: Call, request: AccessQuery, redaction: "Redaction") -> AccessReport:
    with open_inspector(call, redaction, request) as inspector:
        return statistics.access_report(inspector, request)


@operation(right="debug", scoped=False, logged_as="debug.insights", writes=False, compliance_logged=True)
def debug_insights(
    call: Call, request: InsightsQuery, redaction: "Redaction", insights: InsightsCache
) -> tuple[Figures, list[Inspected]]:
    """Return the dashboard's figures, and their most used memories as the credential may see them now."""
    with open_inspector(call, redaction, request) as inspector:
        figures = insights.get(inspector, request)
        return figures, [
            inspector.to_memory(row) for row in inspector.rows("debug_memories", ids=figures.most_used)
        ]


@operation(right="debug", scoped=False, logged="never", writes=False)
def language_notice(call: Call, language_move: "LanguageMove") -> tuple[str, str | None] | None:
    """Return what the dashboard says about the tenant's move to the multilingual model."""
    return None if call.credential.bound else language_move.notice(call.database, call.tenant)


@operation("GET /debug/drift", right="debug", scoped=False, logged_as="debug.drift", compliance_logged=True)
def debug_drift(
    call: Call, request: DriftQuery, redaction: "Redaction", drift_checker: "DriftChecker"
) -> Drift:
    call.credential.require_unbound(*_BINDINGS)
    with open_inspector(call, redaction) as inspector:
        return drift_checker.scan(inspector, request)[0]


@operation("POST /repair", right="admin", scoped=False, lane="bulk", commit="steps", compliance_logged=True)
def repair(
    call: Call, request: RepairRequest, redaction: "Redaction", drift_checker: "DriftChecker"
) -> Drift:
    call.credential.require_unbound(*_BINDINGS)
    with open_inspector(call, redaction) as inspector:
        drift, faults = drift_checker.scan(inspector, request)
        if request.dry_run:
            return drift
        # The caller must learn that changes were made, even if the access log cannot be written.
        call.record.returns_memories = False
        return drift_checker.repair(call, drift, faults)


# It is not `compliance_logged`, since it must also run when the compliance log cannot be written.
@operation("GET /debug/doctor", right="debug", scoped=False, logged_as="debug.doctor")
def debug_doctor(call: Call, redaction: "Redaction", doctor: "Doctor") -> list[Check]:
    call.credential.require_unbound(*_BINDINGS)
    checks, redactor = doctor.run_checks(call.credential), Redactor()
    call.record.is_offline = any(check.name == "migrations" and check.status != "ok" for check in checks)
    if not call.record.is_offline:
        with suppress(ReticentError):
            call.database.attempt(
                lambda connection: log_compliance_event(
                    connection, call.credential, "debug.doctor", subject=("user", None)
                )
            )
            redactor = redaction.names.redactor(call.tenant)
    return [replace(check, finding=redactor.text(check.finding)) for check in checks]
