"""The operation `apply`, which makes the directory and the keys match a declared setup, in one transaction."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from reticent.access.directory import Directory, noun_of
from reticent.access.key_models import KeyFields
from reticent.access.keyring import Keyring
from reticent.access.models import Agent, Chat, Group, Project, Tag, User, changes
from reticent.access.new_users import log_new_users, new_user_warnings
from reticent.access.setup_models import Applied, Setup
from reticent.core.call import Call
from reticent.core.caller import REPLAY_AS_DRY_RUN
from reticent.core.credentials import Credential
from reticent.core.http_forms import WholeBody
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.db.database import Connection, run
from reticent.errors import Conflict, ReticentError

_KINDS: tuple[Any, ...] = (Tag, User, Agent, Project, Group, Chat)


class ApplyRequest(Input):
    # It is validated by itself, so that an error's path starts at a section, as in the caller's file.
    setup: Annotated[Setup, BeforeValidator(lambda setup: Setup.of(setup)), WholeBody]
    dry_run: bool = Field(False, description="Only report what would change.")


@operation("POST /apply", right="admin", scoped=False, replay=REPLAY_AS_DRY_RUN)
def apply(call: Call, request: ApplyRequest) -> list[Applied]:
    applied = call.database.transact(
        lambda connection: _apply(connection, call.credential, request.setup, request.dry_run),
        dry_run=request.dry_run,
    )
    if not request.dry_run:
        log_new_users(call, [warning for record in applied for warning in record.warnings])
    return applied


def _apply(connection: Connection, credential: Credential, setup: Setup, dry_run: bool) -> list[Applied]:
    run(connection, "lock_tenant", tenant=credential.tenant, alone=True)
    directory, keyring = Directory(connection, credential), Keyring(connection, credential)
    applied = []
    try:
        for kind in _KINDS:
            noun = noun_of(kind)
            for id, fields in getattr(setup, f"{noun}s").items():
                before, changed = directory.find(kind, id), changes(kind, fields)
                warnings = new_user_warnings(directory, kind, changed)
                outcome = _compare(noun, id, before, directory.put(kind, id, changed))
                applied.append(replace(outcome, warnings=warnings))
        noun = "key"
        for id, fields in setup.keys.items():  # noqa: B007 - the error names it
            applied.append(_apply_key(keyring, fields, dry_run))
    except ReticentError as error:
        raise type(error)(f"{noun}s.{id}: {error}") from None
    return applied


def _apply_key(keyring: Keyring, fields: KeyFields, dry_run: bool) -> Applied:
    namesakes = [
        key
        for key in keyring.list_all()
        if (key.name, key.revoked_at, key.login) == (fields.name, None, None)
    ]
    if len(namesakes) > 1:
        raise Conflict(f"{len(namesakes)} keys have this name. Revoke all but one, or choose another name.")
    if not namesakes:
        secret = keyring.create(fields).secret
        return Applied("key", fields.name, "created", [], None if dry_run else secret)
    # As with `put`, omitted fields keep their values, so that an omission never unbinds a key.
    [key] = namesakes
    current = {name: value for name in KeyFields.model_fields if (value := getattr(key, name)) is not None}
    return _compare(
        "key", fields.name, key, keyring.change(key.id, KeyFields.of(current | fields.set_fields()))
    )


def _compare(kind: str, id: str, before: object, after: object) -> Applied:
    if before is None:
        return Applied(kind, id, "created", [])
    fields = [name for name, value in vars(after).items() if value != getattr(before, name)]
    return Applied(kind, id, "changed" if fields else "unchanged", fields)
