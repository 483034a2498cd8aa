"""The remote client's HTTP layer: sends requests, and turns responses into values and errors."""

import json
import logging
import uuid
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import IO, Any, TypeVar, cast

import httpx2
from pydantic import ValidationError

from reticent import errors
from reticent.core import limits
from reticent.core.principal import Reach
from reticent.core.timezones import format_timestamp
from reticent.core.validation import Input, adapter
from reticent.errors import InvalidInput, LimitExceeded, ReticentError, Unauthenticated, Unavailable

T = TypeVar("T")

_ERRORS = {
    kind.__name__: kind for kind in ReticentError.__subclasses__() if kind.__module__ == errors.__name__
}
_CONNECT_SECONDS = 10
# Servers take 64 KB for a request's line and headers together.
_QUERY_BYTES = 60_000
_server_being_called: ContextVar[str | None] = ContextVar("server_being_called", default=None)


def _hide_our_urls(record: logging.LogRecord) -> bool:
    """httpx2 logs each URL at INFO, and ours hold users' ids and queries. Other requests are left alone."""
    if (server := _server_being_called.get()) and isinstance(record.args, tuple):
        record.args = tuple(server if isinstance(one, httpx2.URL) else one for one in record.args)
    return True


logging.getLogger("httpx2").addFilter(_hide_our_urls)


class Unreachable(Unavailable):
    """No answer came from Reticent."""


class HttpClient:
    def __init__(self, url: str, key: str, timeout: float | None) -> None:
        self.url = _validate_url(url)
        key = key.strip() if isinstance(key, str) else ""
        if not (key and key.isascii() and key.isprintable()):
            raise Unauthenticated(
                "Give an API key or a token, as text. Make a key with: reticent keys create NAME"
            )
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx2.Timeout(timeout, connect=min(timeout or _CONNECT_SECONDS, _CONNECT_SECONDS)),
            # A proxy may drop an idle connection after 5 seconds, and a request must not race with that.
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=3),
        )

    def close(self) -> None:
        self._client.close()

    def send(
        self,
        route: str,
        fields: Mapping[str, Any],
        file: tuple[str, IO[bytes]] | None = None,
        *,
        is_write: bool,
    ) -> Any:
        """Return the answer's JSON. A route is a method and a path, such as "POST /recall"."""
        response = self._send_with_retry(self._request(route, fields, file, is_write), stream=False)
        return None if response.status_code == 204 else _parse_json(response.content)

    def open(self, route: str, fields: Mapping[str, Any]) -> httpx2.Response:
        """Return a successful response, whose body is still to be read."""
        return self._send_with_retry(
            self._request(route, fields, None, not route.startswith("GET ")), stream=True
        )

    def _request(
        self, route: str, fields: Mapping[str, Any], file: tuple[str, IO[bytes]] | None, is_write: bool
    ) -> httpx2.Request:
        if self._client.is_closed:
            raise Unavailable("This store is closed. Open another with reticent.connect.")
        method, path = route.split(" ")
        headers = {"Idempotency-Key": str(uuid.uuid4())} if is_write else {}
        parts: dict[str, Any]
        if file is not None:
            parts = {"data": _flatten(fields), "files": {"file": file}}
        elif method in ("GET", "DELETE"):
            parts = {"params": _query(fields)}
        else:
            parts, headers["Content-Type"] = {"content": _body(fields)}, "application/json"
        return self._client.build_request(method, f"{self.url}/v1{path}", headers=headers, **parts)

    def _send_with_retry(self, request: httpx2.Request, *, stream: bool) -> httpx2.Response:
        """A request whose connection breaks is sent once more. A write has the same key then."""
        with self._translate_network_errors():
            try:
                response = self._send(request, stream)
            except (httpx2.NetworkError, httpx2.RemoteProtocolError) as first:
                try:
                    response = self._send(request, stream)
                except (httpx2.ConnectError, httpx2.ConnectTimeout):
                    # Only the first error knows whether the call may have taken effect.
                    raise first from None
            if not response.is_success:
                with closing(response):
                    response.read()
                raise self._error_from(response)
        return response

    def _send(self, request: httpx2.Request, stream: bool) -> httpx2.Response:
        token = _server_being_called.set(self.url)
        try:
            return self._client.send(request, stream=stream)
        finally:
            _server_being_called.reset(token)

    def events(self, response: httpx2.Response) -> Generator[dict[str, Any]]:
        """Yield each server-sent event's fields, with its `data` parsed."""
        rest = b""
        with self._translate_network_errors(), closing(response):
            # Not `iter_lines`, which also breaks at separators that a text may hold.
            for received in response.iter_bytes():
                *blocks, rest = (rest + received).split(b"\n\n")
                for block in blocks:
                    lines = (line.partition(": ") for line in block.decode(errors="replace").split("\n"))
                    event = {
                        name: _parse_json(value) if name == "data" else value for name, _, value in lines
                    }
                    if event.get("event") == "error":
                        raise _error(event["data"])
                    yield event

    @contextmanager
    def _translate_network_errors(self) -> Iterator[None]:
        try:
            yield
        except httpx2.RequestError as error:
            # Report only the error's type, and do not chain it: it holds the request, and so the API key.
            is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise Unreachable(
                f"Reticent at {self.url} did not answer ({type(error).__name__}). "
                + (
                    "Check the URL, and that `reticent serve` runs."
                    if is_unsent
                    else "The call may have taken effect."
                )
            ) from None

    def _error_from(self, response: httpx2.Response) -> ReticentError:
        try:
            error = _error(response.json())
        except (ValueError, KeyError, TypeError):
            return Unreachable(
                f"{self.url} answered with status {response.status_code}, and not as Reticent does. "
                "Check the URL, and any proxy before the server."
            )
        if isinstance(error, LimitExceeded) and (wait := response.headers.get("Retry-After", "")).isdecimal():
            error.retry_after = int(wait)
        return Unauthenticated(str(error)) if response.status_code == 401 else error


