"""An OpenAI-compatible endpoint: its timeout, its retries, and its failures in words that quote no text."""

import os
import re
import time
from collections.abc import Callable, Generator
from typing import Any, TypeVar
from urllib.parse import urlsplit

from reticent.core.extras import needs_extra
from reticent.errors import InvalidInput, Refused, Unavailable
from reticent.providers import openrouter

with needs_extra("openai", "An OpenAI-compatible endpoint"):
    import openai

T = TypeVar("T")

_RETRIES = 2
_FIXES = {401: "Check the API key.", 403: "Check the API key.", 404: "Check the URL and the model's name."}


class Endpoint:
    def __init__(self, url: str, key: str | None, timeout: float, *, zdr: bool = True) -> None:
        try:
            parts = urlsplit(url)
            self.host = parts.hostname or ""
        except ValueError:
            self.host = ""
        if not self.host or parts.scheme not in ("http", "https"):
            raise InvalidInput(
                "An endpoint's URL must start with http:// or https://, and usually ends in /v1."
            )
        if key is None and self.host == "api.openai.com":
            key = os.environ.get("OPENAI_API_KEY")
        self._timeout = timeout
        # The SDK would send whichever host this is OpenAI's key, or the one in OPENAI_CUSTOM_HEADERS.
        key = key or "none"
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key,
            default_headers={"Authorization": f"Bearer {key}"},
            timeout=timeout,
            max_retries=0,
        )
        self._is_openrouter, self._zdr = openrouter.is_host(self.host), zdr

    def post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        reply = self._retried(lambda: self._client.post(path, cast_to=object, body=self._routed(body)))
        if not isinstance(reply, dict):
            raise Unavailable(
                f"{self.host} did not answer with JSON. Check the URL, which usually ends in /v1."
            )
        if reply.get("error"):
            raise Unavailable(f"{self.host} answered with an error{_code(reply['error'])}.")
        return reply

    def stream(self, path: str, body: dict[str, Any]) -> Generator[dict[str, Any]]:
        """Yield each event. Only the request is tried again, never a stream that has begun."""
        options: dict[str, Any] = {"cast_to": object, "stream": True, "stream_cls": openai.Stream[object]}
        with self._retried(lambda: self._client.post(path, body=self._routed(body), **options)) as events:
            try:
                yield from (event for event in events if isinstance(event, dict))
            except openai.APIError as error:
                if isinstance(error, openai.APIConnectionError):
                    raise self._failure(error) from None
                raise Unavailable(f"{self.host} answered with an error{_code(error.body)}.") from None
            except Exception as error:  # noqa: BLE001 - the transport's own errors pass through the SDK
                raise Unavailable(
                    f"The stream from {self.host} broke off ({type(error).__name__})."
                ) from None

    def close(self) -> None:
        self._client.close()

    def _routed(self, body: dict[str, Any]) -> dict[str, Any]:
        return openrouter.with_privacy(body, zdr=self._zdr) if self._is_openrouter else body

    def _retried(self, call: Callable[[], T]) -> T:
        deadline = time.monotonic() + self._timeout
        attempt = 0
        while True:
            try:
                return call()
            except openai.APIError as error:
                pause = _pause(error, attempt)
                if pause is None or attempt == _RETRIES or time.monotonic() + pause > deadline:
                    raise self._failure(error) from None
            attempt += 1
            time.sleep(pause)

    def _failure(self, error: openai.APIError) -> Unavailable:
        if isinstance(error, openai.APITimeoutError):
            return Unavailable(f"{self.host} did not answer in {self._timeout:g} seconds.")
        if isinstance(error, openai.APIStatusError) and error.status_code in (400, 413, 422):
            return Refused(f"{self.host} refused the request with {error.status_code}{_code(error.body)}.")
        if isinstance(error, openai.APIStatusError):
            fix = _FIXES.get(error.status_code, "")
            if error.status_code == 404 and self._is_openrouter and self._zdr:
                fix = f"{fix} {openrouter.NO_PROVIDER}"
            return Unavailable(f"{self.host} answered {error.status_code}{_code(error.body)}. {fix}".strip())
        return Unavailable(f"Cannot reach {self.host}. Check the URL, and that it is up.")


def _pause(error: openai.APIError, attempt: int) -> float | None:
    """Return how long to wait before trying again, or None if that is of no use."""
    backoff = 0.1 * 2.0**attempt
    if not isinstance(error, openai.APIStatusError):
        return backoff
    if "insufficient_quota" in (error.type, error.code) or error.status_code not in (
        408,
        429,
        500,
        502,
        503,
        504,
    ):
        return None
    try:
        return max(backoff, float(error.response.headers.get("retry-after", 0)))
    except ValueError:
        return None


def _code(error: object) -> str:
    """A provider's message may quote the input, so only its code is passed on."""
    code = str(error.get("code") or error.get("type") or "") if isinstance(error, dict) else ""
    return f" ({code})" if re.fullmatch(r"[\w.-]{1,60}", code) else ""
