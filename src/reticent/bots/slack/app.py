"""The Bolt app, which takes Slack's events over HTTP or by Socket Mode, and acknowledges them in time."""

import logging
import re
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import Any, cast

from pydantic import BaseModel
from slack_bolt import App, BoltRequest, BoltResponse
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier

from reticent.bots.bot import Bot
from reticent.bots.events import ChatMessage
from reticent.bots.platforms import Platforms
from reticent.bots.slack.api import SlackApi, sdk_log, web_client
from reticent.bots.slack.platform import Slack
from reticent.errors import DatabaseDown, InvalidInput, Unavailable
from reticent.store import Reticent, application_of, with_caller

log = logging.getLogger("reticent")

# Slack waits three seconds for an acknowledgement, and never sends an acknowledged event again.
_ACK_SECONDS = 2.0
_RETRY_SECONDS = (5, 60, 300)
_WORKERS = 8
# Past this many unfinished events, Slack is asked to deliver again.
_MAX_PENDING = 500
_DOWN_NOTICE = "Sorry, I cannot reach my memory just now. I will answer if it is back within a few minutes."


class _Typed(BaseModel):
    type: str


class _Envelope(_Typed):
    # A URL verification has no event.
    event: _Typed = _Typed(type="")


def is_signed(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    """The signature covers a timestamp, which may be five minutes old at most."""
    return SignatureVerifier(secret).is_valid_request(body, headers)


class SlackApp:
    """An event that fails quickly is left to Slack's retries. A slow one is acknowledged, and retried here."""

    def __init__(self, store: Reticent, platforms: Platforms) -> None:
        self._settings = application_of(store).settings
        self._slack = cast(Slack, platforms.get(Slack.name))
        self._bot = Bot(with_caller(store, interface=Slack.name, labels={}), platforms, Slack.name)
        self._workers = ThreadPoolExecutor(_WORKERS, "reticent-slack")
        self._capacity = threading.Semaphore(_MAX_PENDING)
        self._retries: set[threading.Timer] = set()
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
        # Each of the handler's threads may be waiting for an event, and a queued one would miss its three seconds.
        with closing(SocketModeHandler(self._bolt, token, concurrency=_MAX_PENDING)) as handler:
            handler.client.wss_uri = url
            handler.client.connect()
            yield

    def close(self) -> None:
        """Finish the events that have been acknowledged, as far as that needs no waiting."""
        self._workers.shutdown()
        for timer in list(self._retries):
            timer.cancel()
            log.error("A Slack event is lost, because the bot stopped before it could be tried again.")

    def _acknowledge(self, event: dict[str, Any], request: BoltRequest) -> BoltResponse:
        if not self._capacity.acquire(blocking=False):
            log.warning("A Slack event is not acknowledged, because too many are waiting.")
            return BoltResponse(status=503)
        is_repeat = request.headers.get("x-slack-retry-num", ["0"])[0] != "0"
        attempt = self._workers.submit(self._handle, event, may_apologise=not is_repeat)
        try:
            is_handled = attempt.result(_ACK_SECONDS)
        except TimeoutError:
            self._follow_up(attempt, event, _RETRY_SECONDS)
            return BoltResponse(status=200)
        self._capacity.release()
        return BoltResponse(status=200 if is_handled else 503)

    def _follow_up(self, attempt: Future[bool], event: object, delays: tuple[float, ...]) -> None:
        def retry() -> None:
            self._retries.discard(timer)
            self._follow_up(self._workers.submit(self._handle, event), event, delays[1:])

        def settle(done: Future[bool]) -> None:
            if not done.result() and delays:
                self._retries.add(timer)
                timer.start()
                return
            self._capacity.release()
            if not done.result():
                log.error("A Slack event is lost, because every attempt to handle it failed.")

        timer = threading.Timer(delays[0] if delays else 0, retry)
        timer.daemon = True
        attempt.add_done_callback(settle)

    def _handle(self, event: object, *, may_apologise: bool = False) -> bool:
        """Return whether the event is finished with."""
        try:
            self._bot.receive(event)
        except Unavailable as error:
            log.warning("A Slack event could not be handled, and will be tried again. %s", error)
            if may_apologise and isinstance(error, DatabaseDown):
                self._apologise(event)
        except Exception:
            log.exception("A Slack event failed, and will be tried again.")
        else:
            return True
        return False

    def _apologise(self, event: object) -> None:
        with suppress(Unavailable):
            for message in self._slack.events(event):
                if (
                    isinstance(message, ChatMessage)
                    and message.body
                    and (message.is_addressed or not message.is_group)
                ):
                    self._slack.send(message, _DOWN_NOTICE)
