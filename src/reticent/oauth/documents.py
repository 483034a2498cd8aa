"""Client ID metadata documents: a client's id is an HTTPS URL, which serves its name and redirect URIs.

Only the consent page fetches one, so nobody who is signed out can make the server send a request.
"""

import re
from collections.abc import Collection

import anyio
import httpx2
from pydantic import BaseModel, ValidationError

from reticent.core.validation import input_error
from reticent.errors import InvalidInput, LimitExceeded, Unavailable
from reticent.oauth.clients import Client, is_usable_redirect_uri

_SECONDS = 5
_BYTES = 16 * 1024
_SETTING = "RETICENT_OAUTH_CLIENT_HOSTS"
_OR_REGISTER = f"An admin can set {_SETTING} to none, so that apps register instead."
# It admits no user name, backslash or fragment, so the host that is checked is the one that is contacted.
_URL = re.compile(
    r"https://([A-Za-z0-9.:-]{1,260})(/[\w.~!$&'()*+,;=:@%/-]{1,1000})(?:\?[\w.~&=%+-]{1,500})?", re.ASCII
)


class _Document(BaseModel):
    client_id: str
    client_name: str
    redirect_uris: list[str]
    token_endpoint_auth_method: str = "none"
    # ChatGPT prefers private_key_jwt, and lists `none` here.
    token_endpoint_auth_methods_supported: list[str] = []


def is_url(client_id: str) -> bool:
    """A registered client's id has no colon."""
    return ":" in client_id


def allowed_host(url: str, hosts: Collection[str]) -> str:
    """Return the URL's host, with its port if it has one. Raise if the URL may not be fetched."""
    if not (found := _URL.fullmatch(url)) or {".", ".."} & set(found[2].split("/")):
        raise InvalidInput(
            "The app's client_id must be an https URL with a path, and no user name or fragment."
        )
    if (host := found[1].lower()) not in hosts:
        raise InvalidInput(
            f"The app's client_id is on {host}, which this server does not fetch from. An admin can add that host "
            f"to {_SETTING}. Or have the app use dynamic client registration."
        )
    return host


def fetch_client(url: str, hosts: Collection[str]) -> Client:
    """Call it from a worker thread. Nothing is cached, so a change to the document holds at once."""
    host = allowed_host(url, hosts)
    try:
        return _parse(anyio.from_thread.run(_download, httpx2.AsyncClient(timeout=None), url), url)
    except TimeoutError:
        cause = f"It took over {_SECONDS} seconds."
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"The request failed with {type(error).__name__}."
    except (InvalidInput, LimitExceeded) as error:
        raise InvalidInput(
            f"The app's metadata document at {host} is not usable. {error} {_OR_REGISTER}"
        ) from None
    raise Unavailable(f"The app's metadata document could not be fetched from {host}. {cause} {_OR_REGISTER}")


async def _download(http: httpx2.AsyncClient, url: str) -> bytes:
    # A compressed body could expand far past the limit.
    headers, body = {"Accept": "application/json", "Accept-Encoding": "identity"}, b""
    # One deadline covers every step, since a timeout for each read would not stop a trickle.
    with anyio.fail_after(_SECONDS):
        async with http, http.stream("GET", url, headers=headers, follow_redirects=False) as response:
            if response.status_code != 200:
                note = ", and redirects are not followed" if response.is_redirect else ""
                raise InvalidInput(f"The host answered with the status {response.status_code}{note}.")
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > _BYTES:
                    raise InvalidInput(f"It is larger than {_BYTES:,} bytes.")
    return body


def _parse(body: bytes, url: str) -> Client:
    try:
        document = _Document.model_validate_json(body)
    except ValidationError as error:
        raise input_error(error.errors()) from None
    if document.client_id != url:
        raise InvalidInput("Its client_id is not its own URL.")
    if "none" not in (document.token_endpoint_auth_method, *document.token_endpoint_auth_methods_supported):
        raise InvalidInput("It must allow the token_endpoint_auth_method none.")
    # One document serves every server, so it may also list URIs that this one refuses, such as myapp://callback.
    if not (uris := list(filter(is_usable_redirect_uri, document.redirect_uris))):
        raise InvalidInput("None of its redirect_uris uses https, or http on localhost.")
    return Client.of({"name": document.client_name, "redirect_uris": uris, "auth_method": "none"})
