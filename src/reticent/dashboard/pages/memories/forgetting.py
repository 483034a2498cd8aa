"""Forgetting and restoring a memory or a whole document."""

from fastapi import Response

from reticent.dashboard import browsing
from reticent.dashboard.guard import Visit, page_router
from reticent.scope import Scope

router = page_router("memories")

_FORGOTTEN = "/ui/memories/forgotten"
_NAMING = ("id", "document", "agent", "project", "chat")


@router.get("/forgotten")
def forgotten(visit: Visit) -> Response:
    """The query names what was just forgotten. It may be a colleague's, which the list would lack."""
    undo = {name: value for name in _NAMING if (value := visit.asked(name))}
    page = browsing.forgotten(visit.scope(), visit.asked("cursor"))
    return visit.page("memories/forgotten.html", page=page, undo=undo)


@router.post("/forget")
def forget(visit: Visit) -> Response:
    notice = ""
    if document := visit.sent("document"):
        _its_place(visit).forget_document(document)
    elif (report := visit.scope().forget(visit.needed("id"))).total:
        notice = report.summary()
    return visit.done(notice, _FORGOTTEN, **{name: visit.sent(name) for name in _NAMING})


@router.post("/restore")
def restore(visit: Visit) -> Response:
    if document := visit.sent("document"):
        _its_place(visit).restore_document(document)
        return visit.done("The document is restored.", "/ui/memories/documents")
    visit.scope().restore(id := visit.needed("id"))
    if not browsing.several(visit.scope(), [id]):
        return visit.done("Restored, but it is not one that you may read now.", _FORGOTTEN)
    return visit.done("Restored.", "/ui/memories/one", id=id)


def _its_place(visit: Visit) -> Scope:
    return visit.scope(**{part: visit.sent(part) for part in ("agent", "project", "chat")})
