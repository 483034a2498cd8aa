"""Telegram's Bot API."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from tenacity import Retrying, retry_if_exception, stop_after_attempt, stop_never

from reticent.bots.events import (
    ChatMessage,
    Event,
    Platform,
    Roster,
)
from reticent.bots.platform_client import BadToken, PlatformClient, parse, retry_delay
from reticent.bots.telegram.payloads import ChatInfo, Member, Numbered, User, with_prefix
from reticent.bots.telegram.reader import TOPIC, UpdateReader
from reticent.errors import InvalidInput, Refused, Unavailable
from reticent.settings import Settings

log = logging.getLogger("reticent")

_UPDATES = ["message", "edited_message", "chat_member", "my_chat_member"]
_POLL_SECONDS = 25
# In a supergroup up to this size, a join is taken to leave a service message, which every bot receives.
_SMALL_GROUP = 50


class Telegram(Platform):
    name = "telegram"

    def __init__(self, settings: Settings) -> None:
        if settings.telegram_token is None:
            raise Unavailable("Telegram needs the bot's token. Set RETICENT_TELEGRAM_TOKEN.")
        token = settings.telegram_token.get_secret_value().strip()
        self._client = PlatformClient("Telegram", f"{settings.telegram_url.rstrip('/')}/bot{token}")
        self._reader = UpdateReader(lambda: self._me)

    def events(self, delivery: object) -> list[Event]:
        return self._reader.events(delivery)

    def number_of(self, delivery: object) -> int | None:
        return update.update_id if (update := parse(Numbered, delivery)) else None

    def roster(self, address: str) -> Roster | None:
        # A topic's readers include the channel's admins, whom the bot cannot count. They all see the whole topic.
        if TOPIC in address:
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
            or self.is_admin(address, [with_prefix(self._me.id)])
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
        return TOPIC not in address and any(status in ("creator", "administrator") for status in statuses)

    def has_member(self, address: str, names: Sequence[str]) -> bool | None:
        # A topic's only participant is its subscriber, who cannot leave it.
        if TOPIC in address:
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

    def _chat(self, address: str) -> ChatInfo | None:
        return parse(ChatInfo, self._call("getChat", chat_id=_telegram_id(address)))

    def _is_member(self, address: str, names: Sequence[str]) -> bool:
        return any(self._member(address, name).is_in for name in names)

    def _member(self, address: str, name: str) -> Member:
        answer = self._call("getChatMember", chat_id=_telegram_id(address), user_id=_telegram_id(name))
        if (member := parse(Member, answer)) is None:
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

    @cached_property
    def _me(self) -> User:
        if (me := parse(User, self._call("getMe"))) is None:
            raise Unavailable("Telegram did not say who the bot is. Check RETICENT_TELEGRAM_URL.")
        return me

    def _call(self, method: str, **arguments: Any) -> Any:
        return self._client.call("POST", method, 15 + arguments.get("timeout", 0), json=arguments).get(
            "result"
        )


def _telegram_id(name: str) -> int | str:
    """The result is text if an operator has set an alias that is not numeric."""
    id = name.removeprefix("telegram:")
    return int(id) if id.removeprefix("-").isdecimal() else id
