"""Stores API keys and database logins. Of a secret, only its hash and its first characters are kept."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reticent.access import permissions
from reticent.access.directory import Directory
from reticent.access.key_models import Key, KeyFields, NewKey
from reticent.access.models import Project
from reticent.core.compliance_log import log_compliance_event
from reticent.core.credentials import Credential
from reticent.db.database import Connection, Database, run
from reticent.errors import NotFound

if TYPE_CHECKING:
    from reticent.db.login_urls import LoginUrls

PREFIX = "rtk_"
_SHOWN_CHARACTERS = len(PREFIX) + 6


@dataclass(frozen=True)
class Keyring:
    """Reads and changes keys within one transaction, as far as the credential may."""

    connection: Connection
    credential: Credential

    def list_all(self) -> list[Key]:
        keys = (Key(*row) for row in run(self.connection, "keys", tenant=self.credential.tenant))
        return [key for key in keys if permissions.may_manage(self.credential, key)]

    def create(self, fields: KeyFields) -> NewKey:
        secret = f"{PREFIX}{secrets.token_hex(24)}"
        key = self._insert(fields, digest=digest_of(secret), prefix=secret[:_SHOWN_CHARACTERS])
        return NewKey(**vars(key), secret=secret)

    def change(self, id: str, fields: KeyFields) -> Key:
        before = self.list_all()
        key = Key(*run(self.connection, "change_key", id=id, **self._columns(fields))[0])
        if key not in before:
            self._attest("change", key)
        return key

    def create_login(self, fields: KeyFields, urls: "LoginUrls", require_user: bool) -> NewKey:
        login, password = f"reticent_login_{secrets.token_hex(6)}", secrets.token_hex(24)
        key = self._insert(fields, login=login, require_user=require_user)
        # Only a SCRAM verifier is sent, so the password cannot end up in the server's log.
        verifier = self.connection.pgconn.encrypt_password(
            password.encode(), login.encode(), b"scram-sha-256"
        )
        run(self.connection, "create_login", login=login, verifier=verifier.decode())
        info = self.connection.info
        url = urls.build(login, password, info.dbname, info.parameter_status("session_authorization"))
        return NewKey(**vars(key), secret=url)

    def trust_gateway(self, login: str, require_user: bool) -> Key:
        run(self.connection, "open_to_gateway", login=login)
        return self._insert(
            KeyFields.of({"name": "PostgREST"}), login=login, is_gateway=True, require_user=require_user
        )

    def revoke(self, id: str) -> Key:
        if id not in [key.id for key in self.list_all()]:
            raise NotFound("There is no key with that id. List the keys to find it.")
        # The OAuth grants that were given with a key end with it.
        for (grant,) in run(self.connection, "keys_granted_by", tenant=self.credential.tenant, id=id):
            self._revoke(grant)
        return self._revoke(id)

    def revoke_tokens(self, name: str) -> list[Key]:
        """Revoke a user's tokens from any issuer. Return the OAuth grants that ended."""
        tenant, user = self.credential.tenant, Directory(self.connection, self.credential).user_named(name)
        if self.credential.bound.get("user") != user:
            self.credential.require_unbound("user")
        self.credential.require_unbound("agent", "project")
        # A token's holder who has only read has no record yet, but is in the access log.
        if not run(self.connection, "is_known_user", tenant=tenant, user=user)[0][0]:
            raise NotFound(f"There is no user {name!r}. Give the token's `sub`, or create the user first.")
        grants = [Key(*row) for row in run(self.connection, "oauth_grants", tenant=tenant, user=user)]
        ended = [self._revoke(grant.id) for grant in grants]
        log_compliance_event(self.connection, self.credential, "user.revoke_tokens", subject=("user", user))
        return ended

    def _revoke(self, id: str) -> Key:
        key = Key(*run(self.connection, "revoke_key", tenant=self.credential.tenant, id=id)[0])
        if key.login is not None:
            run(self.connection, "drop_login", login=key.login)
        self._attest("revoke", key)
        return key

    def _attest(self, verb: str, key: Key) -> None:
        log_compliance_event(
            self.connection,
            self.credential,
            f"key.{verb}",
            subject=("user", key.user),
            reference=key.id,
            details={"rights": key.rights, "bound": list(key.bound)},
        )

    def _insert(self, fields: KeyFields, **columns: object) -> Key:
        columns = {
            "digest": None,
            "prefix": None,
            "login": None,
            "is_gateway": False,
            "require_user": False,
            **columns,
        }
        key = Key(*run(self.connection, "create_key", **columns, **self._columns(fields))[0])
        self._attest("create", key)
        return key

    def _columns(self, fields: KeyFields) -> dict[str, object]:
        directory = Directory(self.connection, self.credential)
        if fields.user is not None:
            fields = fields.model_copy(update={"user": directory.user_named(fields.user)})
        fields = permissions.inherit_limits(self.credential, fields)
        if fields.project is not None:
            directory.get(Project, fields.project)
        return {"tenant": self.credential.tenant, **dict(fields)}


def credential_of(database: Database, secret: str) -> Credential | None:
    rows = database.rows("key_by_digest", digest=digest_of(secret))
    return next((Key(*columns).to_credential(tenant) for tenant, *columns in rows), None)


def digest_of(secret: str) -> bytes:
    # The 168 random bits that are not shown cannot be guessed, so a slow hash would only cost time.
    return hashlib.sha256(secret.encode(errors="replace")).digest()
