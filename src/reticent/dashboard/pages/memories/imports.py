"""Listing, narrowing and forgetting whole imports."""

from typing import Any

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.dashboard.pages.memories.forgetting import confirm_forgetting
from reticent.dashboard.pages.memories.readers import misspelt_tags
from reticent.dashboard.wording import counted
from reticent.diagnostics.access_previews import preview_narrowing, preview_undo_narrowing
from reticent.diagnostics.forgetting_previews import preview_forget_import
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
        narrowed=visit.run(operations.list_narrowed_imports),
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
    id = visit.required_field("id")
    count, readers = visit.run(preview_narrowing, id=id, **changes) if any(changes.values()) else (0, None)
    if not (count and readers):
        raise InvalidInput("Nothing would change. Choose fewer readers, or a tag to add.")
    visit.confirm(
        "memories/narrowing.html", count=count, readers=readers, misspelt=misspelt_tags(visit, readers)
    )
    count = visit.scope().narrow_import(id, **changes)
    return visit.redirect(f"Memories narrowed: {count:,}.", _IMPORTS)


@router.post("/imports/undo-narrowing")
@serves(operations.undo_narrowing)
def undo_narrowing(visit: Visit) -> Response:
    count, left_narrow, readers = visit.run(preview_undo_narrowing, id=(id := visit.required_field("id")))
    visit.confirm(
        "memories/widening.html", count=count, left_narrow=left_narrow, readers=readers, misspelt={}
    )
    count = visit.run(operations.undo_narrowing, id=id)
    return visit.redirect(f"The narrowing is undone, for {counted(count, 'memory')}.", _IMPORTS)


@router.post("/imports/forget")
@serves(operations.forget_import)
def forget_import(visit: Visit) -> Response:
    hidden = visit.run(preview_forget_import, id=(id := visit.required_field("id")))
    confirm_forgetting(visit, hidden, "the whole import")
    visit.scope().forget_import(id)
    return visit.redirect("The import is forgotten.", _IMPORTS)


@router.post("/imports/restore")
@serves(operations.restore_import)
def restore_import(visit: Visit) -> Response:
    return visit.redirect(
        f"Memories restored: {visit.scope().restore_import(visit.required_field('id')):,}.", _IMPORTS
    )
