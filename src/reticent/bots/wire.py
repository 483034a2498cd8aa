"""Calls to a platform, and the reading of what it delivers. No URL, body or answer gets into a log or an error."""

import logging
import time
import weakref
from contextvars import ContextVar
from typing import Annotated, Any, TypeVar

import httpx2
from pydantic import BaseModel, Field, ValidationError

from reticent.errors import Refused, Unavailable

log = logging.getLogger("reticent")

Shape = TypeVar("Shape", bound=BaseModel)
Seconds = Annotated[int, Field(ge=0, lt=2**37)]

_MESSAGE_UNITS = 4096
_ATTEMPTS = 3
_LONGEST_WAIT = 20
# WhatsApp's rate limits, which come with status 400.
_THROTTLED = (4, 80007, 130429, 131048, 131056)

# The HTTP client logs each URL, and Telegram's hold the token.
_is_calling = ContextVar("is_calling", default=False)
logging.getLogger("httpx2").addFilter(lambda record: not _is_calling.get())


class Throttled(Unavailable):
    retry_after: float = 1


class BadToken(Unavailable):
    """The platform does not know the bot."""


class Wire:
    def __init__(self, platform: str, base: str, headers: dict[str, str] | None = None) -> None:
        self._platform, self._base, self._headers = platform, base, headers
        self._client = httpx2.Client()
        weakref.finalize(self, self._client.close)

    def call(self, method: str, path: str, timeout: float = 15, **request: Any) -> dict[str, Any]:
        """Refused means that trying again will not help. Short rate limits are waited out."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._once(method, path, timeout, request)
            except Throttled as limit:
                if limit.retry_after > _LONGEST_WAIT:
                    raise
                time.sleep(limit.retry_after)
        return self._once(method, path, timeout, request)

    def _once(self, method: str, path: str, timeout: float, request: dict[str, Any]) -> dict[str, Any]:
        token, failure = _is_calling.set(True), None
        try:
            response = self._client.request(
                method, f"{self._base}/{path}", headers=self._headers, timeout=timeout, **request
            )
            body = response.json()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            failure = type(error).__name__
        finally:
            _is_calling.reset(token)
        # Raised out here, so that the error does not carry the client's own.
        if failure or not isinstance(body, dict):
            raise Unavailable(
                f"{self._platform} gave no usable answer ({failure or 'no object'}). Check the network and "
                f"RETICENT_{self._platform.upper()}_URL."
            )
        if not response.is_success:
            raise self._failure(response.status_code, body)
        return body

    def _failure(self, status: int, body: dict[str, Any]) -> Unavailable:
        if status == 429 or _inner(body, "error", "code") in _THROTTLED:
            limit = Throttled(f"{self._platform} asks the bot to slow down. Try again later.")
            if isinstance(seconds := _inner(body, "parameters", "retry_after"), int):
                limit.retry_after = max(seconds, 0)
            return limit
        if status in (401, 404):
            return BadToken(
                f"{self._platform} answered {status}. Check RETICENT_{self._platform.upper()}_TOKEN and its URL."
            )
        if 400 <= status < 500:
            return Refused(f"{self._platform} refused the call with status {status}.")
        return Unavailable(f"{self._platform} answered {status}. Try again later.")


def _inner(body: dict[str, Any], outer: str, name: str) -> object:
    return body[outer].get(name) if isinstance(body.get(outer), dict) else None


def read(shape: type[Shape], value: object) -> Shape | None:
    """What has another shape would have it on each delivery, and hold up all that follows."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        log.warning("Something that a platform sent has an unknown shape (%s).", error.errors()[0]["type"])
        return None


def parts(text: str) -> list[str]:
    """Split a text into messages, between lines or words if possible. The limit counts UTF-16 units."""
    found = []
    while text:
        head = text[:_MESSAGE_UNITS].encode("utf-16-le")[: 2 * _MESSAGE_UNITS].decode("utf-16-le", "ignore")
        end = len(head)
        if end < len(text):
            end = head.rfind("\n", end // 2) + 1 or head.rfind(" ", end // 2) + 1 or end
        found.append(text[:end])
        text = text[end:]
    return [part for part in found if part.strip()]
