"""Review: the merges, conflicts and patterns that consolidation found, and erasure requests."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from fastapi import Response

from reticent.access.models import User
from reticent.core.paging import Page
from reticent.dashboard.guard import Visit, page_router
from reticent.errors import Forbidden, InvalidInput, NotFound
from reticent.http.guard import serves
from reticent.memories.models import Memory
from reticent.privacy import erasure as erasure_ops
from reticent.privacy.models import Erasure, ErasurePreview

router = page_router("review")

_PAGE_SIZE = 20
_NOTES, _ERASURES = "/ui/review", "/ui/review/erasures"


@router.get("")
def reviews(visit: Visit) -> Response:
    if not visit.has_right("read"):
        return erasures(visit)
    status: Any = visit.param("status") or "open"
    try:
        page, refusal = (
            visit.scope().reviews(status=status, limit=_PAGE_SIZE, cursor=visit.param("cursor")),
            None,
        )
    except Forbidden as error:
        page, refusal = Page([], None), str(error)
    viewer = _viewer(visit) if page.items else None

    def may_change(memory: Memory) -> bool:
        """This only decides which buttons to show. The database enforces the rule."""
        is_staff = viewer is None or viewer.role != "client"
        is_own = memory.user == (viewer.id if viewer else visit.user)
        is_open_to_staff = memory.visibility in ("team", "public") or (
            memory.visibility == "shared" and memory.user is None
        )
        return visit.has_right("write") and (is_own or (is_staff and is_open_to_staff))

    return _page(visit, "notes", page=page, status=status, refusal=refusal, may_change=may_change)


@router.post("/approve")
def approve(visit: Visit) -> Response:
    visit.scope().approve(visit.required_field("id"), keep=visit.field("keep"))
    return visit.redirect("One note was kept." if visit.field("keep") else "The merge is approved.", _NOTES)


@router.post("/share")
def share(visit: Visit) -> Response:
    # The text is required. Without it, the first source's text would be shared, although the viewer deleted it.
    visit.scope().approve(visit.required_field("id"), text=visit.required_field("text"))
    return visit.redirect("The pattern is now a note for all staff.", _NOTES)


@router.post("/reject")
def reject(visit: Visit) -> Response:
    visit.scope().reject(visit.required_field("id"))
    return visit.redirect("Each note stands by itself, and this will not come up again.", _NOTES)


@router.get("/erasures")
def erasures(visit: Visit) -> Response:
    visit.credential.require("compliance")
    if not _may_review_erasures(visit):
        return _page(visit, "erasures", page=None)
    if id := visit.param("id"):
        erasure = visit.store.privacy.get(id)
        return _page(
            visit, "erasure", erasure=erasure, preview=_preview(visit, erasure), now=datetime.now(UTC)
        )
    status: Any = visit.param("status")
    page = visit.store.privacy.list(status=status, limit=_PAGE_SIZE, cursor=visit.param("cursor"))
    return _page(visit, "erasures", page=page, now=datetime.now(UTC))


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
        raise InvalidInput("No memory is ticked. Go back, and choose those to erase.")
    erasure = visit.store.privacy.erase_mentions(visit.required_field("id"), chosen)
    return visit.redirect("The chosen memories are hidden, and will be purged.", _ERASURES, id=erasure.id)


def _page(visit: Visit, name: str, **values: Any) -> Response:
    has_both = visit.has_right("read") and _may_review_erasures(visit)
    tabs = {_NOTES: "Notes", _ERASURES: "Erasure requests"} if has_both else {}
    return visit.render(f"review/{name}.html", tabs=tabs, **values)


def _may_review_erasures(visit: Visit) -> bool:
    return visit.has_right("compliance") and visit.credential.bound.keys() <= {"user"}


def _viewer(visit: Visit) -> User | None:
    with suppress(NotFound):
        return None if visit.user is None else visit.store.users.get(visit.user)
    return None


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
