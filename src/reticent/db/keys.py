"""API keys. Only their hashes are stored."""

import hashlib
import secrets

from reticent.db.database import Database
from reticent.model.directory import Key, NewKey
from reticent.model.errors import NotFound


def create(database: Database, tenant: str, name: str) -> NewKey:
    secret = f"rtk_{secrets.token_hex(24)}"
    row = database.rows("create_key", tenant=tenant, name=name, digest=_digest(secret))[0]
    return NewKey(**vars(Key(*row)), secret=secret)


def listed(database: Database, tenant: str) -> list[Key]:
    return [Key(*row) for row in database.rows("keys", tenant=tenant)]


def revoke(database: Database, tenant: str, id: str) -> Key:
    for row in database.rows("revoke_key", tenant=tenant, id=id):
        return Key(*row)
    raise NotFound("There is no key with that id. List the keys to find it.")


def tenant_of(database: Database, secret: str) -> str | None:
    return next((tenant for (tenant,) in database.rows("tenant_of_key", digest=_digest(secret))), None)


def _digest(secret: str) -> bytes:
    # 192 random bits cannot be guessed, so a slow hash would only cost time.
    return hashlib.sha256(secret.encode(errors="replace")).digest()
