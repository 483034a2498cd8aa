"""Creating and revoking keys."""

from datetime import UTC, datetime
from typing import Any

from fastapi import Response

from reticent.core.fields import Time
from reticent.core.validation import validate
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.tabs import router
from reticent.errors import InvalidInput


@router.get("/keys")
def keys(visit: Visit) -> Response:
    newest_first = reversed(visit.store.keys.list())
    page = tabs.search(visit, newest_first, lambda key: [key.name, key.id, *key.bound.values(), *key.rights])
    return tabs.render(visit, "keys", page=page, now=datetime.now(UTC))


@router.post("/keys")
def create_key(visit: Visit) -> Response:
    """This renders the secret directly, because a redirect would have to carry it in a URL or a cookie."""
    name = visit.required_field("name").strip()
    optional = ("user", "agent", "project", "expires_at", "rate_limit")
    fields: dict[str, Any] = {field: text.strip() for field in optional if (text := visit.field(field))}
    fields["rights"] = visit.field_list("rights")
    if not fields["rights"]:
        raise InvalidInput("A key needs at least one right. Go back, and tick one.")
    if "expires_at" in fields and validate(Time, fields["expires_at"], "expires_at") <= datetime.now(UTC):
        raise InvalidInput("This key would have expired already. Go back, and choose a later day.")
    return tabs.render(visit, "secret", key=visit.store.keys.create(name, **fields))


@router.post("/keys/revoke")
def revoke_key(visit: Visit) -> Response:
    visit.store.keys.revoke(visit.required_field("id"))
    return visit.redirect("The key is revoked.", f"{tabs.ROOT}/keys")
