"""Tells the viewer who will be able to read what a form stores, before it is stored."""

from difflib import get_close_matches
from typing import Any

from fastapi import Response
from fastapi.responses import HTMLResponse

from reticent.core.client import invoke
from reticent.core.tags import tag_key
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.dashboard.rendering import fragment
from reticent.diagnostics import access_previews
from reticent.errors import Forbidden, InvalidInput, NotFound

router = page_router("memories")

_TEMPLATE = "memories/readers.html"


@router.post("/readers")
def preview(visit: Visit) -> Response:
    """The form's script asks for this after each change. What the viewer has seen there counts as confirmed."""
    try:
        return visit.render(
            "memories/readers_preview.html", text=fragment(_TEMPLATE, visit=visit, **_facts(visit))
        )
    except (Forbidden, InvalidInput, NotFound) as error:
        return HTMLResponse(fragment("memories/readers_preview.html", text=None, refusal=str(error)))


def confirm_readers(visit: Visit) -> None:
    """Stop the form until the viewer has seen who will read it, unless it is private."""
    if (facts := _facts(visit))["readers"].visibility != "private":
        visit.confirm(_TEMPLATE, **facts)


def readers_of_form(visit: Visit) -> access_previews.Readers:
    id, tags = visit.field("id"), form_options.chosen_tags(visit)
    chosen = form_options.chosen_readers(visit)
    if id and not form_options.changes_readers(visit, visit.scope().history(id, projects="*")[-1]):
        chosen = {}
    return invoke(
        form_options.chosen_scope(visit), access_previews.preview_readers, id=id, tags=tags, **chosen
    )


def _facts(visit: Visit) -> dict[str, Any]:
    readers = readers_of_form(visit)
    return {"readers": readers, "misspelt": misspelt_tags(visit, readers)}


def misspelt_tags(visit: Visit, readers: access_previews.Readers) -> dict[str, str]:
    """Map each chosen tag that is close to a restricted one to that. Misspelt, it would restrict nothing."""
    restricted = {
        tag_key(tag): tag
        for tag, is_restricted in visit.run(access_previews.offer_tags).items()
        if is_restricted
    }
    return {
        tag: restricted[close[0]]
        for tag in form_options.chosen_tags(visit)
        if tag_key(tag) not in readers.restricted_tags
        and (close := get_close_matches(tag_key(tag), restricted, n=1, cutoff=0.75))
    }
