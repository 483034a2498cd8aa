"""Calls a platform's API and parses its payloads. URLs, bodies and responses are kept out of logs and errors."""

import logging
import weakref
from contextvars import ContextVar
from typing import Annotated, Any, TypeVar

import httpx2
from pydantic import BaseModel, Field, ValidationError
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt

from reticent.errors import Refused, Unavailable

log = logging.getLogger("reticent")

Model = TypeVar("Model", bound=BaseModel)
UnixTime = Annotated[int, Field(ge=0, lt=2**37)]

_MAX_UTF16_UNITS = 4096
_ATTEMPTS = 3
_MAX_WAIT_SECONDS = 20
_OUTAGE_PAUSE_SECONDS = 5
# WhatsApp's rate limits, which come with status 400.
_RATE_LIMIT_CODES = (4, 80007, 130429, 131048, 131056)

# Suppress the HTTP client's request logs, because Telegram's URLs contain the bot token.
_is_calling = ContextVar("is_calling", default=False)
logging.getLogger("httpx2").addFilter(lambda record: not _is_calling.get())


class Throttled(Unavailable):
    retry_after: float = 1


class BadToken(Unavailable):
    """The platform rejects the bot's token."""


def retry_delay(state: RetryCallState) -> float:
    """A tenacity wait strategy: a rate limit's own delay, or a fixed pause after other failures."""
    error = state.outcome and state.outcome.exception()
    return error.retry_after if isinstance(error, Throttled) else _OUTAGE_PAUSE_SECONDS


wait_out_rate_limits = retry(
    retry=retry_if_exception(
        lambda error: isinstance(error, Throttled) and error.retry_after <= _MAX_WAIT_SECONDS
    ),
    wait=retry_delay,
    stop=stop_after_attempt(_ATTEMPTS),
    reraise=True,
)


class PlatformClient:
    def __init__(self, platform: str, base: str, headers: dict[str, str] | None = None) -> None:
        self._platform, self._base, self._headers = platform, base, headers
        self._client = httpx2.Client()
        weakref.finalize(self, self._client.close)

    @wait_out_rate_limits
    def call(self, method: str, path: str, timeout: float = 15, **request: Any) -> dict[str, Any]:
        """Short rate limits are waited out. Refused means that a retry will not help."""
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
        # This is raised outside the `except` block, so that it does not chain the client's error, which holds the URL.
        if failure or not isinstance(body, dict):
            raise Unavailable(
                f"{self._platform} gave no usable answer ({failure or 'not a JSON object'}). Check the network and "
                f"RETICENT_{self._platform.upper()}_URL."
            )
        if not response.is_success:
            raise self._error_for(response.status_code, body)
        return body

    def _error_for(self, status: int, body: dict[str, Any]) -> Unavailable:
        if status == 429 or _get_nested(body, "error", "code") in _RATE_LIMIT_CODES:
            limit = Throttled(f"{self._platform} asks the bot to slow down. Try again later.")
            if isinstance(seconds := _get_nested(body, "parameters", "retry_after"), int):
                limit.retry_after = max(seconds, 0)
            return limit
        if status in (401, 404):
            return BadToken(
                f"{self._platform} answered {status}. Check RETICENT_{self._platform.upper()}_TOKEN and its URL."
            )
        if 400 <= status < 500:
            return Refused(f"{self._platform} refused the call with status {status}.")
        return Unavailable(f"{self._platform} answered {status}. Try again later.")


def _get_nested(body: dict[str, Any], outer: str, name: str) -> object:
    return body[outer].get(name) if isinstance(body.get(outer), dict) else None


def parse(model: type[Model], value: object) -> Model | None:
    """Return None for an invalid payload. Raising would make the platform resend it forever, blocking later ones."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        log.warning("A platform sent a payload of an unknown shape (%s).", error.errors()[0]["type"])
        return None


def split_message(text: str) -> list[str]:
    """Split a text into messages, between lines or words if possible. The limit counts UTF-16 units."""
    parts = []
    while text:
        head = (
            text[:_MAX_UTF16_UNITS].encode("utf-16-le")[: 2 * _MAX_UTF16_UNITS].decode("utf-16-le", "ignore")
        )
        end = len(head)
        if end < len(text):
            end = head.rfind("\n", end // 2) + 1 or head.rfind(" ", end // 2) + 1 or end
        parts.append(text[:end])
        text = text[end:]
    return [part for part in parts if part.strip()]
