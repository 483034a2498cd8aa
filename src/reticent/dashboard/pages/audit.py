"""Audit: the access log, the compliance log, reports, receipts and drift. Expensive scans run only on request."""

from collections.abc import Mapping
from typing import Any, get_args

from fastapi import Response
from pydantic_core import to_json

from reticent.core.client import invoke
from reticent.core.fields import Framework
from reticent.core.operations import OPERATIONS
from reticent.core.validation import validate
from reticent.dashboard.action_names import OUTCOMES, action_name
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.visit import PAGE_SIZE
from reticent.diagnostics.health_models import Drift
from reticent.diagnostics.operations import repair
from reticent.errors import InvalidInput
from reticent.http.guard import serves
from reticent.privacy.audit import list_subjects

router = page_router("audit")

_ACCESS_FILTERS = (
    "user",
    "viewed_as",
    "agent",
    "project",
    "chat",
    "memory",
    "operation",
    "outcome",
    "workflow",
)
_ACTION_GROUPS = {
    "erasure": "Erasures",
    "hold": "Legal holds",
    "export": "Exports",
    "key": "Keys",
    "user": "Users and roles",
    "clearance": "Clearances",
    "tag": "Restricted tags",
    "member": "Members of projects and groups",
    "participant": "Participants of chats",
    "chat": "Chats",
    "project": "Projects",
}
_PERIOD_AND_CURSOR = ("since", "until", "cursor")


@router.get("")
def show_access_log(visit: Visit) -> Response:
    if not visit.has_right("compliance"):
        return _drift_page(visit)
    subjects = invoke(visit.store, list_subjects)
    operations = {one.logged_as or one.name for one in OPERATIONS.values() if one.logged != "never"}
    known = subjects | {
        "viewed_as": subjects.get("user", []),
        "operation": [*operations],
        "outcome": [*OUTCOMES],
    }
    filters = _params(visit, *_ACCESS_FILTERS, *_PERIOD_AND_CURSOR, known=known)
    return _page(
        visit,
        "access",
        page=visit.store.audit.log(limit=PAGE_SIZE, **filters),
        subjects=subjects,
        filters=filters,
        operations={name: action_name(name) for name in sorted(operations, key=action_name)},
        outcomes=OUTCOMES,
    )


@router.post("/identify")
def identify_pseudonym(visit: Visit) -> Response:
    pseudonym = visit.required_field("pseudonym")
    return _page(visit, "identity", pseudonym=pseudonym, name=visit.store.audit.identify(pseudonym))


@router.get("/compliance")
def show_compliance_log(visit: Visit) -> Response:
    subjects = invoke(visit.store, list_subjects)
    filters = _params(visit, "action", "user", *_PERIOD_AND_CURSOR, known=subjects)
    page = visit.store.audit.compliance_log(limit=PAGE_SIZE, **filters)
    return _page(visit, "compliance", page=page, subjects=subjects, actions=_ACTION_GROUPS)


@router.post("/verify")
def verify_compliance_log(visit: Visit) -> Response:
    head = (visit.field("head") or "").strip() or None
    return _page(visit, "verification", head=head, verification=visit.store.audit.verify(head))


@router.get("/report")
def show_report(visit: Visit) -> Response:
    visit.credential.require("compliance")
    visit.credential.require_unbound("agent", "project")
    report = None
    if visit.param("make"):
        framework = validate(Framework | None, visit.param("framework"), "framework")
        report = visit.store.audit.report(framework=framework, **_params(visit, "since", "until"))
    return _page(visit, "report", report=report, frameworks=get_args(Framework))


@router.get("/receipts")
def list_receipts(visit: Visit) -> Response:
    visit.credential.require("compliance")
    visit.credential.require_unbound("agent", "project")
    page = visit.store.privacy.list(status="purged", limit=PAGE_SIZE, cursor=visit.param("cursor"))
    return _page(visit, "receipts", page=page)


@router.get("/receipt")
def show_receipt(visit: Visit) -> Response:
    if (id := visit.param("id")) is None:
        raise InvalidInput("This address names no erasure. Pick one under Audit, Receipts.")
    receipt = visit.store.privacy.receipt(id.strip())
    if visit.param("download"):
        headers = {"Content-Disposition": f'attachment; filename="erasure-receipt-{receipt.erasure}.json"'}
        return Response(to_json(receipt, indent=2), headers=headers, media_type="application/json")
    return _page(visit, "receipt", receipt=receipt)


@router.get("/drift")
def show_drift(visit: Visit) -> Response:
    visit.credential.require("debug")
    return _drift_page(visit)


@router.post("/drift")
def check_drift(visit: Visit) -> Response:
    return _drift_page(visit, visit.store.debug.drift())


@router.post("/repair")
@serves(repair)
def repair_drift(visit: Visit) -> Response:
    return _drift_page(visit, visit.store.debug.repair(), is_repair=True)


def _drift_page(visit: Visit, drift: Drift | None = None, *, is_repair: bool = False) -> Response:
    return _page(visit, "drift", drift=drift, is_repair=is_repair)


def _params(visit: Visit, *names: str, known: Mapping[str, list[str]] | None = None) -> dict[str, Any]:
    """Return the filters. Case and outer spaces do not matter where only one known name fits."""
    filters: dict[str, Any] = {}
    for name in names:
        typed, options = visit.param(name) or "", (known or {}).get(name, [])
        similar = [option for option in options if option.strip().casefold() == typed.strip().casefold()]
        value = typed if typed in options else similar[0] if len(similar) == 1 else typed.strip() or None
        filters[name] = visit.start_of(value) if name in ("since", "until") else value
    return filters


def _page(visit: Visit, template: str, /, **values: Any) -> Response:
    return visit.render(f"audit/{template}.html", tabs=_tabs(visit), **values)


def _tabs(visit: Visit) -> dict[str, tuple[str, str]]:
    """Return the path and the title of each tab that the viewer may open."""
    tabs = {}
    if visit.has_right("compliance"):
        tabs["access"] = ("/ui/audit", "Access log")
        if visit.credential.bound.keys() <= {"user"}:
            tabs["compliance"] = ("/ui/audit/compliance", "Compliance log")
            tabs["report"] = ("/ui/audit/report", "Report")
            tabs["receipts"] = ("/ui/audit/receipts", "Receipts")
    if visit.has_right("debug"):
        tabs["drift"] = ("/ui/audit/drift", "Drift")
    return tabs
