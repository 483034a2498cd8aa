"""Telegram's Bot API."""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import BaseModel, Field

from reticent.bots.events import Census, Event, Moved, Renamed, Said, Unshared
from reticent.bots.wire import BadToken, Seconds, Wire, read
from reticent.errors import InvalidInput, Refused, Unavailable
from reticent.imports.telegram_content import list_text, rich_text
from reticent.settings import Settings

log = logging.getLogger("reticent")

_UPDATES = ["message", "edited_message", "chat_member"]
_POLL_SECONDS = 25
_PAUSE_SECONDS = 5
_TOPIC = ":topic:"

Number = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class _User(BaseModel):
    id: Number
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return () if self.is_bot else (_named(self.id),)


class _Chat(BaseModel):
    id: Number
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

    @property
    def is_closed(self) -> bool:
        signs = (value for name, value in self if name not in _Chat.model_fields)
        is_open = any(sign not in (None, False, "", []) for sign in signs)
        return _is_group(self) and not self.is_direct_messages and not is_open


class _Topic(BaseModel):
    topic_id: Number
    user: _User | None = None


class _Quoted(BaseModel):
    message_id: Number
    sender: _User | None = Field(None, alias="from")
    forum_topic_created: object = None


class _Message(_Quoted):
    chat: _Chat
    date: Seconds
    edit_date: Seconds | None = None
    sender_chat: _Chat | None = None
    text: str = ""
    caption: str = ""
    rich_message: object = None
    poll: object = None
    checklist: object = None
    direct_messages_topic: _Topic | None = None
    ephemeral_message_id: Number | None = None
    receiver_user: object = None
    community_chat_added: object = None
    forward_origin: object = None
    reply_to_message: _Quoted | None = None
    new_chat_members: list[_User] = []
    left_chat_member: _User | None = None
    migrate_to_chat_id: Number | None = None
    migrate_from_chat_id: Number | None = None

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
    date: Seconds
    new_chat_member: _Member


class _Update(BaseModel):
    update_id: Number
    message: _Message | None = None
    edited_message: _Message | None = None
    chat_member: _MemberUpdate | None = None


