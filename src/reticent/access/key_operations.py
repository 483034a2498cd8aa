"""Operations on API keys and database logins."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import Field

from reticent.access.key_models import Key, KeyFields, NewKey
from reticent.access.keyring import Keyring
from reticent.core.call import Call
from reticent.core.caller import REPLAY_AS_DRY_RUN
from reticent.core.fields import IS_UUID, Id
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import Forbidden, InvalidInput

if TYPE_CHECKING:
    from reticent.db.login_urls import LoginUrls

K = TypeVar("K", bound=Key)


class OneKey(Input):
    id: Annotated[Id, IS_UUID] = Field(description="The key's id, as the list of keys shows it.")


class TokenHolder(Input):
    id: Id = Field(description="The user's id or alias.")


class TrustPostgrestRequest(Input):
    login: Id = Field("authenticator", description="PostgREST's own login.")


@operation("GET /keys", right="admin", scoped=False, logged_as="keys.list")
def list_keys(call: Call) -> list[Key]:
    return call.database.attempt(lambda connection: Keyring(connection, call.credential).list_all())


@operation("POST /keys", right="admin", scoped=False, logged_as="keys.create", status=201)
def create_key(call: Call, fields: KeyFields) -> NewKey:
    """Create a key with at most the caller's permissions. Its `secret` is returned only once."""
    return _transact(call, lambda keyring: keyring.create(fields))


@operation("POST /logins", right="admin", scoped=False, logged_as="keys.create_login", status=201)
def create_login(call: Call, fields: KeyFields, login_urls: "LoginUrls") -> NewKey:
    if fields.rate_limit is not None:
        raise InvalidInput("Rate limits do not apply to a login. Leave the rate limit out.")
    if call.credential.rate_limit is not None:
        raise Forbidden("A rate-limited key cannot create a login, because a login cannot have a rate limit.")
    return _transact(
        call, lambda keyring: keyring.create_login(fields, login_urls, call.principal.require_user)
    )


@operation(right="admin", scoped=False, logged_as="keys.trust_postgrest")
def trust_postgrest(call: Call, request: TrustPostgrestRequest) -> Key:
    call.credential.require_database_owner()
    return _transact(call, lambda keyring: keyring.trust_gateway(request.login, call.principal.require_user))


@operation(
    "DELETE /keys/{id}", right="admin", scoped=False, logged_as="keys.revoke", replay=REPLAY_AS_DRY_RUN
)
def revoke_key(call: Call, request: OneKey) -> Key:
    return _transact(call, lambda keyring: keyring.revoke(request.id))


@operation(
    "DELETE /users/{id}/tokens",
    right="admin",
    scoped=False,
    logged_as="keys.revoke_tokens",
    replay=REPLAY_AS_DRY_RUN,
)
def revoke_tokens(call: Call, request: TokenHolder) -> list[Key]:
    call.record.subject, call.record.subject_kind = request.id, "user"
    return call.database.transact(
        lambda connection: Keyring(connection, call.credential).revoke_tokens(request.id)
    )


def _transact(call: Call, work: Callable[[Keyring], K]) -> K:
    """Run `work` in a transaction, and name its key as the call's subject in the access log."""
    key = call.database.transact(lambda connection: work(Keyring(connection, call.credential)))
    call.record.subject = key.id
    return key
