"""Calls Slack's Web API through its SDK. Payloads and responses are kept out of logs and errors."""

import logging
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from reticent.bots.platform_client import BadToken, Throttled, wait_out_rate_limits
from reticent.errors import Refused, Unavailable
from reticent.settings import Settings

# Below this level, the SDK and Bolt log whole payloads.
sdk_log = logging.getLogger("reticent.slack")
sdk_log.setLevel(logging.WARNING)

_PAGE_SIZE = 1000
_MAX_PAGES = 10
_TOKEN_ERRORS = ("not_authed", "invalid_auth", "account_inactive", "token_revoked", "token_expired")
_SETUP_ERRORS = (*_TOKEN_ERRORS, "missing_scope", "not_allowed_token_type")
_OUTAGE_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")


class UnknownUser(Refused):
    """Slack does not describe every user of another organisation."""


class UnknownMessage(Refused):
    """The message has been deleted."""


class UnknownChannel(Refused):
    """The channel has been deleted, or the bot is no longer in it."""


_REFUSALS: dict[str, type[Refused]] = {
    "user_not_found": UnknownUser,
    "user_not_visible": UnknownUser,
    "thread_not_found": UnknownMessage,
    "channel_not_found": UnknownChannel,
    "not_in_channel": UnknownChannel,
}


def web_client(settings: Settings, token: str | None = None) -> WebClient:
    # The SDK's default handler repeats a call that broke off, which could post an answer twice.
    return WebClient(token, settings.slack_url, timeout=15, logger=sdk_log, retry_handlers=[])


class SlackApi:
    def __init__(self, settings: Settings, token: str, setting: str = "RETICENT_SLACK_TOKEN") -> None:
        self._client, self._setting = web_client(settings, token), setting

    @wait_out_rate_limits
    def call(self, method: str, **arguments: object) -> dict[str, Any]:
        return self.call_once(method, **arguments)

    def call_once(self, method: str, **arguments: object) -> dict[str, Any]:
        try:
            return dict(self._client.api_call(method, params=arguments).data)  # type: ignore[arg-type]
        except SlackApiError as error:
            failure = self._error_for(method, error.response)
        except (SlackClientError, HTTPException, OSError, ValueError) as error:
            failure = Unavailable(
                f"Slack gave no usable answer ({type(error).__name__}). Check the network and RETICENT_SLACK_URL."
            )
        # This is raised outside the `except` block, so that it does not chain an error that holds the response.
        raise failure

    def list_all(self, method: str, field: str, **arguments: object) -> list[Any] | None:
        """Return the items of every page, or None if there are too many pages."""
        items, cursor = [], None
        for _ in range(_MAX_PAGES):
            page = self.call(method, **arguments, limit=_PAGE_SIZE, cursor=cursor)
            if not isinstance(page.get(field), list):
                raise Unavailable(f"Slack's answer to {method} has no {field}. Check RETICENT_SLACK_URL.")
            items += page[field]
            # A page can be short or empty without being the last.
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return items
        return None

    def _error_for(self, method: str, response: Any) -> Unavailable:
        code = response.data.get("error") if isinstance(response.data, dict) else None
        if response.status_code == 429 or code == "ratelimited":
            limit = Throttled("Slack asks the bot to slow down. Try again later.")
            if (seconds := str(response.headers.get("Retry-After"))).isdecimal():
                limit.retry_after = int(seconds)
            return limit
        if code in _SETUP_ERRORS:
            return BadToken(f"Slack answered {code} to {method}. Check {self._setting} and the app's scopes.")
        if response.status_code == 200 and str(code).isidentifier() and code not in (None, *_OUTAGE_ERRORS):
            return _REFUSALS.get(str(code), Refused)(f"Slack refused {method} with {code}.")
        return Unavailable(
            f"Slack failed to answer {method} (status {response.status_code}). Try again later."
        )
