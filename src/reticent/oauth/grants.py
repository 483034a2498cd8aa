"""Operations on grants. A grant is one person's consent to one client.

It is stored as an API key whose secret is thrown away, so it is listed, revoked, logged and erased like any key.
"""

import hmac
import secrets
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from reticent.access import oauth_tokens, permissions
from reticent.access.key_models import Key, KeyFields
from reticent.access.keyring import Keyring, digest_of
from reticent.access.oauth_tokens import Token, TokenKind
from reticent.access.sign_ins import Secret
from reticent.core.call import Call
from reticent.core.credentials import USUAL_RIGHTS
from reticent.core.fields import Id, Label
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.db.database import Connection, run
from reticent.errors import NotFound, Unauthenticated

ACCESS_SECONDS = 3600
_REFRESH_SECONDS = 90 * 24 * 3600
_CODE_SECONDS = 300
# A client may refresh from two threads at once, or retry after a lost response.
_GRACE_SECONDS = 60

Scopes = list[Literal["read", "write"]]


class Consent(Input):
    name: Label = Field(description="The name of the grant's key.")
    user: Id = Field(description="The user that the client will act as.")
    scopes: Scopes = Field(description="The rights that the client gets.")
    client_id: str = Field(description="The client.")
    code_challenge: str = Field(description="The client's PKCE challenge.")
    redirect_uri: str | None = Field(description="Where the code is sent, if the client said so.")


class TokenLookup(Secret):
    kind: TokenKind = Field(description="What the secret must be.")


class Exchange(Secret):
    scopes: Scopes = Field(description="The rights of the new access token.")


class OneClient(Input):
    client_id: str = Field(description="The client.")


class OneUser(Input):
    user: Id = Field(description="Whose grants.")


class OneGrant(OneUser):
    id: Id = Field(description="The id of the grant's key.")


@dataclass(frozen=True)
class TokenPair:
    access: str = field(repr=False)
    refresh: str = field(repr=False)


@operation(right="admin", scoped=False, logged="never")
def derive_client_secret(call: Call, request: OneClient) -> str:
    """Return a confidential client's secret, which is computed and not stored."""
    return hmac.new(
        call.database.value("oauth_signing_key"), request.client_id.encode(), "sha256"
    ).hexdigest()


@operation(right="admin", scoped=False, logged="never")
def find_oauth_token(call: Call, request: TokenLookup) -> Token | None:
    return oauth_tokens.find(call.database, request.secret, request.kind)


@operation(right=USUAL_RIGHTS, scoped=False, logged_as="oauth.grant", writes=True, clears_cache=False)
def create_grant(call: Call, consent: Consent) -> str:
    """Create a grant with at most the caller's permissions, and return its authorization code."""
    code = _new_secret()

    def create(connection: Connection) -> Key:
        fields = KeyFields.of({"name": consent.name, "user": consent.user, "rights": consent.scopes})
        key = Keyring(connection, call.credential).create(fields)
        owners = {"tenant": call.tenant, "key": key.id, "granted_by": call.credential.id}
        run(
            connection,
            "add_oauth_code",
            digest=digest_of(code),
            seconds=_CODE_SECONDS,
            **owners,
            **dict(consent),
        )
        return key

    call.record.subject = call.database.transact(create).id
    return code


@operation(right=USUAL_RIGHTS, scoped=False, logged_as="oauth.token", writes=True, clears_cache=False)
def exchange_oauth_token(call: Call, request: Exchange) -> TokenPair:
    """Exchange a code or a refresh token for new tokens. The caller is the grant's own credential."""
    source, grant = digest_of(request.secret), {"tenant": call.tenant, "key": call.credential.id}

    def exchange(connection: Connection) -> TokenPair | None:
        run(connection, "lock_oauth_grant", **grant)
        if not (rows := run(connection, "is_oauth_token_reused", digest=source, grace=_GRACE_SECONDS)):
            return None
        if rows[0][0]:
            # Two parties hold it, and there is no telling which is the thief.
            Keyring(connection, call.credential).revoke(call.credential.id)
            return None
        run(connection, "use_oauth_tokens", **grant)
        pair = TokenPair(_new_secret(), _new_secret())
        for secret, kind, scopes, seconds in (
            (pair.access, "access", request.scopes, ACCESS_SECONDS),
            (pair.refresh, "refresh", None, _REFRESH_SECONDS),
        ):
            token = {"digest": digest_of(secret), "kind": kind, "scopes": scopes, "seconds": seconds}
            run(connection, "add_oauth_token", source=source, **token)
        run(connection, "delete_ended_oauth_tokens", tenant=call.tenant)
        return pair

    if (pair := call.database.transact(exchange)) is None:
        raise Unauthenticated(
            "This code or token was used or revoked, and its grant has ended. Sign in again."
        )
    return pair


@operation(right=USUAL_RIGHTS, scoped=False, logged_as="oauth.list")
def list_grants(call: Call, request: OneUser) -> list[Key]:
    """Return a user's grants that still work, newest first."""
    return _grants_of(call, request.user)


@operation(right=USUAL_RIGHTS, scoped=False, logged_as="oauth.revoke", writes=True, clears_cache=False)
def revoke_grant(call: Call, request: OneGrant) -> None:
    """End one of a user's grants, with all its tokens. Unlike revoking other keys, this needs no `admin`."""
    if request.id not in [key.id for key in _grants_of(call, request.user)]:
        raise NotFound("No such app is connected. It may have been disconnected already.")
    call.database.transact(lambda connection: Keyring(connection, call.credential).revoke(request.id))
    call.record.subject = request.id


def _grants_of(call: Call, user: str) -> list[Key]:
    keys = (Key(*row) for row in call.database.rows("oauth_grants", tenant=call.tenant, user=user))
    return [key for key in keys if permissions.may_manage(call.credential, key)]


def _new_secret() -> str:
    return f"{oauth_tokens.PREFIX}{secrets.token_hex(24)}"
