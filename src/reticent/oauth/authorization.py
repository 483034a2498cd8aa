"""An authorization request, as the consent page gets it. Nothing is stored until someone consents."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode, urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationRequest
from pydantic import AnyUrl, ValidationError

from reticent.core import limits
from reticent.core.client import invoke
from reticent.core.credentials import USUAL_RIGHTS
from reticent.core.validation import input_error
from reticent.errors import InvalidInput
from reticent.oauth import documents, grants
from reticent.oauth.clients import Client
from reticent.store import Reticent


def check_resource(resource: str | None, origin: str) -> None:
    """Refuse to issue a token that the client would send to another server (RFC 8707)."""
    try:
        if resource and str(AnyUrl(resource)).partition("?")[0].rstrip("/") not in (f"{origin}/mcp", origin):
            raise ValueError
    except ValueError:
        raise InvalidInput(f"The app asks for a token for another server. Give it {origin}/mcp.") from None


@dataclass(frozen=True)
class Authorization:
    request: AuthorizationRequest
    client: Client
    redirect_uri: AnyUrl
    origin: str

    @classmethod
    def parse(cls, params: Mapping[str, str], origin: str, client_hosts: Collection[str]) -> Self:
        """Errors are raised. Anyone may register a redirect URI, so sending them there would be an open redirect."""
        try:
            request = AuthorizationRequest.model_validate(
                {name: value for name, value in params.items() if value}
            )
        except ValidationError as error:
            cause = input_error(error.errors(), "")
            raise InvalidInput(f"The app's request is not valid. {cause}") from None
        if not re.fullmatch(r"[\w-]{43}", request.code_challenge, re.ASCII):
            raise InvalidInput("The app's code_challenge is not a SHA-256 hash in base64url, as PKCE needs.")
        check_resource(request.resource, origin)
        if documents.is_url(request.client_id):
            client = documents.fetch_client(request.client_id, client_hosts)
        elif (registered := Client.from_id(request.client_id)) is not None:
            client = registered
        else:
            raise InvalidInput("This app is not registered. Remove Reticent from it, and add it again.")
        return cls(request, client, client.choose_redirect_uri(request.redirect_uri), origin)

    @property
    def publisher(self) -> str | None:
        """The host of the client's metadata document, if it has one."""
        id = self.request.client_id
        return urlsplit(id).netloc if documents.is_url(id) else None

    @property
    def scopes(self) -> list[str]:
        """Clients add scopes such as `offline_access`. Those are not granted, as the token response shows."""
        requested = (self.request.scope or "").split()
        return [right for right in USUAL_RIGHTS if right in requested] or list(USUAL_RIGHTS)

    def allow(self, store: Reticent, user: str, scopes: list[str]) -> str:
        """Grant these of the requested scopes with the store's credential. Return the URL that tells the client."""
        if not (granted := [scope for scope in self.scopes if scope in scopes]):
            raise InvalidInput("Nothing is ticked. Tick what the app may do.")
        code = invoke(
            store,
            grants.create_grant,
            # The host comes first, so that no name that a client chooses can pass for another key's.
            name=f"{self.redirect_uri.host}: {self.client.name}"[: limits.ID_CHARACTERS],
            user=user,
            scopes=granted,
            client_id=self.request.client_id,
            code_challenge=self.request.code_challenge,
            redirect_uri=self.request.redirect_uri and str(self.request.redirect_uri),
        )
        return self._response_url(code=code)

    def deny(self) -> str:
        return self._response_url(error="access_denied")

    def _response_url(self, **result: str) -> str:
        state = {} if self.request.state is None else {"state": self.request.state}
        uri = urlsplit(str(self.redirect_uri))
        query = urlencode({**result, **state, "iss": self.origin})
        return uri._replace(query=f"{uri.query}&{query}" if uri.query else query).geturl()
