"""One memory: its versions, sources, links, audience and readers, and revising and rating it."""

from itertools import pairwise
from typing import Any

from fastapi import Response
from starlette.datastructures import FormData

from reticent.core import limits
from reticent.core.fields import Audience
from reticent.dashboard.differences import word_diff
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.dashboard.pages.memories.readers import confirm_readers
from reticent.dashboard.pages.readings import read_by_others
from reticent.errors import Conflict, InvalidInput
from reticent.memories.browsing import Permissions, get_many, get_permissions
from reticent.memories.models import Memory
from reticent.memories.not_current import why_not_current
from reticent.privacy.audit_models import Reading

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
    expected_version, text = _number(visit, "version"), visit.required_field("text")
    shown, history = scope.get(id, projects="*"), scope.history(id, projects="*")
    latest = history[-1]
    if latest.version != expected_version:
        raise _conflict(visit, history, expected_version)
    # Only the edited fields are sent, because sending a text makes an ended memory current again.
    changes: dict[str, Any] = {}
    if form_options.changes_readers(visit, latest):
        changes |= form_options.chosen_readers(visit)
    if set(tags := form_options.chosen_tags(visit)) != set(latest.tags):
        changes["tags"] = tags
    # An earlier text may have been written for fewer readers.
    if changes or visit.field("from"):
        confirm_readers(visit)
    if text != shown.text.replace("\r\n", "\n").replace("\r", "\n"):
        changes["text"] = text
    if valid_from := visit.start_of(visit.field("valid_from")):
        changes["valid_from"] = valid_from
    if not changes:
        return visit.redirect("Nothing was changed.", _PATH, id=id)
    revised = scope.revise(id, expected_version=expected_version, **changes)
    if not visit.run(get_many, ids=[id]):
        return visit.redirect("Revised. You are no longer among those who may read it.", "/ui/memories")
    return visit.redirect(
        f"Revised. {why_not_current(revised, visit.zone) or 'The earlier version is kept.'}", _PATH, id=id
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


def _conflict(visit: Visit, history: list[Memory], version: int) -> Conflict:
    """Rebase the form on the latest version. It keeps what was entered, and takes over only what narrows it."""
    latest, base = history[-1], next((one for one in history if one.version == version), history[0])
    updates = {"version": [str(latest.version)]}
    updates["tags"] = [*visit.field_list("tags"), *(tag for tag in latest.tags if tag not in base.tags)]
    if not form_options.changes_readers(visit, base) and _is_narrower(latest, base):
        named = latest.audience or {}
        updates |= {"users": named.get("users", []), "groups": named.get("groups", [])}
        updates |= {"visibility": [latest.visibility], "staff": ["yes"] if named.get("staff") else []}
    kept = [pair for pair in visit.form.multi_items() if pair[0] not in updates]
    visit.form = FormData([*kept, *((name, value) for name, values in updates.items() for value in values)])
    is_same_audience = (latest.visibility, latest.audience, latest.tags) == (
        base.visibility,
        base.audience,
        base.tags,
    )
    return Conflict(
        "Someone changed this memory while you were editing, so your revision was not saved. Their version is shown "
        "above, and yours is still in this form. Save it again to replace theirs."
        + ("" if is_same_audience else " They also changed its audience or its tags, so check those first.")
    )


def _is_narrower(one: Memory, other: Memory) -> bool:
    if one.audience and other.audience:
        return _labels(one.audience) <= _labels(other.audience)
    return one.visibility == "private" or other.visibility == "public"


def _labels(audience: Audience) -> set[str]:
    named = {f"user:{id}" for id in audience["users"]} | {f"group:{id}" for id in audience["groups"]}
    return named | ({"staff"} if audience["staff"] else set())


def _page(visit: Visit, id: str) -> Response:
    scope = visit.scope()
    memory, history = scope.get(id, projects="*"), scope.history(id, projects="*")
    permissions, links = visit.run(get_permissions, id=id), scope.links(id, projects="*")
    limit = None if visit.param("all") else _SHOWN_AT_FIRST
    sources, shown_links = memory.derived_from[:limit], links[:limit]
    linked = [end for link in shown_links for end in (link.source, link.target) if end and end != memory.id]
    pairs = list(pairwise([history[0], *history]))[::-1][:limit]
    is_own = memory.user is not None and memory.user == permissions.user
    latest, may_revise = history[-1], permissions.may_change and visit.has_right("write")
    return visit.render(
        "memories/one.html",
        memory=memory,
        latest=latest,
        permissions=permissions,
        audiences=_audiences(latest, permissions),
        choices=form_options.audience_choices(visit, permissions, latest.audience) if may_revise else None,
        tags=form_options.tag_choices(visit, latest.tags) if may_revise else None,
        versions=[(old, new, word_diff(old.text, new.text)) for old, new in pairs],
        version_count=len(history),
        sources=sources,
        links=shown_links,
        link_count=len(links),
        related=visit.run(get_many, ids=sources + linked) if sources or linked else {},
        readers=_readers(visit, memory) if is_own else None,
    )


def _readers(visit: Visit, memory: Memory) -> list[Reading]:
    """Return each other reader's most recent access, from the latest entries of the access log."""
    last: dict[tuple[str | None, ...], Reading] = {}
    for reading in read_by_others(visit, memory.id, limits.RESULTS)[0]:
        reader = (reading.user, reading.agent, reading.credential, reading.source, reading.viewed_as)
        last.setdefault(reader, reading)
    return list(last.values())


def _audiences(memory: Memory, viewer: Permissions) -> dict[str, str]:
    is_own, is_staff = memory.user == viewer.user, viewer.role != "client"
    is_allowed = {
        "private": is_own and memory.user is not None,
        "chat": is_own and memory.chat is not None,
        "shared": is_own,
        "team": is_staff,
        "public": is_staff,
    }
    labels = form_options.AUDIENCE_LABELS.items()
    return {name: label for name, label in labels if is_allowed[name] or name == memory.visibility}


def _number(visit: Visit, name: str) -> int:
    try:
        return int(visit.required_field(name))
    except ValueError:
        raise InvalidInput(
            f"The field {name} must be a whole number. Load the memory's page again."
        ) from None
