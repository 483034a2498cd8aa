"""Where the viewer can look and write."""

from reticent.dashboard.browsing_models import Standing
from reticent.dashboard.visit import Visit
from reticent.errors import InvalidInput
from reticent.scope import Scope


def projects(visit: Visit, viewer: Standing) -> dict[str, str]:
    is_in_all = viewer.user is None or viewer.role == "admin"
    listed = visit.store.projects.list()
    return {one.id: one.name or one.id for one in listed if is_in_all or viewer.user in one.members}


def choices(visit: Visit, viewer: Standing) -> dict[str, dict[str, str]]:
    """Return the options of a form that stores something."""
    places = {} if "project" in visit.credential.bound else {"": "No project or chat"}
    places |= {f"project:{id}": f"Project: {name}" for id, name in projects(visit, viewer).items()}
    for chat in visit.store.chats.list():
        if viewer.user is None or viewer.user in chat.participants:
            places[f"chat:{chat.id}"] = f"Chat: {chat.id}"
    audiences = {"": f"{'Only me' if viewer.user else 'Staff'}, or in a chat its participants"}
    if viewer.role != "client":
        audiences |= {"team": "Staff", "public": "Staff and clients"}
    return {"places": places or {"": "This key's project"}, "audiences": audiences}


def chosen(visit: Visit) -> Scope:
    if (place := visit.sent("place")) is None:
        return visit.scope()
    kind, _, id = place.partition(":")
    if kind not in ("project", "chat"):
        raise InvalidInput("The place is neither a project nor a chat. Choose one from the list.")
    return visit.scope(**{kind: id})
