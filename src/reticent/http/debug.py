"""Routes for debugging."""

from reticent.core.fields import Area, Count, Id, QueryText
from reticent.core.paging import Page
from reticent.diagnostics.health_models import Check, Drift, DriftQuery, RepairRequest
from reticent.diagnostics.inspection_models import (
    Explanation,
    Inspected,
    Inspection,
    InspectionQuery,
    Paging,
    Selection,
)
from reticent.diagnostics.statistics_models import AccessQuery, AccessReport, Cohort, Stats, StatsQuery
from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import InQuery, Items, PathId
from reticent.search.requests import Choosing

router = guarded_router("debug")


class WhyRequest(Choosing):
    """The scope that is examined, and the recall that was made in it."""

    query: QueryText
    limit: Count = 10
    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None
    area: Area | None = None
    branch: Id | None = None


@router.get("/debug/memories")
def debug_list(store: Store, query: InQuery[InspectionQuery]) -> Page[Inspected]:
    """Memories, newest first. Text that the credential may not read is a keyed hash and a size."""
    return store.debug.list(**query.given())


@router.get("/debug/memories/{id}")
def debug_inspect(store: Store, id: PathId, query: InQuery[Paging]) -> Inspection:
    """A memory, and a page of its versions."""
    return store.debug.inspect(id, **query.given())


@router.post("/debug/memories/{id}/why")
def debug_why(store: Store, id: PathId, body: WhyRequest) -> Explanation:
    """Why a recall in a scope does or does not return the memory."""
    return store.debug.why(id, **body.given())


@router.get("/debug/stats")
def debug_stats(store: Store, query: InQuery[StatsQuery]) -> Stats:
    """What is stored, and the calls of a period by agent and workflow."""
    return store.debug.stats(**query.given())


@router.get("/debug/decay")
def debug_decay(store: Store, query: InQuery[Selection]) -> Items[Cohort]:
    """Five cohorts by age, with what is at risk."""
    return Items(store.debug.decay(**query.given()))


@router.get("/debug/access-log")
def debug_access_log(store: Store, query: InQuery[AccessQuery]) -> AccessReport:
    """Calls, with their totals and the most read memories."""
    return store.debug.access_log(**query.given())


@router.get("/debug/drift")
def debug_drift(store: Store, query: InQuery[DriftQuery]) -> Drift:
    """What disagrees with the memories, the log or the model."""
    return store.debug.drift(**query.given())


@router.get("/debug/doctor")
def debug_doctor(store: Store) -> Items[Check]:
    """All that the store depends on, each with its fix."""
    return Items(store.debug.doctor())


@router.post("/repair")
def repair(store: Store, body: RepairRequest | None = None) -> Drift:
    """Repair what drift finds. It needs the right admin."""
    return store.debug.repair(**(body.given() if body else {}))
