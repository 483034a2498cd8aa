"""The compliance officer's part of Review: erasure requests and legal holds."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, get_args

from fastapi import Response

from reticent.core import limits
from reticent.core.client import invoke
from reticent.dashboard.guard import Visit, page_router
from reticent.errors import Conflict, Forbidden, InvalidInput, NotFound
from reticent.http.guard import serves
from reticent.memories.browsing import get_many
from reticent.memories.models import Memory
from reticent.privacy import erasure as erasure_ops
from reticent.privacy.audit import list_subjects
from reticent.privacy.models import Erasure, ErasurePreview, HeldKind
from reticent.privacy.subjects import is_compliance_officer

router = page_router("review")

_PAGE_SIZE = 20
_ERASURES, _HOLDS = "/ui/review/erasures", "/ui/review/holds"


@router.get("/erasures")
def erasures(visit: Visit) -> Response:
    visit.credential.require("compliance")
    if not is_compliance_officer(visit.credential):
        return render_review(visit, "erasures", page=None)
    if id := visit.param("id"):
        erasure = visit.store.privacy.get(id)
        preview = _preview(visit, erasure)
        mentions = _readable(visit, (preview or erasure).mentions or [])
        return render_review(visit, "erasure", erasure=erasure, preview=preview, mentions=mentions)
    status: Any = visit.param("status")
    page = visit.store.privacy.list(status=status, limit=_PAGE_SIZE, cursor=visit.param("cursor"))
    subjects = {kind: names for kind, names in invoke(visit.store, list_subjects).items() if kind != "group"}
    return render_review(visit, "erasures", page=page, subjects=subjects)


@router.post("/erasures")
def request_erasure(visit: Visit) -> Response:
    visit.credential.require("compliance")
    subject = _posted_subject(visit)
    refuse_second_request(visit, subject)
    erasure = visit.store.privacy.request(
        reason=visit.required_field("reason"), legal_basis=visit.required_field("legal_basis"), **subject
    )
    return visit.redirect("The request is filed.", _ERASURES, id=erasure.id)


@router.post("/erasures/approve")
def approve_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.approve(visit.required_field("id"))
    return visit.redirect("Approved. Nothing goes until it is carried out.", _ERASURES, id=erasure.id)


@router.post("/erasures/reject")
def reject_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.reject(visit.required_field("id"))
    return visit.redirect("The request is rejected.", _ERASURES, id=erasure.id)


@router.post("/erasures/execute")
@serves(erasure_ops.execute_erasure)
def execute_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.execute(
        visit.required_field("id"), immediately=visit.field("immediately") == "yes"
    )
    return visit.redirect("The erasure was carried out.", _ERASURES, id=erasure.id)


@router.post("/erasures/restore")
def restore_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.restore(visit.required_field("id"))
    return visit.redirect("The memories are back.", _ERASURES, id=erasure.id)


@router.post("/erasures/mentions")
def erase_mentions(visit: Visit) -> Response:
    if not (chosen := visit.field_list("memories")):
        raise InvalidInput("No memory is ticked. Choose those to erase.")
    erasure = visit.store.privacy.erase_mentions(visit.required_field("id"), chosen)
    return visit.redirect("The chosen memories are hidden, and will be purged.", _ERASURES, id=erasure.id)


@router.get("/holds")
def holds(visit: Visit) -> Response:
    return render_review(
        visit, "holds", holds=visit.store.privacy.holds(), subjects=invoke(visit.store, list_subjects)
    )


@router.post("/holds")
def place_hold(visit: Visit) -> Response:
    visit.store.privacy.hold(reason=visit.required_field("reason"), **_posted_subject(visit))
    return visit.redirect("The hold is placed.", _HOLDS)


@router.post("/holds/release")
def release_hold(visit: Visit) -> Response:
    visit.store.privacy.release(visit.required_field("id"))
    return visit.redirect("The hold is released.", _HOLDS)


def render_review(visit: Visit, name: str, **values: Any) -> Response:
    tabs = {"/ui/review": "Notes"} if visit.has_right("read") else {}
    if is_compliance_officer(visit.credential):
        tabs |= {_ERASURES: "Erasure requests", _HOLDS: "Legal holds"}
    return visit.render(f"review/{name}.html", tabs=tabs if len(tabs) > 1 else {}, **values)


def refuse_second_request(visit: Visit, selection: dict[str, Any]) -> None:
    """Raise Conflict if a request that is still open covers as much as this one."""
    kind = next(kind for kind in get_args(HeldKind) if kind in selection)
    days, now = selection.get("older_than_days"), datetime.now(UTC)
    statuses: tuple[Any, ...] = ("requested", "approved")
    for status in statuses:
        for one in visit.store.privacy.list(
            status=status, user=selection.get("user"), limit=limits.RESULTS
        ).items:
            is_same_subject = kind == "user" or (one.subject_kind, one.subject) == (kind, selection[kind])
            covers_age = one.before is None or (days is not None and (now - one.before).days <= days)
            if is_same_subject and covers_age and one.types is None and one.confidence_below is None:
                raise Conflict("An open request covers this already. It is in the list on this page.")


def _posted_subject(visit: Visit) -> dict[str, Any]:
    if (kind := visit.required_field("kind")) not in get_args(HeldKind):
        raise InvalidInput("That kind of subject is unknown. Choose one from the list.")
    return {kind: visit.required_field("subject").strip()}


def _readable(visit: Visit, ids: list[str]) -> dict[str, Memory]:
    """An officer is shown a mention's text only under the access rule, like anyone else."""
    if ids and visit.has_right("read"):
        with suppress(Forbidden):
            return visit.run(get_many, ids=ids[: limits.RESULTS])
    return {}


def _preview(visit: Visit, erasure: Erasure) -> ErasurePreview | None:
    """A preview scans all of the subject's memories, so only a request's own page has one."""
    if erasure.status not in ("requested", "approved") or erasure.subject is None:
        return None
    selection: dict[str, Any] = {
        erasure.subject_kind: erasure.subject,
        "types": erasure.types,
        "other_names": erasure.other_names,
        "confidence_below": erasure.confidence_below,
        # A preview takes whole days. Rounding down may overcount, but never undercounts.
        "older_than_days": erasure.before and max(1, (datetime.now(UTC) - erasure.before).days),
    }
    with suppress(NotFound):
        return visit.store.privacy.preview(**selection)
    return None
