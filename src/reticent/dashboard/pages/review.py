"""Review: what consolidation did or noticed, and requests for erasure."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from fastapi import Response

from reticent.access.models import User
from reticent.core.paging import Page
from reticent.dashboard.guard import Visit, page_router
from reticent.errors import Forbidden, InvalidInput, NotFound
from reticent.memories.models import Memory
from reticent.privacy.models import Erasure, ErasurePreview

router = page_router("review")

_PAGE = 20
_NOTES, _ERASURES = "/ui/review", "/ui/review/erasures"


@router.get("")
def reviews(visit: Visit) -> Response:
    if not visit.may("read"):
        return erasures(visit)
    status: Any = visit.asked("status") or "open"
    try:
        page, refusal = visit.scope().reviews(status=status, limit=_PAGE, cursor=visit.asked("cursor")), None
    except Forbidden as error:
        page, refusal = Page([], None), str(error)
    viewer = _viewer(visit) if page.items else None

    def may_change(memory: Memory) -> bool:
        """Only chooses the buttons. The database decides."""
        is_staff = viewer is None or viewer.role != "client"
        is_own = memory.user == (viewer.id if viewer else visit.user)
        return visit.may("write") and (is_own or (is_staff and memory.visibility in ("team", "public")))

    return _page(visit, "notes", page=page, status=status, refusal=refusal, may_change=may_change)


@router.post("/approve")
def approve(visit: Visit) -> Response:
    visit.scope().approve(visit.needed("id"), keep=visit.sent("keep"))
    return visit.done("One note was kept." if visit.sent("keep") else "The merge is approved.", _NOTES)


@router.post("/share")
def share(visit: Visit) -> Response:
    # Without a text, its first source's words would be shared, which the viewer has just deleted.
    visit.scope().approve(visit.needed("id"), text=visit.needed("text"))
    return visit.done("The pattern is now a note for all staff.", _NOTES)


@router.post("/reject")
def reject(visit: Visit) -> Response:
    visit.scope().reject(visit.needed("id"))
    return visit.done("Each note stands by itself, and this will not come up again.", _NOTES)


@router.get("/erasures")
def erasures(visit: Visit) -> Response:
    visit.credential.require("compliance")
    if not _is_officer(visit):
        return _page(visit, "erasures", page=None)
    if id := visit.asked("id"):
        erasure = visit.store.privacy.get(id)
        return _page(visit, "erasure", one=erasure, preview=_preview(visit, erasure), now=datetime.now(UTC))
    status: Any = visit.asked("status")
    page = visit.store.privacy.list(status=status, limit=_PAGE, cursor=visit.asked("cursor"))
    return _page(visit, "erasures", page=page, now=datetime.now(UTC))


@router.post("/erasures/approve")
def approve_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.approve(visit.needed("id"))
    return visit.done("Approved. Nothing goes until it is carried out.", _ERASURES, id=erasure.id)


@router.post("/erasures/reject")
def reject_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.reject(visit.needed("id"))
    return visit.done("The request is rejected.", _ERASURES, id=erasure.id)


@router.post("/erasures/execute")
def execute_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.execute(visit.needed("id"), immediately=visit.sent("immediately") == "yes")
    return visit.done("The erasure was carried out.", _ERASURES, id=erasure.id)


@router.post("/erasures/restore")
def restore_erasure(visit: Visit) -> Response:
    erasure = visit.store.privacy.restore(visit.needed("id"))
    return visit.done("The memories are back.", _ERASURES, id=erasure.id)


@router.post("/erasures/mentions")
def erase_mentions(visit: Visit) -> Response:
    if not (chosen := visit.sent_list("memories")):
        raise InvalidInput("No memory is ticked. Go back, and choose those to erase.")
    erasure = visit.store.privacy.erase_mentions(visit.needed("id"), chosen)
    return visit.done("The chosen memories are hidden, and will be purged.", _ERASURES, id=erasure.id)


def _page(visit: Visit, name: str, **values: Any) -> Response:
    has_both = visit.may("read") and _is_officer(visit)
    tabs = {_NOTES: "Notes", _ERASURES: "Erasure requests"} if has_both else {}
    return visit.page(f"review/{name}.html", tabs=tabs, **values)


def _is_officer(visit: Visit) -> bool:
    return visit.may("compliance") and visit.credential.bound.keys() <= {"user"}


def _viewer(visit: Visit) -> User | None:
    with suppress(NotFound):
        return None if visit.user is None else visit.store.users.get(visit.user)
    return None


def _preview(visit: Visit, erasure: Erasure) -> ErasurePreview | None:
    """It reads all of the subject's memories, so it is made for one request at a time, never for the list."""
    if erasure.status not in ("requested", "approved") or erasure.subject is None:
        return None
    selection: dict[str, Any] = {
        erasure.subject_kind: erasure.subject,
        "types": erasure.types,
        "other_names": erasure.other_names,
        "confidence_below": erasure.confidence_below,
        # A preview takes whole days. Rounding down can only count too many.
        "older_than_days": erasure.before and max(1, (datetime.now(UTC) - erasure.before).days),
    }
    with suppress(NotFound):
        return visit.store.privacy.preview(**selection)
    return None
