"""Makes the directory and the keys agree with a setup, within one transaction."""

from typing import Any

from reticent.access.directory import Directory
from reticent.access.keyring import Keyring
from reticent.access.models import Agent, Chat, Project, Tag, User, changes
from reticent.access.setup_models import Applied, Setup
from reticent.core.credentials import Credential, KeyFields
from reticent.db.database import Connection, run
from reticent.errors import Conflict, ReticentError

_KINDS: tuple[Any, ...] = (Tag, User, Agent, Project, Chat)


def apply(connection: Connection, credential: Credential, setup: Setup, dry_run: bool) -> list[Applied]:
    run(connection, "lock_tenant", tenant=credential.tenant, alone=True)
    directory, keyring = Directory(connection, credential), Keyring(connection, credential)
    applied = []
    try:
        for kind in _KINDS:
            noun = kind.__name__.lower()
            for id, fields in getattr(setup, f"{noun}s").items():
                before = directory.find(kind, id)
                applied.append(_compared(noun, id, before, directory.put(kind, id, changes(kind, fields))))
        noun = "key"
        for id, wanted in setup.keys.items():  # noqa: B007 - the error names it
            applied.append(_key(keyring, wanted, dry_run))
    except ReticentError as error:
        raise type(error)(f"{noun}s.{id}: {error}") from None
    return applied


def _key(keyring: Keyring, wanted: KeyFields, dry_run: bool) -> Applied:
    known = [
        key for key in keyring.listed() if (key.name, key.revoked_at, key.login) == (wanted.name, None, None)
    ]
    if len(known) > 1:
        raise Conflict(f"{len(known)} keys have this name. Revoke all but one, or choose another name.")
    if not known:
        secret = keyring.create(wanted).secret
        return Applied("key", wanted.name, "created", [], None if dry_run else secret)
    # As with `put`, what is left out stays, so that an omission never unbinds a key.
    kept = {name: value for name in KeyFields.model_fields if (value := getattr(known[0], name)) is not None}
    return _compared(
        "key", wanted.name, known[0], keyring.change(known[0].id, KeyFields.of(kept | wanted.given()))
    )


def _compared(kind: str, id: str, before: object, after: object) -> Applied:
    if before is None:
        return Applied(kind, id, "created", [])
    fields = [name for name, value in vars(after).items() if value != getattr(before, name)]
    return Applied(kind, id, "changed" if fields else "unchanged", fields)
