"""Creating and revoking keys."""

from datetime import UTC, datetime
from typing import Any

from fastapi import Response

from reticent.core.client import invoke
from reticent.core.fields import Time
from reticent.core.validation import validate
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.tabs import router
from reticent.diagnostics.key_usage import key_usage
from reticent.errors import InvalidInput


@router.get("/keys")
def keys(visit: Visit) -> Response:
    newest_first = reversed(visit.store.keys.list())
    page = tabs.search(visit, newest_first, lambda key: [key.name, key.id, *key.bound.values(), *key.rights])
    return tabs.render(
        visit, "keys", page=page, usage=invoke(visit.store, key_usage), choices=_choices(visit)
    )


@router.post("/keys")
def create_key(visit: Visit) -> Response:
    """This renders the secret directly, because a redirect would have to carry it in a URL or a cookie."""
    name = visit.required_field("name").strip()
    optional = ("user", "agent", "project", "rate_limit")
    fields: dict[str, Any] = {field: text for field in optional if (text := visit.field(field))}
    fields["rights"] = visit.field_list("rights")
    if not fields["rights"]:
        raise InvalidInput("A key needs at least one right. Tick one.")
    if expiry := visit.start_of(visit.field("expires_at")):
        fields["expires_at"] = validate(Time, expiry, "expires_at")
        if fields["expires_at"] <= datetime.now(UTC):
            raise InvalidInput("This key would have expired already. Choose a later day.")
    for part, known in _choices(visit).items():
        if known is not None and part in fields:
            fields[part] = getattr(visit.store, f"{part}s").get(fields[part]).id
    return tabs.render(visit, "secret", key=visit.store.keys.create(name, **fields))


@router.post("/keys/revoke")
def revoke_key(visit: Visit) -> Response:
    visit.store.keys.revoke(visit.required_field("id"))
    return visit.redirect("The key is revoked.", f"{tabs.ROOT}/keys")


def _choices(visit: Visit) -> dict[str, dict[str, str] | None]:
    """Return what a new key can be bound to. A key for one project cannot list users or agents."""
    if "project" in visit.credential.bound:
        return dict.fromkeys(("user", "agent", "project"))
    return {
        "user": {user.id: f"{user.id} ({user.role})" for user in visit.store.users},
        "agent": {agent.id: agent.display_name or agent.id for agent in visit.store.agents},
        "project": {project.id: project.name or project.id for project in visit.store.projects},
    }
