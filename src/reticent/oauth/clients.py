"""OAuth clients. Anyone may register one, so registration stores nothing: a client's id encodes its metadata.

The id is not signed. A forged one passes the same checks, and gains nothing that registering would not give.
"""

import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, AnyUrl, Field

from reticent.core.fields import Label
from reticent.core.validation import Input
from reticent.errors import InvalidInput, ReticentError

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_ID_CHARACTERS = 2000


def is_loopback(url: AnyUrl) -> bool:
    return url.host in _LOOPBACK


def is_secure(url: AnyUrl) -> bool:
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url))


def _check_redirect_uri(uri: AnyUrl) -> AnyUrl:
    if not is_secure(uri) or uri.fragment is not None or uri.username or uri.password:
        raise ValueError("must use https, or http on localhost, and have no fragment and no user name")
    return uri


def is_usable_redirect_uri(text: str) -> bool:
    try:
        _check_redirect_uri(AnyUrl(text))
    except ValueError:
        return False
    return True


class Client(Input):
    """The client chose `name` itself, so only the redirect URI says who it is."""

    name: Annotated[Label, Field(max_length=100)]
    redirect_uris: list[Annotated[AnyUrl, AfterValidator(_check_redirect_uri)]] = Field(min_length=1)
    auth_method: Literal["none", "client_secret_post", "client_secret_basic"]
    # Two registrations with the same metadata must not share a secret.
    nonce: str = Field(default_factory=lambda: secrets.token_urlsafe(12))

    @property
    def id(self) -> str:
        id = urlsafe_b64encode(self.model_dump_json().encode()).decode().rstrip("=")
        if len(id) > _ID_CHARACTERS:
            raise InvalidInput("The redirect URIs are too long. Register fewer or shorter ones.")
        return id

    @classmethod
    def from_id(cls, id: str) -> Self | None:
        try:
            client = cls.model_validate_json(urlsafe_b64decode(id[:_ID_CHARACTERS] + "=="))
            return client if client.id == id else None
        except (ValueError, ReticentError):
            return None

    def choose_redirect_uri(self, requested: AnyUrl | None) -> AnyUrl:
        if requested is None and len(self.redirect_uris) == 1:
            return self.redirect_uris[0]
        if requested is None or _comparable(requested) not in map(_comparable, self.redirect_uris):
            raise InvalidInput("The app's redirect_uri is not one that it registered.")
        return requested


def _comparable(uri: AnyUrl) -> str:
    """A native app listens on whichever loopback port is free (RFC 8252, section 7.3)."""
    parts = urlsplit(str(uri))
    if is_loopback(uri):
        return parts._replace(netloc=parts.netloc.removesuffix(f":{uri.port}")).geturl()
    return str(uri)
