"""An OpenAI-compatible endpoint: its timeout, its retries, and error messages that never quote the input."""

import math
import os
import re
from collections.abc import Generator
from typing import Any
from urllib.parse import urlsplit

import tenacity

from reticent.core.extras import needs_extra
from reticent.errors import InvalidInput, Refused, Unavailable
from reticent.providers import openrouter
from reticent.providers.breaker import Uncounted

with needs_extra("openai", "An OpenAI-compatible endpoint"):
    import openai

_ATTEMPTS = 3
_RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504)
_REFUSALS = (400, 413, 422)
_FIXES = {401: "Check the API key.", 403: "Check the API key.", 404: "Check the URL and the model's name."}


class Endpoint:
    def __init__(
        self,
        url: str,
        key: str | None,
        timeout: float,
        *,
        zdr: bool = True,
        uncounted_statuses: tuple[int, ...] = (),
    ) -> None:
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
        self._timeout, self._uncounted_statuses = timeout, uncounted_statuses
        # Without an explicit key, the SDK would send OPENAI_API_KEY, or one from OPENAI_CUSTOM_HEADERS, to any host.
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
        reply = self._send(path, body)
        if not isinstance(reply, dict):
            raise Unavailable(
                f"{self.host} did not answer with JSON. Check the URL, which usually ends in /v1."
            )
        if reply.get("error"):
            raise self._error_in_answer(reply["error"])
        return reply

    def stream(self, path: str, body: dict[str, Any]) -> Generator[dict[str, Any]]:
        """Yield each event. Only the request is tried again, never a stream that has begun."""
        with self._send(path, body, stream=True, stream_cls=openai.Stream[object]) as events:
            try:
                yield from (event for event in events if isinstance(event, dict))
            except openai.APIError as error:
                if isinstance(error, openai.APIConnectionError):
                    raise self._failure(error) from None
                raise self._error_in_answer(error.body) from None
            except Exception as error:  # noqa: BLE001 - the transport's own errors pass through the SDK
                raise Unavailable(
                    f"The stream from {self.host} broke off ({type(error).__name__})."
                ) from None

    def close(self) -> None:
        self._client.close()

    def _send(self, path: str, body: dict[str, Any], **options: Any) -> Any:
        if self._is_openrouter:
            body = openrouter.with_privacy(body, zdr=self._zdr)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_retryable),
            wait=_backoff,
            stop=tenacity.stop_after_attempt(_ATTEMPTS) | tenacity.stop_before_delay(self._timeout),
            reraise=True,
        )
        try:
            return retrying(self._client.post, path, cast_to=object, body=body, **options)
        except openai.APIError as error:
            raise self._failure(error) from None

    def _error_in_answer(self, error: object) -> Unavailable:
        """OpenRouter and llama.cpp report some refusals under the status 200."""
        kind = Refused if isinstance(error, dict) and error.get("code") in _REFUSALS else Unavailable
        return kind(f"{self.host} answered with an error{_code(error)}.")

    def _failure(self, error: openai.APIError) -> Unavailable:
        if isinstance(error, openai.APITimeoutError):
            return Unavailable(f"{self.host} did not answer in {self._timeout:g} seconds.")
        if isinstance(error, openai.APIStatusError) and error.status_code in _REFUSALS:
            field = error.param if re.fullmatch(r"[a-z_]{1,40}", str(error.param or "")) else None
            cause = f"{_code(error.body)}, because of `{field}`" if field else _code(error.body)
            refusal = Refused(f"{self.host} refused the request with {error.status_code}{cause}.")
            refusal.field_path = (field,) if field else ()
            return refusal
        if isinstance(error, openai.APIStatusError):
            fix = _FIXES.get(error.status_code, "")
            if error.status_code == 404 and self._is_openrouter and self._zdr:
                fix = f"{fix} {openrouter.NO_PROVIDER}"
            kind = Uncounted if error.status_code in self._uncounted_statuses else Unavailable
            return kind(f"{self.host} answered {error.status_code}{_code(error.body)}. {fix}".strip())
        return Unavailable(f"Cannot reach {self.host}. Check the URL, and that it is up.")


def _is_retryable(error: BaseException) -> bool:
    if isinstance(error, openai.APIStatusError):
        return error.status_code in _RETRYABLE_STATUSES and "insufficient_quota" not in (
            error.type,
            error.code,
        )
    return isinstance(error, openai.APIError)


def _backoff(state: tenacity.RetryCallState) -> float:
    """Back off exponentially, or for as long as the Retry-After header says. A date there means giving up."""
    seconds = 0.1 * 2.0 ** (state.attempt_number - 1)
    error = state.outcome.exception() if state.outcome else None
    if not isinstance(error, openai.APIStatusError):
        return seconds
    try:
        return max(seconds, float(error.response.headers.get("retry-after", 0)))
    except ValueError:
        return math.inf


def _code(error: object) -> str:
    """A provider's message may quote the input, so only its code is passed on."""
    code = str(error.get("code") or error.get("type") or "") if isinstance(error, dict) else ""
    return f" ({code})" if re.fullmatch(r"[\w.-]{1,60}", code) else ""
