"""Operations on the dashboard's sessions and one-time links. Only hashes of their secrets are stored.

A server runs them with its own credential, before it knows who is calling, so they are not in the access log.
"""

import secrets

from pydantic import Field

from reticent.access import keyring
from reticent.access.key_models import Key
from reticent.core.call import Call
from reticent.core.credentials import RIGHTS, Credential
from reticent.core.fields import Id
from reticent.core.idempotency import AlreadyApplied, Repeat
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import Unauthenticated

SESSION_SECONDS = 12 * 3600
_LINK_SECONDS = 3600


class LinkRequest(Input):
    key_id: Id = Field(description="The key that the link signs in with.")


class Secret(Input):
    secret: str = Field(description="An API key, a link's code or a session's secret.", repr=False)


@operation(right="admin", scoped=False, logged="never")
def create_sign_in_code(call: Call, request: LinkRequest) -> str:
    """Return the code for a link that signs in once."""
    call.credential.require_database_owner()
    return _add_sign_in(call, call.tenant, request.key_id, is_link=True)


@operation(right="admin", scoped=False, logged="never")
def sign_in_with_link(call: Call, request: Secret) -> str:
    """Consume a link's code, and return a new session's secret."""
    for tenant, key_id in call.database.rows("use_sign_in_link", digest=keyring.digest_of(request.secret)):
        return _add_sign_in(call, tenant, key_id)
    raise Unauthenticated("This link was used, or is over an hour old. Get another with: reticent dashboard")


@operation(right="admin", scoped=False, logged="never")
def sign_in_with_key(call: Call, request: Secret) -> str:
    """Return a new session's secret."""
    if (credential := keyring.credential_of(call.database, request.secret)) is None:
        raise Unauthenticated(
            "That key is unknown, expired or revoked. Check that you pasted all of it, or ask an admin for a new one."
        )
    return _add_sign_in(call, credential.tenant, credential.id)


@operation(right="admin", scoped=False, logged="never")
def find_session(call: Call, request: Secret) -> Credential | None:
    """Return the credential of a session's key, unless the session has ended or the key is no longer valid."""
    rows = call.database.rows("key_by_sign_in", digest=keyring.digest_of(request.secret))
    return next((Key(*columns).to_credential(tenant) for tenant, *columns in rows), None)


@operation(right="admin", scoped=False, logged="never")
def end_session(call: Call, request: Secret) -> None:
    call.database.rows("end_sign_in", digest=keyring.digest_of(request.secret))


@operation(right=RIGHTS, scoped=False, logged="never", writes=False)
def refuse_repeat(call: Call) -> None:
    """Raise AlreadyApplied if the form that the caller's idempotency key stands for was carried out before."""
    try:
        if (key := call.caller.idempotency_key) is not None:
            key.check(call.database)
    except Repeat:
        raise AlreadyApplied from None


def _add_sign_in(call: Call, tenant: str, key_id: str, *, is_link: bool = False) -> str:
    secret, seconds = secrets.token_urlsafe(32), _LINK_SECONDS if is_link else SESSION_SECONDS
    digest = keyring.digest_of(secret)
    call.database.rows(
        "add_sign_in", digest=digest, tenant=tenant, key=key_id, is_link=is_link, seconds=seconds
    )
    return secret
