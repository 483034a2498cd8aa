"""Listing, narrowing and forgetting whole imports."""

from typing import Any

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.errors import InvalidInput
from reticent.http.guard import serves
from reticent.imports import operations

router = page_router("memories")

_IMPORTS = "/ui/memories/imports"


@router.get("/imports")
def imports(visit: Visit) -> Response:
    return visit.render(
        "memories/imports.html",
        imports=visit.scope().imports(),
        audiences={name: form_options.AUDIENCE_LABELS[name] for name in ("private", "chat", "team")},
        tags=form_options.tag_choices(visit),
    )


@router.post("/imports/narrow")
@serves(operations.narrow_import)
def narrow_import(visit: Visit) -> Response:
    changes: dict[str, Any] = {
        "visibility": visit.field("visibility"),
        "tags": form_options.chosen_tags(visit),
    }
    if not any(changes.values()):
        raise InvalidInput("Nothing would change. Choose fewer readers, or a tag to add.")
    count = visit.scope().narrow_import(visit.required_field("id"), **changes)
    return visit.redirect(f"Memories narrowed: {count:,}.", _IMPORTS)


@router.post("/imports/forget")
@serves(operations.forget_import)
def forget_import(visit: Visit) -> Response:
    return visit.redirect(
        f"Memories forgotten: {visit.scope().forget_import(visit.required_field('id')):,}.", _IMPORTS
    )


@router.post("/imports/restore")
@serves(operations.restore_import)
def restore_import(visit: Visit) -> Response:
    return visit.redirect(
        f"Memories restored: {visit.scope().restore_import(visit.required_field('id')):,}.", _IMPORTS
    )
