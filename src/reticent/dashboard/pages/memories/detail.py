"""One memory: its versions, sources, links, audience and readers, and revising and rating it."""

from itertools import pairwise
from typing import Any

from fastapi import Response

from reticent.core import limits
from reticent.dashboard.differences import word_diff
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.errors import Conflict, InvalidInput
from reticent.memories.browsing import Permissions, get_many, get_permissions
from reticent.memories.models import Memory
from reticent.memories.not_current import why_not_current
from reticent.privacy.audit_models import Reading
from reticent.scope import Scope

router = page_router("memories")

_PATH = "/ui/memories/one"
# How many versions, sources and links are shown until the viewer asks for all.
_SHOWN_AT_FIRST = 10


@router.get("/one")
def one(visit: Visit) -> Response:
    return _page(visit, visit.param("id") or "")


@router.post("/revise")
def revise(visit: Visit) -> Response:
    scope, id = visit.scope(), visit.required_field("id")
    expected_version = _number(visit, "version")
    shown, latest = scope.get(id, projects="*"), scope.history(id, projects="*")[-1]
    # Only the edited fields are sent, because sending a text makes an ended memory current again.
    changes: dict[str, Any] = {}
    if (text := visit.required_field("text")) != shown.text.replace("\r\n", "\n").replace("\r", "\n"):
        changes["text"] = text
    if _changes_readers(visit, latest):
        changes |= form_options.chosen_readers(visit)
    if (tags := visit.field_list("tags")) != latest.tags:
        changes["tags"] = tags
    if valid_from := visit.field("valid_from"):
        changes["valid_from"] = valid_from
    if not changes:
        return visit.redirect("Nothing was changed.", _PATH, id=id)
    try:
        revised = scope.revise(id, expected_version=expected_version, **changes)
    except Conflict:
        if scope.history(id, projects="*")[-1].version == expected_version:
            raise
        return _page(visit, id, draft=text)
    if not visit.run(get_many, ids=[id]):
        return visit.redirect("Revised. You are no longer among those who may read it.", "/ui/memories")
    return visit.redirect(
        f"Revised. {why_not_current(revised) or 'The earlier version is kept.'}", _PATH, id=id
    )


@router.post("/pin")
def pin(visit: Visit) -> Response:
    memory = visit.scope().revise(visit.required_field("id"), pinned=bool(visit.field("pinned")))
    outcome = "Pinned. It is in every prompt of those who may read it." if memory.pinned else "Unpinned."
    return visit.redirect(outcome, _PATH, id=memory.id)


@router.post("/rate")
def rate(visit: Visit) -> Response:
    rated = visit.scope().rate(visit.required_field("id"), _number(visit, "stars"))
    return visit.redirect(f"Rated. Its confidence is now {rated.confidence:.0%}.", _PATH, id=rated.id)


def _changes_readers(visit: Visit, version: Memory) -> bool:
    visibility = visit.field("visibility")
    posted = (visibility, form_options.posted_audience(visit))
    return visibility is not None and posted != (version.visibility, version.audience)


def _page(visit: Visit, id: str, draft: str | None = None) -> Response:
    """`draft` is the viewer's unsaved text, after their revision conflicted with someone else's."""
    scope = visit.scope()
    memory, history = scope.get(id, projects="*"), scope.history(id, projects="*")
    permissions, links = visit.run(get_permissions, id=id), scope.links(id, projects="*")
    limit = None if visit.param("all") else _SHOWN_AT_FIRST
    sources, shown_links = memory.derived_from[:limit], links[:limit]
    linked = [end for link in shown_links for end in (link.source, link.target) if end and end != memory.id]
    pairs = list(pairwise([history[0], *history]))[::-1][:limit]
    is_own = memory.user is not None and memory.user == permissions.user
    visibility, audience = str(history[-1].visibility), history[-1].audience
    # After a conflict, the form keeps the readers that the viewer had chosen, if they had changed them.
    edited = [old for old in history if draft is not None and old.version == _number(visit, "version")]
    if edited and _changes_readers(visit, edited[0]):
        visibility, audience = visit.required_field("visibility"), form_options.posted_audience(visit)
    return visit.render(
        "memories/one.html",
        200 if draft is None else 409,
        memory=memory,
        latest=history[-1],
        permissions=permissions,
        unsaved=draft,
        audiences=_audiences(history[-1], permissions),
        visibility=visibility,
        choices=form_options.audience_choices(visit, permissions, audience)
        if permissions.may_change
        else None,
        versions=[(old, new, word_diff(old.text, new.text)) for old, new in pairs],
        version_count=len(history),
        sources=sources,
        links=shown_links,
        link_count=len(links),
        related=visit.run(get_many, ids=sources + linked) if sources or linked else {},
        readers=_readers(scope, memory) if is_own else None,
    )


def _readers(scope: Scope, memory: Memory) -> list[Reading]:
    """Return each reader's most recent access, from the latest entries of the access log."""
    last: dict[tuple[str | None, ...], Reading] = {}
    for reading in scope.readers(memory.id, limit=limits.RESULTS):
        reader = (reading.user, reading.agent, reading.credential, reading.source, reading.viewed_as)
        last.setdefault(reader, reading)
    return list(last.values())


def _audiences(memory: Memory, viewer: Permissions) -> dict[str, str]:
    is_own, is_staff = memory.user == viewer.user, viewer.role != "client"
    options = (
        ("private", "Only me", is_own and memory.user is not None),
        ("chat", "The chat's participants", is_own and memory.chat is not None),
        ("shared", form_options.SHARED_LABEL, is_own),
        ("team", "Staff", is_staff),
        ("public", "Staff and clients", is_staff),
    )
    return {name: label for name, label, is_allowed in options if is_allowed or name == memory.visibility}


def _number(visit: Visit, name: str) -> int:
    try:
        return int(visit.required_field(name))
    except ValueError:
        raise InvalidInput(
            f"The field {name} must be a whole number. Load the memory's page again."
        ) from None
