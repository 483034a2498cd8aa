"""The dashboard's sessions and one-time links. Only hashes of their secrets are stored."""

import secrets

from reticent.access.keyring import digest_of
from reticent.core.credentials import Credential, Key
from reticent.db.database import Database

SESSION_SECONDS = 12 * 3600
_LINK_SECONDS = 3600


def begin(database: Database, tenant: str, key: str, *, is_link: bool = False) -> str:
    secret, seconds = secrets.token_urlsafe(32), _LINK_SECONDS if is_link else SESSION_SECONDS
    database.rows(
        "add_sign_in", digest=digest_of(secret), tenant=tenant, key=key, is_link=is_link, seconds=seconds
    )
    return secret


def follow_link(database: Database, code: str) -> str | None:
    """Use the link up, and return a session's secret."""
    return next(
        (begin(database, *row) for row in database.rows("use_sign_in_link", digest=digest_of(code))), None
    )


def credential_of(database: Database, secret: str) -> Credential | None:
    rows = database.rows("key_by_sign_in", digest=digest_of(secret))
    return next((Credential.of_key(tenant, Key(*columns)) for tenant, *columns in rows), None)


def end(database: Database, secret: str) -> None:
    database.rows("end_sign_in", digest=digest_of(secret))
