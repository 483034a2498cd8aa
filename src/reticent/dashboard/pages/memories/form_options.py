"""The projects, chats and audiences that the viewer can choose in a form."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from reticent.core.fields import Audience
from reticent.core.tags import tag_key
from reticent.dashboard.visit import Visit
from reticent.diagnostics.access_previews import offer_tags
from reticent.errors import InvalidInput
from reticent.memories.browsing import Permissions, get_permissions
from reticent.memories.models import Memory
from reticent.scope import Scope

AUDIENCE_LABELS = {
    "private": "Private: only its owner",
    "chat": "Chat: its participants",
    "shared": "Shared: chosen people or groups",
    "team": "Staff",
    "public": "Staff and clients",
}
# More users or groups than this are not listed. Their ids can be typed.
_MAX_CHOICES = 200


@dataclass(frozen=True)
class AudienceChoices:
    """The checkboxes of an audience. `groups` maps each id to its title."""

    chosen: Audience
    users: list[str]
    groups: dict[str, str]


def projects(visit: Visit, viewer: Permissions) -> dict[str, str]:
    sees_all = viewer.user is None or viewer.role == "admin"
    return {
        project.id: project.name or project.id
        for project in visit.store.projects.list()
        if sees_all or viewer.user in project.members
    }


def destinations(visit: Visit) -> dict[str, Any]:
    """Return the places and the audiences to offer for a new memory."""
    viewer = visit.run(get_permissions)
    places = {} if "project" in visit.credential.bound else {"": "No project or chat"}
    places |= {f"project:{id}": f"Project: {name}" for id, name in projects(visit, viewer).items()}
    for chat in visit.store.chats.list():
        if viewer.user is None or viewer.user in chat.participants:
            places[f"chat:{chat.id}"] = f"Chat: {chat.id}"
    audiences = {"": f"{'Private' if viewer.user else 'Staff'}, or in a chat its participants"}
    offered = ("shared",) if viewer.role == "client" else ("shared", "team", "public")
    audiences |= {name: AUDIENCE_LABELS[name] for name in offered}
    return {
        "places": places or {"": "This key's project"},
        "audiences": audiences,
        "choices": audience_choices(visit, viewer, None),
        "tags": tag_choices(visit),
    }


def tag_choices(visit: Visit, chosen: Iterable[str] = ()) -> dict[str, bool]:
    """Return the tags to offer, and whether each is restricted. Those that are ticked are always among them."""
    offered = visit.run(offer_tags)
    restricted = {tag_key(tag) for tag, is_restricted in offered.items() if is_restricted}
    ticked = dict.fromkeys([*chosen, *_ticked(visit, "tags")])
    keys = set(map(tag_key, ticked))
    tags = [*ticked, *(tag for tag in offered if tag_key(tag) not in keys)]
    return {tag: tag_key(tag) in restricted for tag in tags}


def chosen_tags(visit: Visit) -> list[str]:
    typed = (tag.strip() for tag in (visit.field("new_tags") or "").split(","))
    return list(dict.fromkeys([*visit.field_list("tags"), *filter(None, typed)]))


def audience_choices(visit: Visit, viewer: Permissions, chosen: Audience | None) -> AudienceChoices:
    """Offer those whom the credential may see. All who are `chosen` come first, so that saving drops none of them."""
    store, chosen, is_staff = visit.store, chosen or {}, viewer.role != "client"
    titles = {group.id: group.name or group.id for group in store.groups}
    people = {
        user
        for chat in store.chats
        if is_staff or viewer.user in chat.participants
        for user in chat.participants
    }
    if is_staff:
        people.update(user.id for user in store.users)
        people.update(
            user
            for records in (store.projects, store.groups)
            for record in records.list()
            for user in record.members
        )
    others = sorted(user for user in people if user != viewer.user)[:_MAX_CHOICES]
    users = [*chosen.get("users", ()), *_ticked(visit, "users"), *others]
    groups = [*chosen.get("groups", ()), *_ticked(visit, "groups"), *list(titles)[:_MAX_CHOICES]]
    return AudienceChoices(chosen, list(dict.fromkeys(users)), {id: titles.get(id, id) for id in groups})


def posted_audience(visit: Visit) -> Audience | None:
    """Return the form's audience in its stored form, or None if another visibility was chosen."""
    if visit.field("visibility") != "shared":
        return None

    def ids(name: str) -> list[str]:
        # A checkbox holds an exact id, which `field_list` would strip.
        return sorted({*map(str, visit.form.getlist(name)), *visit.field_list(f"other_{name}")})

    return {"users": ids("users"), "groups": ids("groups"), "staff": bool(visit.field("staff"))}


def changes_readers(visit: Visit, version: Memory) -> bool:
    visibility = visit.field("visibility")
    return visibility is not None and (visibility, posted_audience(visit)) != (
        version.visibility,
        version.audience,
    )


def chosen_readers(visit: Visit) -> dict[str, Any]:
    """Return the arguments that say who may read the memory."""
    if (audience := posted_audience(visit)) is None:
        return {"visibility": visit.field("visibility")}
    if not any(audience.values()):
        raise InvalidInput("No one was chosen to share it with. Choose a person, a group or all staff.")
    return {"audience": audience}


def chosen_scope(visit: Visit) -> Scope:
    if (place := visit.field("place")) is None:
        return visit.scope()
    kind, _, id = place.partition(":")
    if kind not in ("project", "chat"):
        raise InvalidInput("The place is neither a project nor a chat. Choose one from the list.")
    return visit.scope(**{kind: id})


def _ticked(visit: Visit, name: str) -> list[str]:
    return [value for field, value in visit.draft.fields if field == name] if visit.draft else []
