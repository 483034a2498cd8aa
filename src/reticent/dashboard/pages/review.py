"""Review: the merges, conflicts and patterns that consolidation found."""

from contextlib import suppress
from typing import Any

from fastapi import Response

from reticent.access.models import User
from reticent.core.paging import Page
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.erasures import render_review
from reticent.diagnostics.access_previews import preview_readers
from reticent.errors import Forbidden, NotFound
from reticent.memories.browsing import get_many
from reticent.memories.models import Memory

router = page_router("review")

_PAGE_SIZE = 20
_NOTES = "/ui/review"


@router.get("")
def reviews(visit: Visit) -> Response:
    if not visit.has_right("read"):
        return visit.redirect("", "/ui/review/erasures")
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

    id = visit.param("kept")
    kept = visit.run(get_many, ids=[id]).get(id) if id else None
    return render_review(
        visit, "notes", page=page, status=status, refusal=refusal, may_change=may_change, kept=kept
    )


@router.post("/approve")
def approve(visit: Visit) -> Response:
    visit.scope().approve(id := visit.required_field("id"), keep=(keep := visit.field("keep")))
    return visit.redirect("" if keep else "The merge is approved.", _NOTES, kept=keep, review=keep and id)


@router.post("/share")
def share(visit: Visit) -> Response:
    # The text is required. Without it, the first source's text would be shared, although the viewer deleted it.
    text = visit.required_field("text")
    readers = visit.run(preview_readers, visibility="team", tags=visit.field_list("tags"))
    visit.confirm("memories/readers.html", readers=readers, misspelt={})
    visit.scope().approve(visit.required_field("id"), text=text)
    return visit.redirect("The pattern is now a note for all staff.", _NOTES)


@router.post("/reject")
def reject(visit: Visit) -> Response:
    visit.scope().reject(visit.required_field("id"))
    return visit.redirect("Each note stands by itself, and this will not come up again.", _NOTES)


def _viewer(visit: Visit) -> User | None:
    with suppress(NotFound):
        return None if visit.user is None else visit.store.users.get(visit.user)
    return None
