"""Listing, narrowing and forgetting whole imports."""

from typing import Any

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router

router = page_router("memories")

_IMPORTS = "/ui/memories/imports"


@router.get("/imports")
def imports(visit: Visit) -> Response:
    return visit.page("memories/imports.html", imports=visit.scope().imports())


@router.post("/imports/narrow")
def narrow_import(visit: Visit) -> Response:
    given: dict[str, Any] = {"visibility": visit.sent("visibility"), "tags": visit.sent_list("tags")}
    number = visit.scope().narrow_import(visit.needed("id"), **given)
    return visit.done(f"Memories narrowed: {number:,}.", _IMPORTS)


@router.post("/imports/forget")
def forget_import(visit: Visit) -> Response:
    return visit.done(f"Memories forgotten: {visit.scope().forget_import(visit.needed('id')):,}.", _IMPORTS)


@router.post("/imports/restore")
def restore_import(visit: Visit) -> Response:
    return visit.done(f"Memories restored: {visit.scope().restore_import(visit.needed('id')):,}.", _IMPORTS)
