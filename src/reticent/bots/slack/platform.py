"""Slack's events and messages."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from reticent.bots.events import (
    AnswerDeleted,
    ChatMessage,
    Event,
    GroupMigrated,
    MembershipChanged,
    Platform,
    Roster,
)
from reticent.bots.platform_client import parse
from reticent.bots.slack.api import SlackApi, UnknownMessage
from reticent.bots.slack.payloads import (
    SPOKEN_SUBTYPES,
    ChannelEvent,
    IdChange,
    Message,
    MessageChange,
    MessageEvent,
    read_event,
    ref_of,
    time_of,
)
from reticent.bots.slack.workspace import PREFIX, Workspace
from reticent.errors import Refused, Unavailable
from reticent.requests.understanding import may_hold_request
from reticent.settings import Settings

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_COMMAND_HINT = "Slack keeps a leading / for its own commands, so mention me first."


class Slack(Platform):
    name = "slack"

    def __init__(self, settings: Settings) -> None:
        if settings.slack_token is None:
            raise Unavailable("Slack needs the app's bot token. Set RETICENT_SLACK_TOKEN.")
        self.api = SlackApi(settings, settings.slack_token.get_secret_value())
        self.workspace = Workspace(self.api, settings.slack_member_role)

    def events(self, delivery: object) -> list[Event]:
        match read_event(delivery):
            case IdChange(old_channel_id=old, new_channel_id=new):
                return [GroupMigrated(PREFIX + old, PREFIX + new)]
            case ChannelEvent(channel=channel, event_ts=ts):
                # Leaving a public channel changes no one's access, so the readers always come from Slack's own lists.
                return [MembershipChanged(PREFIX + channel, (), time_of(ts), True)]
            case MessageChange("deleted", event, message) if message.user == self.workspace.bot.user_id:
                return [AnswerDeleted(ref_of(event.channel, message.ts))]
            case MessageChange(kind, event, message) if heard := self._to_event(event, message):
                edited = None if kind == "new" else time_of(event.event_ts)
                return [replace(heard, edited=edited, is_deleted=kind == "deleted")]
        return []

    def fetch_message(self, channel: str, ts: str) -> Message | None:
        """Return a message as it is now, or None if it has been deleted."""
        try:
            found = self.api.list_all(
                "conversations.replies",
                "messages",
                channel=channel,
                ts=ts,
                oldest=ts,
                latest=ts,
                inclusive=True,
            )
        except UnknownMessage:
            return None
        messages = (each for item in found or () if (each := parse(Message, item)))
        return next((each for each in messages if each.ts == ts and each.subtype != "tombstone"), None)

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
        sent = self.api.call("chat.postMessage", **reply_to.route, text=text, **plain)
        return ref_of(str(reply_to.route["channel"]), str(sent.get("ts")))

    def _to_event(self, event: MessageEvent, message: Message) -> ChatMessage | None:
        me = self.workspace.bot.user_id
        if message.subtype not in SPOKEN_SUBTYPES or message.user == me:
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
            ref=ref_of(event.channel, message.ts),
            sender=(PREFIX + person.id,) if person else (),
            standing=self.workspace.standing_of(person) if person else None,
            speaker=person.name
            if person
            else message.username or (account.name if account and account.is_app else "App"),
            text=self._plain_text(message.text),
            sent=time_of(message.ts),
            body=body,
            is_addressed=person is not None and (bool(mentions) or message.parent_user_id == me),
            has_quotation=re.search(r"^&gt;|```", without_mentions.lstrip(), re.MULTILINE) is not None,
            reply_to=self._message_above(event.channel, message, body),
            route={"channel": event.channel, **({"thread_ts": thread} if thread else {})},
            command_hint=_COMMAND_HINT,
        )

    def _message_above(self, channel: str, message: Message, body: str) -> str | None:
        """Slack has no replies to single messages. In a thread, "that" is the last one that a person wrote."""
        if message.thread_ts in (None, message.ts) or not (
            body.startswith("/forget") or may_hold_request(body)
        ):
            return None
        with suppress(Refused):
            thread = self.api.list_all(
                "conversations.replies", "messages", channel=channel, ts=message.thread_ts
            )
            spoken = (each for item in thread or () if (each := parse(Message, item)) and not each.bot_id)
            if earlier := [each.ts for each in spoken if time_of(each.ts) < time_of(message.ts)]:
                return ref_of(channel, max(earlier, key=time_of))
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


def _without_prefix(name: str) -> str:
    return name.removeprefix(PREFIX)
