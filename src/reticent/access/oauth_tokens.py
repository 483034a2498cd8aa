"""Looks up the codes and tokens that the package `oauth` issues. Only hashes of them are stored."""

from dataclasses import dataclass, replace
from typing import Literal

from reticent.access import keyring
from reticent.access.key_models import Key
from reticent.core.credentials import Credential
from reticent.db.database import Database

PREFIX = "rto_"

TokenKind = Literal["code", "access", "refresh"]


@dataclass(frozen=True)
class Token:
    """`credential` is its key's, with the token's own scopes and expiry. The last two fields are a code's."""

    credential: Credential
    client_id: str
    code_challenge: str
    redirect_uri: str | None


def find(database: Database, secret: str, kind: TokenKind) -> Token | None:
    rows = database.rows("oauth_token", digest=keyring.digest_of(secret), kind=kind)
    for tenant, scopes, ends_at, client_id, code_challenge, redirect_uri, *columns in rows:
        key = replace(Key(*columns), rights=scopes, expires_at=ends_at)
        return Token(key.to_credential(tenant), client_id, code_challenge or "", redirect_uri)
    return None
