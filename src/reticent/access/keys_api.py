"""API keys and database logins: `store.keys`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict, TypeVar, Unpack

from reticent.access.keyring import Keyring
from reticent.core.caller import Caller
from reticent.core.credentials import Key, KeyFields, NewKey
from reticent.core.fields import Right, Timestamp
from reticent.core.validation import checked_id
from reticent.errors import Forbidden, InvalidInput

T = TypeVar("T")


class KeyArguments(TypedDict, total=False):
    rights: Sequence[Right] | None
    user: str | None
    agent: str | None
    project: str | None
    expires_at: Timestamp | None
    rate_limit: int | None


class Keys:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def __iter__(self) -> Iterator[Key]:
        return iter(self.list())

    def create(self, name: str, **fields: Unpack[KeyArguments]) -> NewKey:
        """Make a key, by default with the rights read and write. Its `secret` is shown this once.

        A `user`, an `agent` or a `project` binds it. `rate_limit` is in calls a minute.
        """
        return self._do("create", lambda keyring: keyring.create(KeyFields.of({"name": name, **fields})))

    def create_login(self, name: str, **fields: Unpack[KeyArguments]) -> NewKey:
        """Make a database login for the SQL functions, bound as a key is. Its `secret` is its URL."""
        runtime = self._caller.runtime

        def create(keyring: Keyring) -> NewKey:
            wanted = KeyFields.of({"name": name, **fields})
            if wanted.rate_limit is not None:
                raise InvalidInput("Rate limits do not apply to a login. Leave out rate_limit.")
            if keyring.credential.rate_limit is not None:
                raise Forbidden("A login cannot have a rate limit, so a key that has one cannot make it.")
            return keyring.create_login(wanted, runtime.database.url(), runtime.settings.require_user)

        return self._do("create_login", create)

    def trust_postgrest(self, login: str = "authenticator") -> Key:
        """Let PostgREST, which logs in under this name, vouch for this tenant's users. `revoke` ends that."""

        def trust(keyring: Keyring) -> Key:
            keyring.credential.require_database()
            return keyring.trust_gateway(
                checked_id(login, "login"), self._caller.runtime.settings.require_user
            )

        return self._do("trust_postgrest", trust)

    def list(self) -> list[Key]:
        """Return all, revoked ones too, oldest first."""
        return self._do("list", Keyring.listed)

    def revoke(self, id: str) -> Key:
        """End a key or a login, from its next call on."""
        return self._do("revoke", lambda keyring: keyring.revoke(checked_id(id, "id")))

    def _do(self, verb: str, work: Callable[[Keyring], T]) -> T:
        caller = self._caller
        with caller.doing(f"keys.{verb}", "admin") as access:
            result = caller.runtime.database.transact(
                lambda connection: work(Keyring(connection, caller.credential))
            )
            access.subject = getattr(result, "id", None)
            return result
