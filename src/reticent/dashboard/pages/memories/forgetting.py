"""Forgetting and restoring a memory or a whole document."""

from contextlib import suppress

from fastapi import Response

from reticent.core.client import invoke
from reticent.core.paging import Page
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.visit import PAGE_SIZE
from reticent.dashboard.wording import counted
from reticent.diagnostics.forgetting_previews import Hidden, preview_forget_document
from reticent.errors import Forbidden
from reticent.memories import browsing
from reticent.scope import Scope

router = page_router("memories")

_FORGOTTEN = "/ui/memories/forgotten"
_TARGET_FIELDS = ("id", "document", "agent", "project", "chat")


@router.get("/forgotten")
def forgotten(visit: Visit) -> Response:
    """The query string names what was just forgotten, for the Undo button."""
    undo = {name: value for name in _TARGET_FIELDS if (value := visit.param(name))}
    page: Page[browsing.Forgotten] = Page([], None)
    # A user who is limited to some contexts can list nothing here, but can still undo.
    with suppress(Forbidden):
        page = visit.run(browsing.list_forgotten, limit=PAGE_SIZE, cursor=visit.param("cursor"))
    return visit.render("memories/forgotten.html", page=page, undo=undo)


@router.post("/forget")
def forget(visit: Visit) -> Response:
    notice = ""
    if document := visit.field("document"):
        scope = _document_scope(visit)
        hidden = invoke(scope, preview_forget_document, name=document)
        confirm_forgetting(visit, hidden, "the document and its earlier versions")
        scope.forget_document(document)
    else:
        if others := visit.run(browsing.preview_forget, id=(id := visit.required_field("id"))):
            visit.confirm_that(f"This also forgets {counted(others, 'other memory')} that came from it.")
        if (report := visit.scope().forget(id)).total:
            notice = report.summary()
    return visit.redirect(notice, _FORGOTTEN, **{name: visit.field(name) for name in _TARGET_FIELDS})


@router.post("/restore")
def restore(visit: Visit) -> Response:
    if document := visit.field("document"):
        _document_scope(visit).restore_document(document)
        return visit.redirect("The document is restored.", "/ui/memories/documents")
    visit.scope().restore(id := visit.required_field("id"))
    with suppress(Forbidden):
        if visit.run(browsing.get_many, ids=[id]):
            return visit.redirect("Restored.", "/ui/memories/one", id=id)
    return visit.redirect("Restored, but it is not one that you may open here.", _FORGOTTEN)


def confirm_forgetting(visit: Visit, hidden: Hidden, whole: str) -> None:
    own = f"{hidden.total - hidden.derived:,} in {whole}, and {hidden.derived:,} derived from those"
    visit.confirm_that(
        f"This forgets {counted(hidden.total, 'memory')}: {own if hidden.derived else whole}.",
        "You can undo it for 30 days.",
    )


def _document_scope(visit: Visit) -> Scope:
    return visit.scope(**{name: visit.field(name) for name in ("agent", "project", "chat")})
