"""Turns a bearer secret, which is an API key, an OAuth token or a JSON Web Token, into a credential."""

import time
from functools import cached_property
from typing import TYPE_CHECKING

from reticent.access import keyring, oauth_tokens
from reticent.core.cache import TtlCache
from reticent.core.credentials import Credential
from reticent.db.database import Database, Json
from reticent.errors import DatabaseDown, Unauthenticated
from reticent.settings import Settings

if TYPE_CHECKING:
    from reticent.access.jwt import TokenVerifier

_TRUSTED_SECONDS = 300
_CACHE_BYTES = 16 * 2**20


class Authenticator:
    """It uses the whole pool, since the tenant is not known until the secret has been checked."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._verified = TtlCache(_CACHE_BYTES, _TRUSTED_SECONDS)

    def authenticate(self, bearer: str, *, for_mcp: bool = False) -> Credential:
        """Check the secret now. While the database is down, accept only those verified in the last five minutes."""
        if bearer.startswith(oauth_tokens.PREFIX) and not for_mcp:
            raise Unauthenticated(
                "An OAuth token works only at /mcp. Use a key from: reticent keys create NAME"
            )
        digest = keyring.digest_of(bearer)
        try:
            credential = self._verify(bearer)
        except DatabaseDown:
            known: tuple[Credential, float] | None = self._verified.get(digest)
            if known is None or time.monotonic() - known[1] > _TRUSTED_SECONDS or known[0].has_expired:
                raise
            return known[0]
        except Unauthenticated:
            if self._verified.get(digest):
                self._verified.put(digest, None, 0, time.monotonic())
            raise
        self._verified.put(digest, (credential, time.monotonic()), 0, time.monotonic())
        return credential

    def clear_cache(self) -> None:
        self._verified.clear()

    def _verify(self, bearer: str) -> Credential:
        if bearer.startswith(oauth_tokens.PREFIX):
            if token := oauth_tokens.find(self._database, bearer, "access"):
                return token.credential
            raise Unauthenticated("The token is unknown, expired or revoked. Refresh it, or sign in again.")
        if bearer.startswith(keyring.PREFIX) or self._verifier is None:
            if credential := keyring.credential_of(self._database, bearer):
                return credential
            raise Unauthenticated(
                "The key is unknown, expired or revoked. Make one with: reticent keys create NAME"
            )
        tenant = self._settings.tenant
        claims = self._verifier.verify(bearer)
        [(user, is_revoked)] = self._database.rows(
            "token_user", tenant=tenant, name=claims.user, claims=Json(claims.times)
        )
        if is_revoked:
            raise Unauthenticated("The token was revoked. Sign in again.")
        return Credential(tenant, "token", claims.rights, {"user": user})

    @cached_property
    def _verifier(self) -> "TokenVerifier | None":
        if self._settings.jwt_secret is None and self._settings.jwt_jwks_url is None:
            return None
        # PyJWT comes with the `server` extra.
        from reticent.access.jwt import TokenVerifier

        return TokenVerifier(self._settings)
