"""Routes for keys, setups, the logs and jobs."""

from typing import Any

from reticent.access.setup_models import Applied, Setup
from reticent.core.credentials import Key, KeyFields, NewKey
from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import DryRun, InQuery, Items, PathId
from reticent.redaction.storing import RedactionFields

router = guarded_router("administration")


@router.get("/keys")
def list_keys(store: Store) -> Items[Key]:
    return Items(store.keys.list())


@router.post("/keys", status_code=201)
def create_key(store: Store, body: KeyFields) -> NewKey:
    """Make a key that is no wider than the caller's. Its `secret` is shown this once."""
    return store.keys.create(**body.given())


@router.post("/logins", status_code=201)
def create_login(store: Store, body: KeyFields) -> NewKey:
    """Make a database login for the SQL functions. Its `secret` is its URL, and it is revoked as a key is."""
    return store.keys.create_login(**body.given())


@router.delete("/keys/{id}")
def revoke_key(store: Store, id: PathId) -> Key:
    return store.keys.revoke(id)


@router.post("/apply")
def apply(store: Store, body: Setup, query: InQuery[DryRun]) -> Items[Applied]:
    """Create or change the users, agents, projects, chats, tags and keys given, all or none."""
    setup: dict[str, Any] = body.model_dump(exclude_unset=True)
    return Items(store.apply(setup, dry_run=query.dry_run))


@router.get("/redaction")
def get_redaction(store: Store) -> RedactionFields:
    """The kinds that every writer in the tenant redacts before text is stored."""
    return RedactionFields(kinds=store.redaction.get())


@router.put("/redaction")
def set_redaction(store: Store, body: RedactionFields) -> RedactionFields:
    """Redact exactly these kinds from now on. What is stored does not change."""
    return RedactionFields(kinds=store.redaction.set(body.kinds))
