"""API keys and database logins. Only hashes of their secrets are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict

from reticent.access.directory import Directory
from reticent.access.models import Project
from reticent.core.compliance_log import attest
from reticent.core.credentials import Credential, Key, KeyFields, NewKey
from reticent.db.database import Connection, Database, run
from reticent.errors import NotFound

PREFIX = "rtk_"
# What a login's URL takes over from the owner's. The rest may be the owner's secrets.
_SHARED_OPTIONS = ("host", "hostaddr", "port", "sslmode", "target_session_attrs")


@dataclass(frozen=True)
class Keyring:
    """The keys that a credential may see and make, within one transaction."""

    connection: Connection
    credential: Credential

    def listed(self) -> list[Key]:
        keys = (Key(*row) for row in run(self.connection, "keys", tenant=self.credential.tenant))
        return [key for key in keys if self.credential.covers(key)]

    def create(self, wanted: KeyFields) -> NewKey:
        secret = f"{PREFIX}{secrets.token_hex(24)}"
        return NewKey(**vars(self._insert(wanted, digest=digest_of(secret))), secret=secret)

    def change(self, id: str, wanted: KeyFields) -> Key:
        before = self.listed()
        key = Key(*run(self.connection, "change_key", id=id, **self._columns(wanted))[0])
        return key if key in before else self._attested("change", key)

    def create_login(self, wanted: KeyFields, owners_url: str, require_user: bool) -> NewKey:
        login, password = f"reticent_login_{secrets.token_hex(6)}", secrets.token_hex(24)
        key = self._insert(wanted, login=login, require_user=require_user)
        # The server is never sent the password itself, so its log cannot hold it.
        verifier = self.connection.pgconn.encrypt_password(
            password.encode(), login.encode(), b"scram-sha-256"
        )
        run(self.connection, "create_login", login=login, verifier=verifier.decode())
        options = {
            name: value for name, value in conninfo_to_dict(owners_url).items() if name in _SHARED_OPTIONS
        }
        place = ""
        if "," not in (host := str(options.get("host", "/"))) and not host.startswith(("/", "@")):
            del options["host"]
            place = (f"[{host}]" if ":" in host else host) + f":{options.pop('port', 5432)}"
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        url = f"postgresql://{login}:{password}@{place}/{quote(self.connection.info.dbname, safe='')}{query}"
        return NewKey(**vars(key), secret=url)

    def trust_gateway(self, login: str, require_user: bool) -> Key:
        run(self.connection, "open_to_gateway", login=login)
        return self._insert(
            KeyFields(name="PostgREST"), login=login, is_gateway=True, require_user=require_user
        )

    def revoke(self, id: str) -> Key:
        if id not in [key.id for key in self.listed()]:
            raise NotFound("There is no key with that id. List the keys to find it.")
        key = Key(*run(self.connection, "revoke_key", tenant=self.credential.tenant, id=id)[0])
        if key.login is not None:
            run(self.connection, "drop_login", login=key.login)
        return self._attested("revoke", key)

    def _attested(self, verb: str, key: Key) -> Key:
        details = {"rights": key.rights, "bound": list(key.bound)}
        attest(
            self.connection,
            self.credential,
            f"key.{verb}",
            subject=("user", key.user),
            reference=key.id,
            details=details,
        )
        return key

    def _insert(self, wanted: KeyFields, **how: object) -> Key:
        how = {"digest": None, "login": None, "is_gateway": False, "require_user": False, **how}
        return self._attested(
            "create", Key(*run(self.connection, "create_key", **how, **self._columns(wanted))[0])
        )

    def _columns(self, wanted: KeyFields) -> dict[str, object]:
        directory = Directory(self.connection, self.credential)
        if wanted.user is not None:
            wanted = wanted.model_copy(update={"user": directory.user_named(wanted.user)})
        key = self.credential.narrowed(wanted)
        if key.project is not None:
            directory.get(Project, key.project)
        return {"tenant": self.credential.tenant, **dict(key)}


def credential_of(database: Database, secret: str) -> Credential | None:
    rows = database.rows("key_by_digest", digest=digest_of(secret))
    return next((Credential.of_key(tenant, Key(*columns)) for tenant, *columns in rows), None)


def digest_of(secret: str) -> bytes:
    # 192 random bits cannot be guessed, so a slow hash would only cost time.
    return hashlib.sha256(secret.encode(errors="replace")).digest()
