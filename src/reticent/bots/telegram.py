"""Telegram's Bot API."""

import hashlib
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import BaseModel, Field
from tenacity import Retrying, retry_if_exception, stop_after_attempt, stop_never

from reticent.bots.events import (
    ChatMessage,
    Event,
    EventTime,
    GroupMigrated,
    MembershipChanged,
    NotAGroup,
    Platform,
    Roster,
    WatchInterrupted,
)
from reticent.bots.platform_client import BadToken, PlatformClient, UnixTime, parse, retry_delay
from reticent.errors import InvalidInput, Refused, Unavailable
from reticent.imports.telegram_content import list_text, rich_text
from reticent.settings import Settings

log = logging.getLogger("reticent")

_UPDATES = ["message", "edited_message", "chat_member", "my_chat_member"]
_POLL_SECONDS = 25
# In a supergroup up to this size, a join is taken to leave a service message, which every bot receives.
_SMALL_GROUP = 50
_TOPIC = ":topic:"

Int64 = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class _User(BaseModel):
    id: Int64
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return () if self.is_bot else (_with_prefix(self.id),)


class _Chat(BaseModel):
    id: Int64
    type: str
    title: str = ""
    is_direct_messages: bool = False


class _ChatInfo(_Chat):
    # Each of these lets people outside the group find it or read it.
    username: object = None
    active_usernames: object = None
    linked_chat_id: object = None
    parent_chat: object = None
    community: object = None
    location: object = None
    join_by_request: object = None
    # Telegram gives this only for supergroups, and only to their admins.
    has_visible_history: object = None
    has_hidden_members: object = None

    @property
    def is_private(self) -> bool:
        others = (*_Chat.model_fields, "has_visible_history", "has_hidden_members")
        flags = (value for name, value in self if name not in others)
        is_open = any(flag not in (None, False, "", []) for flag in flags)
        return _is_group(self) and not self.is_direct_messages and not is_open


class _Topic(BaseModel):
    topic_id: Int64
    user: _User | None = None


class _Quoted(BaseModel):
    message_id: Int64
    sender: _User | None = Field(None, alias="from")
    forum_topic_created: object = None


class _Entity(BaseModel):
    type: str = ""


class _Message(_Quoted):
    chat: _Chat
    date: UnixTime
    edit_date: UnixTime | None = None
    sender_chat: _Chat | None = None
    text: str = ""
    caption: str = ""
    entities: list[_Entity] = []
    caption_entities: list[_Entity] = []
    rich_message: object = None
    poll: object = None
    checklist: object = None
    direct_messages_topic: _Topic | None = None
    ephemeral_message_id: Int64 | None = None
    receiver_user: object = None
    community_chat_added: object = None
    forward_origin: object = None
    reply_to_message: _Quoted | None = None
    new_chat_members: list[_User] = []
    left_chat_member: _User | None = None
    migrate_to_chat_id: Int64 | None = None
    migrate_from_chat_id: Int64 | None = None

    @property
    def is_ephemeral(self) -> bool:
        """Only its sender and the bot see such a message, although it arrives in a group."""
        return not self.message_id or self.ephemeral_message_id is not None or self.receiver_user is not None

    @property
    def content(self) -> str:
        return (
            rich_text(self.rich_message)
            or self.text
            or self.caption
            or list_text(self.poll or self.checklist)
        )


class _Member(BaseModel):
    user: _User
    status: str
    is_member: bool = False

    @property
    def is_in(self) -> bool:
        return self.status in ("creator", "administrator", "member") or self.is_member


class _MemberUpdate(BaseModel):
    chat: _Chat
    date: UnixTime
    old_chat_member: _Member | None = None
    new_chat_member: _Member


class _Numbered(BaseModel):
    update_id: Int64


class _Update(_Numbered):
    message: _Message | None = None
    edited_message: _Message | None = None
    chat_member: _MemberUpdate | None = None
    my_chat_member: _MemberUpdate | None = None


