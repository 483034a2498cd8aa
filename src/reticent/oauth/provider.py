"""The storage behind the MCP SDK's registration, token and revocation handlers."""

import math
from contextlib import suppress
from typing import Any, TypeVar

from anyio import to_thread
from mcp.server.auth.middleware.client_auth import AuthenticationError
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from reticent.access.oauth_tokens import Token, TokenKind
from reticent.core.client import invoke
from reticent.core.credentials import Credential
from reticent.core.operations import Operation
from reticent.errors import InvalidInput, LimitExceeded, NotFound, Unauthenticated
from reticent.oauth import documents, grants
from reticent.oauth.clients import Client
from reticent.store import Reticent, application_of, with_caller

R = TypeVar("R")


class _Code(AuthorizationCode):
    credential: Credential


class _RefreshToken(RefreshToken):
    credential: Credential


class _AccessToken(AccessToken):
    credential: Credential


class Provider(OAuthAuthorizationServerProvider[_Code, _RefreshToken, _AccessToken]):
    """It looks tokens up with the server's credential. It changes them with their own, which the logs then name."""

    def __init__(self, store: Reticent) -> None:
        self._store = store

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        """The SDK responds with this object, so its random id and secret are replaced in it."""
        fields = {
            "name": client_info.client_name or "An unnamed app",
            "redirect_uris": list(map(str, client_info.redirect_uris or ())),
            "auth_method": client_info.token_endpoint_auth_method,
        }
        try:
            client = Client.of(fields)
            client_info.client_id = client.id
        except (InvalidInput, LimitExceeded) as error:
            raise RegistrationError("invalid_client_metadata", str(error)) from None
        client_info.client_secret = await self._secret_of(client)

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        if documents.is_url(client_id):
            # Its document was checked at consent, and its code is bound to the id and the redirect URI.
            try:
                documents.allowed_host(client_id, application_of(self._store).settings.oauth_client_hosts)
            except InvalidInput as error:
                raise AuthenticationError(str(error)) from None
            return OAuthClientInformationFull(
                client_id=client_id, redirect_uris=None, token_endpoint_auth_method="none"
            )
        if (client := Client.from_id(client_id)) is None:
            return None
        return OAuthClientInformationFull(
            client_id=client_id,
            client_secret=await self._secret_of(client),
            redirect_uris=client.redirect_uris,
            token_endpoint_auth_method=client.auth_method,
        )

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        raise NotImplementedError("The dashboard's consent page is the authorization endpoint.")

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> _Code | None:
        if (code := await self._find(authorization_code, "code")) is None:
            return None
        return _Code(
            code=authorization_code,
            # The lookup has checked the expiry, by the database's clock.
            expires_at=math.inf,
            code_challenge=code.code_challenge,
            # The SDK compares it only if it was provided.
            redirect_uri=AnyUrl(code.redirect_uri or "about:blank"),
            redirect_uri_provided_explicitly=code.redirect_uri is not None,
            **_common_fields(code),
        )

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> _RefreshToken | None:
        found = await self._find(refresh_token, "refresh")
        return None if found is None else _RefreshToken(token=refresh_token, **_common_fields(found))

    async def load_access_token(self, token: str) -> _AccessToken | None:
        found = await self._find(token, "access")
        return None if found is None else _AccessToken(token=token, **_common_fields(found))

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: _Code
    ) -> OAuthToken:
        code = authorization_code
        return await self._exchange(code.code, code.credential, code.scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: _RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token, refresh_token.credential, scopes)

    async def revoke_token(self, token: _AccessToken | _RefreshToken) -> None:
        grant = token.credential
        with suppress(NotFound):
            await self._run(grants.revoke_grant, grant, id=grant.id, user=grant.bound["user"])

    async def _exchange(self, secret: str, grant: Credential, requested: list[str]) -> OAuthToken:
        scopes = [right for right in grant.rights if right in requested] or list(grant.rights)
        try:
            pair = await self._run(grants.exchange_oauth_token, grant, secret=secret, scopes=scopes)
        except Unauthenticated as error:
            raise TokenError("invalid_grant", str(error)) from None
        return OAuthToken(
            access_token=pair.access,
            refresh_token=pair.refresh,
            expires_in=grants.ACCESS_SECONDS,
            scope=" ".join(scopes),
        )

    async def _secret_of(self, client: Client) -> str | None:
        if client.auth_method == "none":
            return None
        return await self._run(grants.derive_client_secret, client_id=client.id)

    async def _find(self, secret: str, kind: TokenKind) -> Token | None:
        return await self._run(grants.find_oauth_token, secret=secret, kind=kind)

    async def _run(self, operation: Operation[R], grant: Credential | None = None, **arguments: object) -> R:
        store = self._store if grant is None else with_caller(self._store, credential=grant)
        return await to_thread.run_sync(lambda: invoke(store, operation, **arguments))


def _common_fields(token: Token) -> dict[str, Any]:
    # Every grant has a refresh token, and clients repeat the scope for that when they use it.
    scopes = [*token.credential.rights, "offline_access"]
    return {"client_id": token.client_id, "scopes": scopes, "credential": token.credential}
