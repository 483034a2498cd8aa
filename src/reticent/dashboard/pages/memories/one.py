"""One memory: its versions, sources, links, audience and readers, and revising and rating it."""

from itertools import pairwise
from typing import Any

from fastapi import Response

from reticent.core import limits
from reticent.dashboard import browsing
from reticent.dashboard.browsing_models import Standing
from reticent.dashboard.differences import word_diff
from reticent.dashboard.guard import Visit, page_router
from reticent.errors import Conflict, InvalidInput
from reticent.memories.models import Memory
from reticent.memories.not_current import why_not_current
from reticent.privacy.audit_models import Reading
from reticent.scope import Scope

router = page_router("memories")

ONE = "/ui/memories/one"
# Of versions, sources and links, until all are asked for.
_FEW = 10


@router.get("/one")
def one(visit: Visit) -> Response:
    return _page(visit, visit.asked("id") or "")


@router.post("/revise")
def revise(visit: Visit) -> Response:
    scope, id = visit.scope(), visit.needed("id")
    seen = _number(visit, "version")
    shown, latest = scope.get(id, projects="*"), scope.history(id, projects="*")[-1]
    # Only what was changed is sent, since new text would make a memory that has ended true again.
    changes: dict[str, Any] = {}
    if (text := visit.needed("text")) != shown.text.replace("\r\n", "\n").replace("\r", "\n"):
        changes["text"] = text
    if (visibility := visit.sent("visibility") or latest.visibility) != latest.visibility:
        changes["visibility"] = visibility
    if (tags := visit.sent_list("tags")) != latest.tags:
        changes["tags"] = tags
    if valid_from := visit.sent("valid_from"):
        changes["valid_from"] = valid_from
    if not changes:
        return visit.done("Nothing was changed.", ONE, id=id)
    try:
        revised = scope.revise(id, expected_version=seen, **changes)
    except Conflict:
        if scope.history(id, projects="*")[-1].version == seen:
            raise
        return _page(visit, id, draft=text)
    if not browsing.several(scope, [id]):
        return visit.done("Revised. You are no longer among those who may read it.", "/ui/memories")
    return visit.done(f"Revised. {why_not_current(revised) or 'The earlier version is kept.'}", ONE, id=id)


@router.post("/rate")
def rate(visit: Visit) -> Response:
    rated = visit.scope().rate(visit.needed("id"), _number(visit, "stars"))
    return visit.done(f"Rated. Its confidence is now {rated.confidence:.0%}.", ONE, id=rated.id)


def _page(visit: Visit, id: str, draft: str | None = None) -> Response:
    """`draft` is the text of a revision that came after someone else's."""
    scope = visit.scope()
    memory, history = scope.get(id, projects="*"), scope.history(id, projects="*")
    standing, links = browsing.standing(scope, id), scope.links(id, projects="*")
    most = None if visit.asked("all") else _FEW
    sources, shown_links = memory.derived_from[:most], links[:most]
    ends = [end for link in shown_links for end in (link.source, link.target) if end and end != memory.id]
    pairs = list(pairwise([history[0], *history]))[::-1][:most]
    is_own = memory.user is not None and memory.user == standing.user
    return visit.page(
        "memories/one.html",
        200 if draft is None else 409,
        memory=memory,
        latest=history[-1],
        standing=standing,
        draft=draft,
        audiences=_audiences(history[-1], standing),
        versions=[(old, new, word_diff(old.text, new.text)) for old, new in pairs],
        version_count=len(history),
        sources=sources,
        links=shown_links,
        link_count=len(links),
        related=browsing.several(scope, sources + ends),
        readers=_readers(scope, memory) if is_own else None,
    )


def _readers(scope: Scope, memory: Memory) -> list[Reading]:
    """Return each reader's last reading, among the latest."""
    last: dict[tuple[str | None, ...], Reading] = {}
    for reading in scope.readers(memory.id, limit=limits.RESULTS):
        reader = (reading.user, reading.agent, reading.credential, reading.source, reading.viewed_as)
        last.setdefault(reader, reading)
    return list(last.values())


def _audiences(memory: Memory, viewer: Standing) -> dict[str, str]:
    is_own, is_staff = memory.user == viewer.user, viewer.role != "client"
    options = (
        ("private", "Only me", is_own and memory.user is not None),
        ("chat", "The chat's participants", is_own and memory.chat is not None),
        ("team", "Staff", is_staff),
        ("public", "Staff and clients", is_staff),
    )
    return {name: words for name, words, is_open in options if is_open or name == memory.visibility}


def _number(visit: Visit, name: str) -> int:
    try:
        return int(visit.needed(name))
    except ValueError:
        raise InvalidInput(
            f"The field {name} must be a whole number. Load the memory's page again."
        ) from None