class Telegram(Platform):
    name = "telegram"

    def __init__(self, settings: Settings) -> None:
        if settings.telegram_token is None:
            raise Unavailable("Telegram needs the bot's token. Set RETICENT_TELEGRAM_TOKEN.")
        token = settings.telegram_token.get_secret_value().strip()
        self._client = PlatformClient("Telegram", f"{settings.telegram_url.rstrip('/')}/bot{token}")

    def events(self, delivery: object) -> list[Event]:
        if (update := parse(_Update, delivery)) is None:
            return []
        if (own := update.my_chat_member) and _is_group(own.chat):
            return [WatchInterrupted(_with_prefix(own.chat.id))]
        if (change := update.chat_member) and _is_group(change.chat) and not change.chat.is_direct_messages:
            member, time = change.new_chat_member, (change.date, update.update_id)
            event = _membership_event(_with_prefix(change.chat.id), member.user, time, member.is_in)
            return [replace(event, is_new=not (change.old_chat_member and change.old_chat_member.is_in))]
        message = update.message or update.edited_message
        if message is None or not (_is_group(message.chat) or message.chat.type == "private"):
            return []
        address, time = _with_prefix(message.chat.id), (message.date, update.update_id)
        if message.is_ephemeral:
            return [self._ephemeral(message, update.update_id)]
        if message.chat.is_direct_messages or message.direct_messages_topic:
            return [NotAGroup(address), *self._direct(message, update.update_id)]
        if message.community_chat_added is not None:
            return [MembershipChanged(address, (), time, True)]
        if message.migrate_to_chat_id:
            return [GroupMigrated(address, _with_prefix(message.migrate_to_chat_id))]
        if message.migrate_from_chat_id:
            return [GroupMigrated(_with_prefix(message.migrate_from_chat_id), address)]
        if users := ([message.left_chat_member] if message.left_chat_member else message.new_chat_members):
            changes = [_membership_event(address, user, time, not message.left_chat_member) for user in users]
            is_own = any(user.is_bot and user.id == self._me.id for user in users)
            return [WatchInterrupted(address), *changes] if is_own else [*changes]
        return [self._to_event(message, update.update_id, address)]

    def number_of(self, delivery: object) -> int | None:
        return update.update_id if (update := parse(_Numbered, delivery)) else None

    def roster(self, address: str) -> Roster | None:
        # A topic's readers include the channel's admins, whom the bot cannot count. They all see the whole topic.
        if _TOPIC in address:
            return Roster(0, None, is_open=True, shows_history=True)
        if (chat := self._chat(address)) is None:
            return None
        if not isinstance(count := self._call("getChatMemberCount", chat_id=chat.id), int):
            return None
        has, shows_history = partial(self._is_member, address), chat.has_visible_history is True
        is_small = chat.is_private and not chat.has_hidden_members and count <= _SMALL_GROUP
        # Only an admin gets `chat_member` updates.
        reports_joins = (
            shows_history
            or chat.type == "group"
            or is_small
            or self.is_admin(address, [_with_prefix(self._me.id)])
        )
        return Roster(
            count - 1,
            has,
            is_open=not chat.is_private,
            shows_history=shows_history,
            reports_joins=reports_joins,
        )

    def is_admin(self, address: str, names: Sequence[str]) -> bool:
        statuses = (self._member(address, name).status for name in names)
        return _TOPIC not in address and any(status in ("creator", "administrator") for status in statuses)

    def has_member(self, address: str, names: Sequence[str]) -> bool | None:
        # A topic's only participant is its subscriber, who cannot leave it.
        if _TOPIC in address:
            return True
        if (chat := self._chat(address)) is None:
            return None
        return not chat.is_direct_messages and self._is_member(address, names)

    def send(self, reply_to: ChatMessage, text: str) -> None:
        message = {"text": text, "link_preview_options": {"is_disabled": True}}
        if "ephemeral_message_id" in reply_to.route:
            self._send_ephemeral(reply_to, message)
            return
        place: dict[str, object] = {"chat_id": _telegram_id(reply_to.address), **reply_to.route}
        self._call(
            "sendMessage",
            **place,
            reply_parameters={"message_id": int(reply_to.id), "allow_sending_without_reply": True},
            **message,
        )

    def poll(self, receive: Callable[[object], None], *, once: bool = False) -> None:
        """Telegram keeps an update until a later offset is requested, so a restart loses none."""
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, Unavailable) and not isinstance(error, BadToken)
            ),
            stop=stop_after_attempt(1) if once else stop_never,
            wait=retry_delay,
            before_sleep=lambda state: log.warning(
                "Polling pauses. %s", state.outcome and state.outcome.exception()
            ),
            reraise=True,
        )
        offset = 0
        while True:
            for attempt in retrying:
                with attempt:
                    updates = self._updates(offset, 0 if once else _POLL_SECONDS)
                    for update in updates:
                        receive(update)
                        offset = update["update_id"] + 1
            if once and not updates:
                return

    def _chat(self, address: str) -> _ChatInfo | None:
        return parse(_ChatInfo, self._call("getChat", chat_id=_telegram_id(address)))

    def _is_member(self, address: str, names: Sequence[str]) -> bool:
        return any(self._member(address, name).is_in for name in names)

    def _member(self, address: str, name: str) -> _Member:
        answer = self._call("getChatMember", chat_id=_telegram_id(address), user_id=_telegram_id(name))
        if (member := parse(_Member, answer)) is None:
            raise Unavailable("Telegram did not say whether someone is in the group.")
        return member

    def _send_ephemeral(self, reply_to: ChatMessage, message: dict[str, Any]) -> None:
        user, id = _telegram_id(reply_to.address), reply_to.route["ephemeral_message_id"]
        # Telegram accepts an ephemeral reply for only 15 seconds. After that, reply in the private chat.
        with suppress(Refused):
            if id:
                self._call(
                    "sendMessage",
                    chat_id=reply_to.route["chat_id"],
                    ephemeral_message_parameters={"receiver_user_id": user},
                    # Bot API 10.2 ignores the line above, and without this field would show the answer to the group.
                    receiver_user_id=user,
                    reply_parameters={"ephemeral_message_id": id},
                    **message,
                )
                return
        self._call("sendMessage", chat_id=user, **message)

    def _updates(self, offset: int, seconds: int) -> list[dict[str, Any]]:
        try:
            updates = self._call("getUpdates", offset=offset, timeout=seconds, allowed_updates=_UPDATES)
        except Refused:
            raise InvalidInput(
                "Telegram refuses polling while the bot has a webhook or another poller. Call deleteWebhook, or "
                "stop the other."
            ) from None
        if not isinstance(updates, list):
            raise Unavailable("Telegram sent no list of updates. Check RETICENT_TELEGRAM_URL.")
        return updates

    def _ephemeral(self, message: _Message, order: int) -> ChatMessage:
        """An ephemeral message goes into the sender's private chat. Its id is 0 or reused, so the update's is used."""
        event = self._to_event(message, order, _with_prefix(message.chat.id))
        address = event.sender[0] if event.sender else event.address
        route = {"chat_id": message.chat.id, "ephemeral_message_id": message.ephemeral_message_id or 0}
        return replace(
            event,
            address=address,
            is_group=False,
            ref=f"{address}:ephemeral:{message.date}:{order}",
            route=route if _is_group(message.chat) else {},
        )

    def _direct(self, message: _Message, order: int) -> list[ChatMessage]:
        """In a channel's direct messages, only one subscriber and the channel's admins read each topic."""
        if (topic := message.direct_messages_topic) is None:
            log.warning("A direct message to a channel is skipped, because it names no topic.")
            return []
        # The topic's id is hashed, because it can be the subscriber's id, which must not survive their erasure.
        digest = hashlib.sha256(f"{message.chat.id}:{topic.topic_id}".encode()).hexdigest()[:16]
        event = self._to_event(message, order, f"{_with_prefix(message.chat.id)}{_TOPIC}{digest}")
        owner = topic.user.id if topic.user else topic.topic_id
        route = {"chat_id": message.chat.id, "direct_messages_topic_id": topic.topic_id}
        return [replace(event, is_from_member=event.sender == (_with_prefix(owner),), route=route)]

    def _to_event(self, message: _Message, order: int, address: str) -> ChatMessage:
        me, sender, text = self._me, message.sender, message.content
        body, mentions = re.subn(rf"(?:^(/\w+)|(?<!\w))@{re.escape(me.username)}\b", r"\1", text, flags=re.I)
        # In a forum, each message is a reply to its topic.
        quoted = message.reply_to_message
        quoted = None if quoted is None or quoted.forum_topic_created is not None else quoted
        is_reply = bool(quoted and quoted.sender and quoted.sender.id == me.id)
        is_person = message.sender_chat is None
        return ChatMessage(
            address=address,
            is_group=_is_group(message.chat),
            id=str(message.message_id),
            ref=f"{address}:{message.message_id}",
            sender=sender.names if sender and is_person else (),
            speaker=f"{sender.first_name} {sender.last_name}"
            if sender and is_person
            else (message.sender_chat or message.chat).title,
            text=text,
            # An edit does not prove that its sender is still in the group, so it sorts first within its second.
            sent=(message.date, 0 if message.edit_date else order),
            edited=(message.edit_date, order) if message.edit_date else None,
            body=body.strip(),
            is_addressed=bool(mentions) or is_reply,
            is_forwarded=message.forward_origin is not None,
            has_quotation=any(
                entity.type in ("blockquote", "expandable_blockquote", "pre")
                for entity in (*message.entities, *message.caption_entities)
            ),
            reply_to=f"{address}:{quoted.message_id}" if quoted and quoted.message_id else None,
            is_from_member=None if message.chat.type == "supergroup" else True,
        )

    @cached_property
    def _me(self) -> _User:
        if (me := parse(_User, self._call("getMe"))) is None:
            raise Unavailable("Telegram did not say who the bot is. Check RETICENT_TELEGRAM_URL.")
        return me

    def _call(self, method: str, **arguments: Any) -> Any:
        return self._client.call("POST", method, 15 + arguments.get("timeout", 0), json=arguments).get(
            "result"
        )


def _membership_event(address: str, user: _User, time: EventTime, is_in: bool) -> MembershipChanged:
    return MembershipChanged(address, user.names, time, is_in, bot=str(user.id) if user.is_bot else None)


def _is_group(chat: _Chat) -> bool:
    return chat.type in ("group", "supergroup")


def _with_prefix(id: int) -> str:
    return f"telegram:{id}"


def _telegram_id(name: str) -> int | str:
    """The result is text if an operator has set an alias that is not numeric."""
    id = name.removeprefix("telegram:")
    return int(id) if id.removeprefix("-").isdecimal() else id
