"""Slack's events and messages."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from reticent.bots.events import (
    AnswerDeleted,
    ChatMessage,
    Event,
    EventTime,
    GroupMigrated,
    MembershipChanged,
    Platform,
    Roster,
)
from reticent.bots.platform_client import parse
from reticent.bots.slack.api import SlackApi
from reticent.bots.slack.workspace import PREFIX, Workspace
from reticent.errors import Refused, Unavailable
from reticent.requests.understanding import may_hold_request
from reticent.settings import Settings

SlackId = Annotated[str, Field(pattern=r"^[A-Z0-9]{2,40}$")]
# Unix time with microseconds. It is also a message's id within its channel.
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{1,11}\.[0-9]{1,6}$")]

_SPOKEN_SUBTYPES = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
# Event types and message subtypes after which a channel may have other readers.
_READER_CHANGES = (
    "member_joined_channel",
    "member_left_channel",
    "channel_shared",
    "channel_convert_to_private",
    "channel_convert_to_public",
)
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_COMMAND_HINT = "Slack keeps a leading / for its own commands, so mention me first."


class _Message(BaseModel):
    ts: Timestamp
    subtype: str | None = None
    user: SlackId | None = None
    bot_id: str | None = None
    username: str = ""
    text: str = ""
    thread_ts: Timestamp | None = None
    parent_user_id: str | None = None


class _Kind(BaseModel):
    type: str
    subtype: str | None = None


class _ChannelEvent(BaseModel):
    channel: SlackId
    event_ts: Timestamp


class _MessageEvent(_ChannelEvent):
    channel_type: str
    message: _Message | None = None
    previous_message: _Message | None = None


class _IdChange(BaseModel):
    old_channel_id: SlackId
    new_channel_id: SlackId


class Slack(Platform):
    name = "slack"

    def __init__(self, settings: Settings) -> None:
        if settings.slack_token is None:
            raise Unavailable("Slack needs the app's bot token. Set RETICENT_SLACK_TOKEN.")
        self._api = SlackApi(settings, settings.slack_token.get_secret_value())
        self.workspace = Workspace(self._api, settings.slack_member_role)

    def events(self, delivery: object) -> list[Event]:
        """`delivery` is the inner event, without its envelope."""
        if (kind := parse(_Kind, delivery)) is None:
            return []
        if kind.type in ("user_change", "team_join"):
            self.workspace.clear_cache()
        elif kind.type == "channel_id_changed" and (ids := parse(_IdChange, delivery)):
            return [GroupMigrated(PREFIX + ids.old_channel_id, PREFIX + ids.new_channel_id)]
        elif (kind.subtype or kind.type) in _READER_CHANGES and (change := parse(_ChannelEvent, delivery)):
            # Leaving a public channel changes no one's access, so the readers always come from Slack's own lists.
            return [MembershipChanged(PREFIX + change.channel, (), _time_of(change.event_ts), True)]
        elif kind.type == "message" and (event := parse(_MessageEvent, delivery)):
            message = self._message(event, kind.subtype, delivery)
            return [message] if message else []
        return []

    def roster(self, address: str) -> Roster:
        return self.workspace.roster(_without_prefix(address))

    def groups_of(self, names: Sequence[str]) -> set[str]:
        return {PREFIX + id for name in names for id in self.workspace.readable_by(_without_prefix(name))}

    def is_admin(self, address: str, names: Sequence[str]) -> bool:
        accounts = (self.workspace.fetch_account(_without_prefix(name)) for name in names)
        return any(account.is_admin and self.workspace.is_full_member(account) for account in accounts)

    def send(self, reply_to: ChatMessage, text: str) -> str:
        # Escaped, a memory cannot notify the channel or disguise a link. Unfurling would make Slack fetch its URLs.
        plain = {"mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
        text = html.escape(text, quote=False)
        sent = self._api.call("chat.postMessage", **reply_to.route, text=text, **plain)
        return _ref(str(reply_to.route["channel"]), str(sent.get("ts")))

    def _message(self, event: _MessageEvent, subtype: str | None, delivery: object) -> Event | None:
        new, old, time = event.message, event.previous_message, _time_of(event.event_ts)
        if subtype in _SPOKEN_SUBTYPES:
            return self._to_event(event, parse(_Message, delivery))
        # A deleted message that has replies is changed into a tombstone. One with a file can lose all its text.
        is_emptied = new and old and old.text.strip() and not new.text.strip()
        if subtype == "message_deleted" or is_emptied or (new and new.subtype == "tombstone"):
            if old and old.user == self.workspace.bot.user_id:
                return AnswerDeleted(_ref(event.channel, old.ts))
            deleted = self._to_event(event, old and old.model_copy(update={"text": ""}))
            return deleted and replace(deleted, edited=time, is_deleted=True)
        # A new reply or a link preview also changes a message.
        if subtype == "message_changed" and new and not (old and old.text == new.text):
            edited = self._to_event(event, new)
            return edited and replace(edited, edited=time)
        return None

    def _to_event(self, event: _MessageEvent, message: _Message | None) -> ChatMessage | None:
        me = self.workspace.bot.user_id
        if message is None or message.subtype not in _SPOKEN_SUBTYPES or message.user == me:
            return None
        is_group = event.channel_type != "im"
        # In private, the sender's role alone decides what is told, so it is never taken from the cache.
        look_up = self.workspace.account if is_group else self.workspace.fetch_account
        account = look_up(message.user) if message.user else None
        # An app can post in a person's name, and then the message has both a user and a `bot_id`.
        person = account if account and not account.is_app and not message.bot_id else None
        without_mentions, mentions = re.subn(rf"<@{me}(?:\|[^<>]*)?>", "", message.text)
        # Other apps are never answered, since two bots could go on for ever.
        body = self._plain_text(without_mentions).strip() if person else ""
        thread = message.thread_ts or (message.ts if is_group else None)
        return ChatMessage(
            address=PREFIX + (person.id if person and not is_group else event.channel),
            is_group=is_group,
            id=message.ts,
            ref=_ref(event.channel, message.ts),
            sender=(PREFIX + person.id,) if person else (),
            standing=self.workspace.standing_of(person) if person else None,
            speaker=person.name
            if person
            else message.username or (account.name if account and account.is_app else "App"),
            text=self._plain_text(message.text),
            sent=_time_of(message.ts),
            body=body,
            is_addressed=person is not None and (bool(mentions) or message.parent_user_id == me),
            has_quotation=re.search(r"^&gt;|```", without_mentions.lstrip(), re.MULTILINE) is not None,
            reply_to=self._message_above(event.channel, message, body),
            route={"channel": event.channel, **({"thread_ts": thread} if thread else {})},
            command_hint=_COMMAND_HINT,
        )

    def _message_above(self, channel: str, message: _Message, body: str) -> str | None:
        """Slack has no replies to single messages. In a thread, "that" is the last one that a person wrote."""
        if message.thread_ts in (None, message.ts) or not (
            body.startswith("/forget") or may_hold_request(body)
        ):
            return None
        with suppress(Refused):
            thread = self._api.list_all(
                "conversations.replies", "messages", channel=channel, ts=message.thread_ts
            )
            spoken = (each for item in thread or () if (each := parse(_Message, item)) and not each.bot_id)
            if earlier := [each.ts for each in spoken if _time_of(each.ts) < _time_of(message.ts)]:
                return _ref(channel, max(earlier, key=_time_of))
        return None

    def _plain_text(self, text: str) -> str:
        """Return the text as Slack shows it."""

        def shown(found: re.Match[str]) -> str:
            target, label = found[1], found[2]
            match target[0]:
                case "@":
                    return "@" + html.escape(
                        self.workspace.account(target[1:]).name or "someone", quote=False
                    )
                case "#":
                    return f"#{label or 'channel'}"
                case "!":
                    return label or f"@{target[1:]}"
            return target if not label else label if target.endswith(label) else f"{label} ({target})"

        # Slack escapes only these three characters.
        return _MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _ref(channel: str, ts: str) -> str:
    """The first letter of a private channel's id can change when it is shared, so it is left out."""
    return f"{PREFIX}{channel[1:]}:{ts}"


def _time_of(ts: str) -> EventTime:
    seconds, _, microseconds = ts.partition(".")
    return int(seconds), int(microseconds)


def _without_prefix(name: str) -> str:
    return name.removeprefix(PREFIX)
