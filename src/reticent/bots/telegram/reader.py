"""Turns Telegram's updates into chat events."""

import hashlib
import logging
import re
from collections.abc import Callable
from dataclasses import replace

from reticent.bots.events import (
    ChatMessage,
    Event,
    EventTime,
    GroupMigrated,
    MembershipChanged,
    NotAGroup,
    WatchInterrupted,
)
from reticent.bots.platform_client import parse
from reticent.bots.telegram.payloads import Message, Update, User, is_group, with_prefix

log = logging.getLogger("reticent")

TOPIC = ":topic:"


class UpdateReader:
    def __init__(self, me: Callable[[], User]) -> None:
        """`me` returns the bot's own account. It may call Telegram, so it is used only when needed."""
        self._me = me

    def events(self, delivery: object) -> list[Event]:
        if (update := parse(Update, delivery)) is None:
            return []
        if (own := update.my_chat_member) and is_group(own.chat):
            return [WatchInterrupted(with_prefix(own.chat.id))]
        if (change := update.chat_member) and is_group(change.chat) and not change.chat.is_direct_messages:
            member, time = change.new_chat_member, (change.date, update.update_id)
            event = _membership_event(with_prefix(change.chat.id), member.user, time, member.is_in)
            return [replace(event, is_new=not (change.old_chat_member and change.old_chat_member.is_in))]
        message = update.message or update.edited_message
        if message is None or not (is_group(message.chat) or message.chat.type == "private"):
            return []
        address, time = with_prefix(message.chat.id), (message.date, update.update_id)
        if message.is_ephemeral:
            return [self._ephemeral(message, update.update_id)]
        if message.chat.is_direct_messages or message.direct_messages_topic:
            return [NotAGroup(address), *self._direct(message, update.update_id)]
        if message.community_chat_added is not None:
            return [MembershipChanged(address, (), time, True)]
        if message.migrate_to_chat_id:
            return [GroupMigrated(address, with_prefix(message.migrate_to_chat_id))]
        if message.migrate_from_chat_id:
            return [GroupMigrated(with_prefix(message.migrate_from_chat_id), address)]
        if users := ([message.left_chat_member] if message.left_chat_member else message.new_chat_members):
            changes = [_membership_event(address, user, time, not message.left_chat_member) for user in users]
            is_own = any(user.is_bot and user.id == self._me().id for user in users)
            return [WatchInterrupted(address), *changes] if is_own else [*changes]
        return [self._to_event(message, update.update_id, address)]

    def _ephemeral(self, message: Message, order: int) -> ChatMessage:
        """An ephemeral message goes into the sender's private chat. Its id is 0 or reused, so the update's is used."""
        event = self._to_event(message, order, with_prefix(message.chat.id))
        address = event.sender[0] if event.sender else event.address
        route = {"chat_id": message.chat.id, "ephemeral_message_id": message.ephemeral_message_id or 0}
        return replace(
            event,
            address=address,
            is_group=False,
            ref=f"{address}:ephemeral:{message.date}:{order}",
            route=route if is_group(message.chat) else {},
        )

    def _direct(self, message: Message, order: int) -> list[ChatMessage]:
        """In a channel's direct messages, only one subscriber and the channel's admins read each topic."""
        if (topic := message.direct_messages_topic) is None:
            log.warning("A direct message to a channel is skipped, because it names no topic.")
            return []
        # The topic's id is hashed, because it can be the subscriber's id, which must not survive their erasure.
        digest = hashlib.sha256(f"{message.chat.id}:{topic.topic_id}".encode()).hexdigest()[:16]
        event = self._to_event(message, order, f"{with_prefix(message.chat.id)}{TOPIC}{digest}")
        owner = topic.user.id if topic.user else topic.topic_id
        route = {"chat_id": message.chat.id, "direct_messages_topic_id": topic.topic_id}
        return [replace(event, is_from_member=event.sender == (with_prefix(owner),), route=route)]

    def _to_event(self, message: Message, order: int, address: str) -> ChatMessage:
        me, sender, text = self._me(), message.sender, message.content
        body, mentions = re.subn(rf"(?:^(/\w+)|(?<!\w))@{re.escape(me.username)}\b", r"\1", text, flags=re.I)
        # In a forum, each message is a reply to its topic.
        quoted = message.reply_to_message
        quoted = None if quoted is None or quoted.forum_topic_created is not None else quoted
        is_reply = bool(quoted and quoted.sender and quoted.sender.id == me.id)
        is_person = message.sender_chat is None
        return ChatMessage(
            address=address,
            is_group=is_group(message.chat),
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


def _membership_event(address: str, user: User, time: EventTime, is_in: bool) -> MembershipChanged:
    return MembershipChanged(address, user.names, time, is_in, bot=str(user.id) if user.is_bot else None)
