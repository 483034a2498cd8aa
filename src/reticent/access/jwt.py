"""JSON Web Tokens, as Supabase issues them. Only `sub` names the caller: roles come from Reticent's own tables."""

from typing import Any, NamedTuple

from reticent.core.credentials import USUAL_RIGHTS
from reticent.core.extras import needs_extra
from reticent.core.fields import Right
from reticent.core.validation import validate_id
from reticent.errors import ReticentError, Unauthenticated, Unavailable
from reticent.settings import Settings

with needs_extra("server", "Checking a token"):
    import jwt

_PUBLIC_KEY_ALGORITHMS = ["ES256", "RS256", "EdDSA"]
_TIMEOUT_SECONDS = 5


class Claims(NamedTuple):
    user: str
    rights: tuple[Right, ...]
    # The claims that say when the user signed in.
    times: dict[str, float]


class TokenVerifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        url = settings.jwt_jwks_url
        self._jwks = None if url is None else jwt.PyJWKClient(url, timeout=_TIMEOUT_SECONDS)

    def verify(self, token: str) -> Claims:
        try:
            key, algorithms = self._key_for(jwt.get_unverified_header(token))
            audience = self._settings.jwt_audience
            claims = jwt.decode(
                token,
                key,
                algorithms,
                # An issuer's clock may run ahead of ours, so `iat` is not checked.
                {"require": ["sub", "exp"], "verify_aud": audience is not None, "verify_iat": False},
                audience=audience,
                issuer=self._settings.jwt_issuer,
            )
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError) as error:
            cause = error if isinstance(error, jwt.InvalidTokenError) else "it is malformed"
            raise Unauthenticated(f"The token is refused: {cause}. Sign in again.") from None
        try:
            user = validate_id(claims["sub"], "The token's sub")
        except ReticentError as error:
            raise Unauthenticated(str(error)) from None
        times = {name: claims[name] for name in ("iat", "auth_time") if _is_time(claims.get(name))}
        return Claims(user, _rights(claims.get("scope", claims.get("scp"))), times)

    def _key_for(self, header: dict[str, Any]) -> tuple[Any, list[str]]:
        """Each kind of key has its own algorithms, so that a public key never serves as a shared secret."""
        secret = self._settings.jwt_secret
        if header.get("alg") == "HS256" and secret is not None:
            return secret.get_secret_value(), ["HS256"]
        if header.get("alg") not in _PUBLIC_KEY_ALGORITHMS or self._jwks is None:
            raise jwt.InvalidAlgorithmError("no key is set for its algorithm")
        try:
            self._jwks.get_signing_keys()
        except (jwt.PyJWTError, ValueError, OSError):
            raise Unavailable("Cannot get the keys that sign tokens. Check RETICENT_JWT_JWKS_URL.") from None
        try:
            return self._jwks.get_signing_key(header.get("kid", "")), _PUBLIC_KEY_ALGORITHMS
        except jwt.PyJWKClientError:
            raise jwt.InvalidSignatureError("it is signed with an unknown key") from None


def _is_time(claim: object) -> bool:
    return isinstance(claim, int | float) and 0 <= claim < 2**40


def _rights(scope: object) -> tuple[Right, ...]:
    """Scopes can only narrow the rights. Most issuers name neither of them."""
    named = scope.split() if isinstance(scope, str) else scope if isinstance(scope, list) else []
    return tuple(right for right in USUAL_RIGHTS if right in named) or USUAL_RIGHTS
