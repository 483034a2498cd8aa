"""Reads what has become of a channel's messages, slowly enough to leave room for the bot's other calls."""

import threading
import time
from collections.abc import Collection, Iterator
from typing import Any

from reticent.bots.platform_client import Throttled, parse
from reticent.bots.slack.api import SlackApi, UnknownMessage
from reticent.bots.slack.payloads import Message, time_of
from reticent.errors import Unavailable

# Slack allows about 50 calls of each method a minute.
_PAUSE_SECONDS = 2.0
_PAGE_SIZE = 200
# The free plan hides messages after 90 days. A day is left for the clocks' difference and the time that a pass takes.
_ALWAYS_SHOWN_SECONDS = 89 * 24 * 3600


class Stopped(Exception):
    """The bot is shutting down."""


class ChannelHistory:
    def __init__(self, api: SlackApi, channel: str, closing: threading.Event) -> None:
        self._api, self._channel, self._closing = api, channel, closing
        # Slack hides nothing that is newer than this.
        self._shown_since = (int(time.time()) - _ALWAYS_SHOWN_SECONDS, 0)

    def current(self, wanted: Collection[str]) -> Iterator[tuple[str, Message | None]]:
        """Yield each of these messages by its `ts`, or None if it was deleted. Skip those that Slack may hide."""
        if not (missing := set(wanted)):
            return
        for message in self._listed(missing):
            if message.ts in missing and _has_text(message):
                missing.remove(message.ts)
                yield message.ts, message
        # The rest are asked for singly, because a list can shift while it is paged, and older threads are not in it.
        for ts in sorted(missing, key=time_of, reverse=True):
            if not self._is_shown(ts):
                return
            found = [each for each in self._thread(ts, oldest=ts, latest=ts) if each["ts"] == ts]
            if not found:
                yield ts, None
            elif now := parse(Message, found[0]):
                yield ts, now if _has_text(now) else None

    def _listed(self, missing: set[str]) -> Iterator[Message]:
        """Yield the channel's messages, and then those of each thread that may hold one that is still missing."""
        threads = []
        for message in _parsed(self._items("conversations.history", oldest=min(missing, key=time_of))):
            yield message
            self._note_shown(message)
            if message.latest_reply:
                threads.append((message.ts, time_of(message.ts), time_of(message.latest_reply)))
        for ts, start, end in threads:
            if any(start < time_of(each) <= end for each in missing):
                yield from _parsed(self._thread(ts))

    def _is_shown(self, ts: str) -> bool:
        """Slack hides messages by their age, so one that is missing was deleted if an older one is still there."""
        if time_of(ts) < self._shown_since:
            older = _parsed(self._items("conversations.history", latest=ts))
            if message := next(filter(_has_text, older), None):
                self._note_shown(message)
        return time_of(ts) >= self._shown_since

    def _note_shown(self, message: Message) -> None:
        if _has_text(message):
            self._shown_since = min(self._shown_since, time_of(message.ts))

    def _thread(self, ts: str, **bounds: str) -> Iterator[dict[str, Any]]:
        try:
            yield from self._items("conversations.replies", ts=ts, **bounds)
        except UnknownMessage:
            return

    def _items(self, method: str, **arguments: str) -> Iterator[dict[str, Any]]:
        cursor = None
        while True:
            page = self._call(method, **arguments, inclusive=True, limit=_PAGE_SIZE, cursor=cursor)
            items = page.get("messages")
            if not (
                isinstance(items, list) and all(isinstance(each, dict) and "ts" in each for each in items)
            ):
                raise Unavailable(f"Slack's answer to {method} has no messages. Check RETICENT_SLACK_URL.")
            yield from items
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return

    def _call(self, method: str, **arguments: object) -> dict[str, Any]:
        pause = _PAUSE_SECONDS
        while not self._closing.wait(pause):
            try:
                return self._api.call_once(method, channel=self._channel, **arguments)
            except Throttled as limit:
                pause = max(limit.retry_after, _PAUSE_SECONDS)
        raise Stopped


def _parsed(items: Iterator[dict[str, Any]]) -> Iterator[Message]:
    return (message for item in items if (message := parse(Message, item)))


def _has_text(message: Message) -> bool:
    return message.subtype != "tombstone" and bool(message.text.strip())
