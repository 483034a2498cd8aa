"""Forgetting and restoring a memory or a whole document."""

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.visit import PAGE_SIZE
from reticent.memories import browsing
from reticent.scope import Scope

router = page_router("memories")

_FORGOTTEN = "/ui/memories/forgotten"
_TARGET_FIELDS = ("id", "document", "agent", "project", "chat")


@router.get("/forgotten")
def forgotten(visit: Visit) -> Response:
    """The query string names what was just forgotten, for the Undo button. The list omits colleagues' memories."""
    undo = {name: value for name in _TARGET_FIELDS if (value := visit.param(name))}
    page = visit.run(browsing.list_forgotten, limit=PAGE_SIZE, cursor=visit.param("cursor"))
    return visit.render("memories/forgotten.html", page=page, undo=undo)


@router.post("/forget")
def forget(visit: Visit) -> Response:
    notice = ""
    if document := visit.field("document"):
        _document_scope(visit).forget_document(document)
    elif (report := visit.scope().forget(visit.required_field("id"))).total:
        notice = report.summary()
    return visit.redirect(notice, _FORGOTTEN, **{name: visit.field(name) for name in _TARGET_FIELDS})


@router.post("/restore")
def restore(visit: Visit) -> Response:
    if document := visit.field("document"):
        _document_scope(visit).restore_document(document)
        return visit.redirect("The document is restored.", "/ui/memories/documents")
    visit.scope().restore(id := visit.required_field("id"))
    if not visit.run(browsing.get_many, ids=[id]):
        return visit.redirect("Restored, but it is not one that you may read now.", _FORGOTTEN)
    return visit.redirect("Restored.", "/ui/memories/one", id=id)


def _document_scope(visit: Visit) -> Scope:
    return visit.scope(**{name: visit.field(name) for name in ("agent", "project", "chat")})
