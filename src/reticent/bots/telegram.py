"""Telegram's Bot API."""

import logging
import re
import time
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, Field

from reticent.bots.events import Census, Event, Moved, Renamed, Said
from reticent.bots.wire import BadToken, Seconds, Wire, read
from reticent.model.errors import InvalidInput, Refused, Unavailable
from reticent.settings import Settings

log = logging.getLogger("reticent")

_UPDATES = ["message", "edited_message", "chat_member"]
_POLL_SECONDS = 25
_PAUSE_SECONDS = 5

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
    username: str | None = None
    linked_chat_id: Number | None = None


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
    forward_origin: object = None
    reply_to_message: _Quoted | None = None
    new_chat_members: list[_User] = []
    left_chat_member: _User | None = None
    migrate_to_chat_id: Number | None = None
    migrate_from_chat_id: Number | None = None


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
        if (change := update.chat_member) and _is_group(change.chat):
            member, turn = change.new_chat_member, (change.date, update.update_id)
            return [Moved(_named(change.chat.id), member.user.names, turn, member.is_in)]
        message = update.message or update.edited_message
        if message is None or not (_is_group(message.chat) or message.chat.type == "private"):
            return []
        address, turn = _named(message.chat.id), (message.date, update.update_id)
        if message.migrate_to_chat_id:
            return [Renamed(address, _named(message.migrate_to_chat_id))]
        if message.migrate_from_chat_id:
            return [Renamed(_named(message.migrate_from_chat_id), address)]
        if message.left_chat_member:
            return [Moved(address, message.left_chat_member.names, turn, False)]
        if message.new_chat_members:
            return [Moved(address, user.names, turn, True) for user in message.new_chat_members]
        return [self._said(message, update.update_id)]

    def census(self, address: str) -> Census | None:
        chat = read(_Chat, self._call("getChat", chat_id=_number(address)))
        # Anyone can read a public group, and a channel's readers can read its discussion.
        if chat is None or chat.username or chat.linked_chat_id:
            return None

        def has(name: str) -> bool:
            answer = self._call("getChatMember", chat_id=chat.id, user_id=_number(name))
            if (member := read(_Member, answer)) is None:
                raise Unavailable("Telegram did not say whether someone is in the group.")
            return member.is_in

        count = self._call("getChatMemberCount", chat_id=chat.id)
        return Census(count - 1, has) if isinstance(count, int) else None

    def send(self, answered: Said, text: str) -> None:
        self._call(
            "sendMessage",
            chat_id=_number(answered.address),
            text=text,
            reply_parameters={"message_id": int(answered.id), "allow_sending_without_reply": True},
            link_preview_options={"is_disabled": True},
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

    def _said(self, message: _Message, order: int) -> Said:
        me, sender, text = self._me, message.sender, message.text or message.caption
        words, mentions = re.subn(rf"(?:^(/\w+)|(?<!\w))@{re.escape(me.username)}\b", r"\1", text, flags=re.I)
        # In a forum, each message is a reply to its topic.
        quoted = message.reply_to_message
        quoted = None if quoted is None or quoted.forum_topic_created is not None else quoted
        is_reply = bool(quoted and quoted.sender and quoted.sender.id == me.id)
        address, is_person = _named(message.chat.id), message.sender_chat is None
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
            reply_to=f"{address}:{quoted.message_id}" if quoted else None,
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
