"""Which directory records and keys a credential may see and change. For memories, see sql/access.sql."""

from typing import Any

from reticent.access.key_models import Key, KeyFields
from reticent.access.models import Agent, Chat, Project, Record, User, members_of
from reticent.core.credentials import USUAL_RIGHTS, Credential
from reticent.core.validation import without_nulls
from reticent.errors import Forbidden


def may_see(credential: Credential, record: Record) -> bool:
    """A bound credential, such as a browser's, must not reveal which other users and groups exist."""
    project, user = credential.bound.get("project"), credential.bound.get("user")
    if isinstance(record, User) and record.id == user:
        return True
    if project is not None and _project_of(record) != project:
        return False
    if "admin" in credential.rights:
        return True
    if isinstance(record, Agent):
        return user is None and credential.bound.get("agent", record.id) == record.id
    return user is None or user in members_of(record)


def check_change(
    credential: Credential, kind: type, id: str, before: Record | None, fields: dict[str, Any]
) -> None:
    """Raise Forbidden unless the credential may set these fields of the record."""
    bound = credential.bound
    # The right `write` is enough for a user's own settings. The result is the whole user, whom the credential must see.
    sees_user = bound["user"] == id if "user" in bound else "project" not in bound
    if (
        kind is User
        and fields
        and fields.keys() <= {"goal", "timezone"}
        and sees_user
        and "write" in credential.rights
    ):
        return
    credential.require("admin")
    if kind is Agent and bound.get("agent", id) != id:
        raise Forbidden(f"This credential is bound to the agent {bound['agent']!r}, and may change no other.")
    project = bound.get("project")
    old_project = None if before is None else _project_of(before)
    is_chat_in_project = kind is Chat and (before is None or old_project == project)
    stays_in_project = fields.get("project", old_project) == project
    if not ((kind is Project and id == project) or (is_chat_in_project and stays_in_project)):
        credential.require_whole_tenant()


def may_manage(credential: Credential, key: Key) -> bool:
    """A credential may list or revoke a key only if the key has every binding that the credential has."""
    return credential.bound.items() <= key.bound.items()


def inherit_limits(credential: Credential, fields: KeyFields) -> KeyFields:
    """Fill a new key's omitted fields from the credential that creates it. Refuse a key that could do more."""
    values = {**credential.bound, "expires_at": credential.expires_at, "rate_limit": credential.rate_limit}
    values |= without_nulls(fields.set_fields())
    key = fields.model_copy(update={"rights": list(USUAL_RIGHTS), **values})
    wider = [f"the right {right}" for right in key.rights or () if right not in credential.rights]
    wider += [f"another {part}" for part, value in credential.bound.items() if getattr(key, part) != value]
    for name, excess in (("expires_at", "a later expiry"), ("rate_limit", "a higher rate limit")):
        if getattr(credential, name) is not None and getattr(key, name) > getattr(credential, name):
            wider.append(excess)
    if wider:
        raise Forbidden(f"A new key cannot exceed the key that creates it, and this one asks for {wider[0]}.")
    return key


def _project_of(record: Record) -> str | None:
    return record.id if isinstance(record, Project) else getattr(record, "project", None)
