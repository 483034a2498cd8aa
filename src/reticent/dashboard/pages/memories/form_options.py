"""The projects, chats and audiences that the viewer can choose in a form."""

from reticent.dashboard.visit import Visit
from reticent.errors import InvalidInput
from reticent.memories.browsing import Permissions, get_permissions
from reticent.scope import Scope


def projects(visit: Visit, viewer: Permissions) -> dict[str, str]:
    sees_all = viewer.user is None or viewer.role == "admin"
    return {
        project.id: project.name or project.id
        for project in visit.store.projects.list()
        if sees_all or viewer.user in project.members
    }


def destinations(visit: Visit) -> dict[str, dict[str, str]]:
    """Return the places and the audiences to offer for a new memory."""
    viewer = visit.run(get_permissions)
    places = {} if "project" in visit.credential.bound else {"": "No project or chat"}
    places |= {f"project:{id}": f"Project: {name}" for id, name in projects(visit, viewer).items()}
    for chat in visit.store.chats.list():
        if viewer.user is None or viewer.user in chat.participants:
            places[f"chat:{chat.id}"] = f"Chat: {chat.id}"
    audiences = {"": f"{'Only me' if viewer.user else 'Staff'}, or in a chat its participants"}
    if viewer.role != "client":
        audiences |= {"team": "Staff", "public": "Staff and clients"}
    return {"places": places or {"": "This key's project"}, "audiences": audiences}


def chosen_scope(visit: Visit) -> Scope:
    if (place := visit.field("place")) is None:
        return visit.scope()
    kind, _, id = place.partition(":")
    if kind not in ("project", "chat"):
        raise InvalidInput("The place is neither a project nor a chat. Choose one from the list.")
    return visit.scope(**{kind: id})