def decode(kind: type[T], answer: object) -> T:
    try:
        return cast(T, adapter(cast(Any, kind)).validate_python(answer))
    except ValidationError:
        raise _unexpected_response() from None


def _unexpected_response() -> Unreachable:
    return Unreachable("The answer is not Reticent's. Check the URL, and that both sides have one version.")


def _parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise _unexpected_response() from None


def _error(problem: Any) -> ReticentError:
    return _ERRORS.get(problem["error"], ReticentError)(problem["detail"])


def _validate_url(url: str) -> str:
    try:
        parts = httpx2.URL(url)
        if parts.scheme in ("http", "https") and parts.host and not set("@?#") & set(str(parts)):
            return str(parts).rstrip("/").removesuffix("/v1")
    except (httpx2.InvalidURL, TypeError, ValueError):
        pass
    # It is not shown, since it may be the key, or hold a password.
    raise InvalidInput(
        "url must be a server's address, such as http://127.0.0.1:8470, with no password or query."
    )


def _json(value: object) -> str:
    def plain(one: Input | datetime) -> object:
        return one.set_fields() if isinstance(one, Input) else format_timestamp(one)

    return json.dumps(value, default=plain, ensure_ascii=False, separators=(",", ":"))


def _body(fields: Mapping[str, Any]) -> bytes:
    if len(body := _json(fields).encode()) > limits.HTTP_BODY_BYTES:
        raise LimitExceeded(
            f"The body is past the limit of {limits.HTTP_BODY_BYTES // 2**20} MB. Send it in parts."
        )
    return body


def _flatten(fields: Mapping[str, Any]) -> dict[str, Any]:
    """For a query string or a form. There an empty list is its name with no value."""

    def flat(value: object) -> object:
        if isinstance(value, list | str):
            return value or ""
        return format_timestamp(value) if isinstance(value, datetime) else _json(value)

    return {name: flat(value) for name, value in fields.items()}


def _query(fields: Mapping[str, Any]) -> httpx2.QueryParams:
    for name in Reach.model_fields:
        if fields.get(name) == ["*"]:
            raise InvalidInput(
                f'{name} cannot be ["*"] over HTTP, which would read it as all. For all, give "*".'
            )
    flat = _flatten(fields)
    if len(str(query := httpx2.QueryParams(flat))) > _QUERY_BYTES:
        longest = max(flat, key=lambda name: len(str(flat[name])))
        raise LimitExceeded(
            f"{longest} takes the query string past the limit of {_QUERY_BYTES:,} bytes. Make it smaller."
        )
    return query
