"""Compares the stored messages with Slack, to find the deletions and edits whose events never arrived."""

import logging
import threading
from collections.abc import Callable

from reticent.bots import deliveries
from reticent.bots.bot import forget_message
from reticent.bots.inbox import Entry
from reticent.bots.inbox_worker import log_failure
from reticent.bots.slack import outlines
from reticent.bots.slack.channel_history import ChannelHistory, Stopped
from reticent.bots.slack.payloads import time_of
from reticent.bots.slack.platform import Slack
from reticent.bots.state import EventState
from reticent.errors import Conflict, Forbidden, Refused, Unavailable, public_name
from reticent.store import Reticent

log = logging.getLogger("reticent")

# Over HTTP, nothing tells the bot that Slack could not reach it.
_INTERVAL_SECONDS = 6 * 3600.0
_RETRY_SECONDS = 300.0
_FAILED = "The check for missed Slack deletions failed"


class Reconciler:
    """Works in the background, from its start on. It is safe to run in several processes."""

    def __init__(self, store: Reticent, slack: Slack, enqueue: Callable[[Entry, object], None]) -> None:
        self._state, self._slack, self._enqueue = EventState(store), slack, enqueue
        self._wake, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="reticent-reconciler", daemon=True)
        self._thread.start()

    def request(self) -> None:
        """Check every channel again, after any pass that is under way."""
        self._wake.set()

    def close(self) -> None:
        self._closing.set()
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        finished: set[str] = set()
        retries = 0
        while not self._closing.is_set():
            try:
                is_complete = self._check_channels(finished)
            except Stopped:
                return
            except Exception as error:  # noqa: BLE001 - this thread must outlive any outage
                log_failure(_FAILED, error)
                is_complete = False
            is_requested = self._wake.wait(_INTERVAL_SECONDS if is_complete else _RETRY_SECONDS)
            self._wake.clear()
            retries += 1
            # A channel that keeps failing must not keep the others from their next turn.
            if is_complete or is_requested or retries * _RETRY_SECONDS >= _INTERVAL_SECONDS:
                finished, retries = set(), 0

    def _check_channels(self, finished: set[str]) -> bool:
        """Check the channels that are not in `finished`, and add them to it. Return whether none failed."""
        is_complete = True
        for chat, prefix, channel in self._state.run(deliveries.slack_channels):
            if prefix in finished:
                continue
            try:
                self._check_channel(chat, prefix, channel)
            except Refused as error:
                log.warning("A Slack channel cannot be checked for deletions, so its memory stays. %s", error)
            except Unavailable as error:
                log_failure(_FAILED, error)
                is_complete = False
                continue
            finished.add(prefix)
        return is_complete

    def _check_channel(self, chat: str, prefix: str, channel: str) -> None:
        # This is read first, so that a message which arrives meanwhile is not missed in Slack's list.
        versions = self._state.run(deliveries.stored_versions, chat, prefix)
        history = ChannelHistory(self._slack.api, channel, self._closing)
        for ts, message in history.current(versions):
            if message is None:
                self._forget(prefix + ts)
            elif message.edited and time_of(message.edited.ts) > versions[ts]:
                event = {
                    "type": "message",
                    "subtype": "message_changed",
                    "channel": channel,
                    "channel_type": "im" if channel.startswith("D") else "channel",
                    "event_ts": message.edited.ts,
                    "message": message.model_dump(),
                }
                if entry := outlines.entry_for(event):
                    self._enqueue(entry, event)

    def _forget(self, ref: str) -> None:
        try:
            forget_message(self._state, ref)
        except (Conflict, Forbidden) as error:
            log.warning("A message that was deleted in Slack cannot be forgotten (%s).", public_name(error))