class Telegram:
    name = "telegram"

    def __init__(self, settings: Settings) -> None:
        if settings.telegram_token is None:
            raise Unavailable("Telegram needs the bot's token. Set RETICENT_TELEGRAM_TOKEN.")
        token = settings.telegram_token.get_secret_value().strip()
        self._wire = Wire("Telegram", f"{settings.telegram_url.rstrip('/')}/bot{token}")

    def events(self, delivery: object) -> list[Event]:
        if (update := read(_Update, delivery)) is None:
            return []
        if (change := update.chat_member) and _is_group(change.chat) and not change.chat.is_direct_messages:
            member, turn = change.new_chat_member, (change.date, update.update_id)
            return [Moved(_named(change.chat.id), member.user.names, turn, member.is_in)]
        message = update.message or update.edited_message
        if message is None or not (_is_group(message.chat) or message.chat.type == "private"):
            return []
        address, turn = _named(message.chat.id), (message.date, update.update_id)
        if message.is_ephemeral:
            return [self._ephemeral(message, update.update_id)]
        if message.chat.is_direct_messages or message.direct_messages_topic:
            return [Unshared(address), *self._direct(message, update.update_id)]
        if message.community_chat_added is not None:
            return [Moved(address, (), turn, True)]
        if message.migrate_to_chat_id:
            return [Renamed(address, _named(message.migrate_to_chat_id))]
        if message.migrate_from_chat_id:
            return [Renamed(_named(message.migrate_from_chat_id), address)]
        if message.left_chat_member:
            return [Moved(address, message.left_chat_member.names, turn, False)]
        if message.new_chat_members:
            return [Moved(address, user.names, turn, True) for user in message.new_chat_members]
        return [self._said(message, update.update_id, address)]

    def census(self, address: str) -> Census | None:
        # A topic's readers include the channel's admins, whom the bot cannot count.
        if _TOPIC in address or (chat := self._chat(address)) is None or not chat.is_closed:
            return None
        count = self._call("getChatMemberCount", chat_id=chat.id)
        return Census(count - 1, partial(self._has, address)) if isinstance(count, int) else None

    def has_member(self, address: str, names: Sequence[str]) -> bool | None:
        # Only a topic's subscriber is ever made its participant, and they keep it for good.
        if _TOPIC in address:
            return True
        if (chat := self._chat(address)) is None:
            return None
        return not chat.is_direct_messages and self._has(address, names)

    def send(self, answered: Said, text: str) -> None:
        message = {"text": text, "link_preview_options": {"is_disabled": True}}
        if "ephemeral_message_id" in answered.route:
            self._send_ephemeral(answered, message)
            return
        place: dict[str, object] = {"chat_id": _number(answered.address), **answered.route}
        self._call(
            "sendMessage",
            **place,
            reply_parameters={"message_id": int(answered.id), "allow_sending_without_reply": True},
            **message,
        )

    def poll(self, receive: Callable[[object], None], *, once: bool = False) -> None:
        """Telegram keeps an update until a later offset is asked for, so a restart loses none."""
        offset = 0
        while True:
            try:
                updates = self._updates(offset, 0 if once else _POLL_SECONDS)
                for update in updates:
                    receive(update)
                    offset = update["update_id"] + 1
            except Unavailable as error:
                if once or isinstance(error, BadToken):
                    raise
                log.warning("Polling pauses. %s", error)
                time.sleep(getattr(error, "retry_after", _PAUSE_SECONDS))
            else:
                if once and not updates:
                    return

    def _chat(self, address: str) -> _ChatInfo | None:
        return read(_ChatInfo, self._call("getChat", chat_id=_number(address)))

    def _has(self, address: str, names: Sequence[str]) -> bool:
        for name in names:
            answer = self._call("getChatMember", chat_id=_number(address), user_id=_number(name))
            if (member := read(_Member, answer)) is None:
                raise Unavailable("Telegram did not say whether someone is in the group.")
            if member.is_in:
                return True
        return False

    def _send_ephemeral(self, answered: Said, message: dict[str, Any]) -> None:
        user, id = _number(answered.address), answered.route["ephemeral_message_id"]
        # Telegram takes such a reply for only 15 seconds. After that, the private chat gets it.
        with suppress(Refused):
            if id:
                self._call(
                    "sendMessage",
                    chat_id=answered.route["chat_id"],
                    ephemeral_message_parameters={"receiver_user_id": user},
                    # Bot API 10.2 ignores the line above, and without this one would show the group the answer.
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

    def _ephemeral(self, message: _Message, order: int) -> Said:
        """It belongs to the sender's private chat. Its ids are 0 or reused, so the update's id identifies it."""
        said = self._said(message, order, _named(message.chat.id))
        address = said.sender[0] if said.sender else said.address
        route = {"chat_id": message.chat.id, "ephemeral_message_id": message.ephemeral_message_id or 0}
        return replace(
            said,
            address=address,
            is_group=False,
            ref=f"{address}:ephemeral:{message.date}:{order}",
            route=route if _is_group(message.chat) else {},
        )

    def _direct(self, message: _Message, order: int) -> list[Said]:
        """In a channel's direct messages, only one subscriber and the channel's admins read each topic."""
        if (topic := message.direct_messages_topic) is None:
            log.warning("A direct message to a channel is left out, since it names no topic.")
            return []
        # A topic's id can be its subscriber's, which must not outlive their erasure in a chat's name.
        digest = hashlib.sha256(f"{message.chat.id}:{topic.topic_id}".encode()).hexdigest()[:16]
        said = self._said(message, order, f"{_named(message.chat.id)}{_TOPIC}{digest}")
        owner = topic.user.id if topic.user else topic.topic_id
        route = {"chat_id": message.chat.id, "direct_messages_topic_id": topic.topic_id}
        return [replace(said, is_from_member=said.sender == (_named(owner),), route=route)]

    def _said(self, message: _Message, order: int, address: str) -> Said:
        me, sender, text = self._me, message.sender, message.content
        words, mentions = re.subn(rf"(?:^(/\w+)|(?<!\w))@{re.escape(me.username)}\b", r"\1", text, flags=re.I)
        # In a forum, each message is a reply to its topic.
        quoted = message.reply_to_message
        quoted = None if quoted is None or quoted.forum_topic_created is not None else quoted
        is_reply = bool(quoted and quoted.sender and quoted.sender.id == me.id)
        is_person = message.sender_chat is None
        return Said(
            address=address,
            is_group=_is_group(message.chat),
            id=str(message.message_id),
            ref=f"{address}:{message.message_id}",
            sender=sender.names if sender and is_person else (),
            speaker=f"{sender.first_name} {sender.last_name}"
            if sender and is_person
            else (message.sender_chat or message.chat).title,
            text=text,
            # An edit does not show that its sender is still there.
            sent=(message.date, 0 if message.edit_date else order),
            edited=(message.edit_date, order) if message.edit_date else None,
            words=words.strip(),
            is_addressed=bool(mentions) or is_reply,
            is_forwarded=message.forward_origin is not None,
            reply_to=f"{address}:{quoted.message_id}" if quoted and quoted.message_id else None,
            is_from_member=None if message.chat.type == "supergroup" else True,
        )

    @cached_property
    def _me(self) -> _User:
        if (me := read(_User, self._call("getMe"))) is None:
            raise Unavailable("Telegram did not say who the bot is. Check RETICENT_TELEGRAM_URL.")
        return me

    def _call(self, method: str, **arguments: Any) -> Any:
        return self._wire.call("POST", method, 15 + arguments.get("timeout", 0), json=arguments).get("result")


def _is_group(chat: _Chat) -> bool:
    return chat.type in ("group", "supergroup")


def _named(id: int) -> str:
    return f"telegram:{id}"


def _number(name: str) -> int | str:
    """An operator may have given an alias that is no number."""
    id = name.removeprefix("telegram:")
    return int(id) if id.removeprefix("-").isdecimal() else id
