"""The Bolt app, which takes Slack's events over HTTP or by Socket Mode, and acknowledges them in time."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, cast

from pydantic import BaseModel
from slack_bolt import App, BoltRequest, BoltResponse
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier

from reticent.bots.bot import Bot
from reticent.bots.events import ChatMessage
from reticent.bots.inbox_worker import InboxWorker
from reticent.bots.platforms import Platforms
from reticent.bots.slack import outlines
from reticent.bots.slack.api import SlackApi, sdk_log, web_client
from reticent.bots.slack.platform import Slack
from reticent.bots.slack.reconciler import Reconciler
from reticent.errors import DatabaseDown, InvalidInput, Unavailable
from reticent.store import Reticent, application_of, with_caller

log = logging.getLogger("reticent")

_SOCKET_THREADS = 50
_DOWN_NOTICE = "Sorry, I cannot reach my memory just now. I will answer when it is back."


class _Typed(BaseModel):
    type: str


class _Envelope(_Typed):
    # A URL verification has no event.
    event: _Typed = _Typed(type="")


def is_signed(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    """The signature covers a timestamp, which may be five minutes old at most."""
    return SignatureVerifier(secret).is_valid_request(body, headers)


class SlackApp:
    """Slack waits only three seconds, so an event is acknowledged once it is in the inbox, and handled from there."""

    def __init__(self, store: Reticent, platforms: Platforms) -> None:
        self._settings = application_of(store).settings
        self._slack = cast(Slack, platforms.get(Slack.name))
        store = with_caller(store, interface=Slack.name, labels={})
        receive = Bot(store, platforms, Slack.name).receive
        self._bolt = App(
            name="reticent",
            logger=sdk_log,
            client=web_client(self._settings),
            # Bolt's default calls Slack here, and acknowledges an event if that fails.
            authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
            process_before_response=True,
            # Bolt would parse a body before checking it, so `is_signed` comes first instead.
            request_verification_enabled=False,
            ignoring_self_events_enabled=False,
        )
        self._bolt.event(re.compile(".*"))(self._acknowledge)
        self._inbox = InboxWorker(store, receive, partial(outlines.restore, self._slack))
        self._reconciler = Reconciler(store, self._slack, self._inbox.add)

    def dispatch(self, body: bytes, headers: Mapping[str, str]) -> BoltResponse:
        """Handle an HTTP request whose signature has been checked."""
        try:
            _Envelope.model_validate_json(body)
            request = BoltRequest(body=body.decode(), headers=dict(headers))
        # Bolt reads the ids of a request without checking their types.
        except (ValueError, TypeError, AttributeError, LookupError):
            raise InvalidInput("The body is no Slack event. Send the delivery as Slack does.") from None
        return self._bolt.dispatch(request)

    @contextmanager
    def socket_mode(self) -> Iterator[None]:
        """Take events until the block ends. The SDK reconnects by itself."""
        if self._settings.slack_app_token is None:
            raise Unavailable(
                "Socket Mode needs an app-level token. Set RETICENT_SLACK_APP_TOKEN, or use --port for events."
            )
        token = self._settings.slack_app_token.get_secret_value().strip()
        url = SlackApi(self._settings, token, "RETICENT_SLACK_APP_TOKEN").call("apps.connections.open")["url"]
        with closing(SocketModeHandler(self._bolt, token, concurrency=_SOCKET_THREADS)) as handler:
            handler.client.wss_uri = url
            handler.client.message_listeners.append(self._note_connection)
            handler.client.connect()
            yield

    def close(self) -> None:
        self._reconciler.close()
        self._inbox.close()

    def _note_connection(self, client: object, message: dict[str, Any], raw: str | None) -> None:
        """Slack greets each new connection, and may have given up on events since the last one."""
        if message.get("type") == "hello":
            self._reconciler.request()

    def _acknowledge(self, event: dict[str, Any], request: BoltRequest) -> BoltResponse:
        if event.get("type") in ("user_change", "team_join"):
            self._slack.workspace.clear_cache()
        try:
            if entry := outlines.entry_for(event):
                self._inbox.add(entry, event)
        except Unavailable as error:
            log.warning("A Slack event is not acknowledged. %s", error)
            is_repeat = request.headers.get("x-slack-retry-num", ["0"])[0] != "0"
            if isinstance(error, DatabaseDown) and not is_repeat:
                self._apologise(event)
            return BoltResponse(status=503)
        return BoltResponse(status=200)

    def _apologise(self, event: object) -> None:
        with suppress(Unavailable):
            for message in self._slack.events(event):
                if (
                    isinstance(message, ChatMessage)
                    and message.body
                    and (message.is_addressed or not message.is_group)
                ):
                    self._slack.send(message, _DOWN_NOTICE)
