"""The bot stores each message, keeps each chat's participants up to date, and answers when it is addressed."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import zip_longest

from reticent.bots import deliveries, history, link_codes, membership, operations, rooms, updates
from reticent.bots.deliveries import Claim
from reticent.bots.erasures import SubjectKind
from reticent.bots.events import (
    AnswerDeleted,
    ChatMessage,
    Event,
    GroupMigrated,
    MembershipChanged,
    NotAGroup,
    NumberChanged,
    Platform,
    WatchInterrupted,
)
from reticent.bots.exchange import Exchange, owner_scope
from reticent.bots.platform_client import split_message
from reticent.bots.platforms import Platforms
from reticent.bots.responder import Responder
from reticent.bots.state import EventState
from reticent.core import limits
from reticent.core.client import invoke
from reticent.core.fields import make_storable
from reticent.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    Refused,
    ReticentError,
    Unavailable,
    public_name,
)
from reticent.store import Reticent

log = logging.getLogger("reticent")

# Deliveries are tracked for this long. Only an edit can arrive later, and then its message may have been erased.
_TRACKED_SECONDS = 30 * 24 * 3600


class Bot:
    def __init__(self, store: Reticent, platforms: Platforms, name: str) -> None:
        self._store = store
        self._platforms = platforms
        self._platform = platforms.get(name)

    def receive(self, delivery: object) -> None:
        """Handle a delivery's events. If any must be tried again, raise Unavailable after handling the others."""
        events, number = self._platform.events(delivery), self._platform.number_of(delivery)
        if number is None:
            self._handle_all(events)
            return
        state, name = EventState(self._store), self._platform.name
        # A message hides no join, so a slow answer to it leaves no gap for other groups.
        may_hold_join = not all(isinstance(event, ChatMessage) for event in events)
        state.run(updates.record, name, number, is_finished=not may_hold_join)
        self._handle_all(events)
        if may_hold_join:
            state.run(updates.record, name, number, is_finished=True)

    def _handle_all(self, events: list[Event]) -> None:
        failures, held_addresses = [], set()
        for event, following in zip_longest(events, events[1:]):
            # A message must not overtake one that failed in its chat. A deletion may, since it keeps its message out.
            address = event.address if isinstance(event, ChatMessage) and not event.is_deleted else None
            if address and address in held_addresses:
                continue
            state = EventState(self._store)
            try:
                EventHandler(state, self._platforms, self._platform).handle(event, following)
            except Unavailable as error:
                failures.append(error)
                held_addresses.add(address)
            # Only the types of the other errors are passed on, because their messages may name a user or a chat.
            except (InvalidInput, Forbidden, Conflict) as error:
                log.warning(
                    "A chat event is skipped, because it can never be stored (%s).", public_name(error)
                )
            except ReticentError as error:
                held_addresses.add(address)
                failures.append(
                    Unavailable(f"A message was not stored ({public_name(error)}). Check the agent's quota.")
                )
        if failures:
            raise failures[0]


class EventHandler:
    """Handles one event."""

    def __init__(self, state: EventState, platforms: Platforms, platform: Platform) -> None:
        self._state = state
        self._store = state.store
        self._platforms = platforms
        self._platform = platform

    def handle(self, event: Event, following: Event | None = None) -> None:
        state = self._state
        match event:
            case GroupMigrated(old, new):
                if not state.erasure_history("chat", old).is_gone:
                    invoke(self._store, operations.migrate_group, old=old, new=new)
            case NumberChanged(old_names, names, at):
                if not state.erasure_history("user", *old_names, *names).purged_since(at):
                    with _retry_after_open_erasure():
                        invoke(self._store, operations.change_number, old_names=old_names, names=names, at=at)
            case MembershipChanged(address):
                # If several people join at once, one count after the last of them is enough.
                is_last = not (isinstance(following, MembershipChanged) and following.address == address)
                self._change_membership(event, should_count=is_last)
            case WatchInterrupted(address):
                state.run(rooms.record_interruption, address)
            case NotAGroup(address):
                state.run(rooms.remove_everyone, address)
            case AnswerDeleted(ref):
                forget_message(state, ref)
            case ChatMessage() if self._may_have_been_erased(event):
                log.warning("A message is skipped, because it predates an erasure, or its memory is gone.")
            case ChatMessage():
                self._receive_message(event)

    def _change_membership(self, change: MembershipChanged, *, should_count: bool) -> None:
        state, at = self._state, change.time[0]

        def would_undo_erasure(kind: SubjectKind, *names: str) -> bool:
            """A join counts only if it came after the purge. A leave counts unless it would recreate the record."""
            erasures = state.erasure_history(kind, *names)
            return erasures.purged_since(at) if change.is_in else erasures.is_gone

        if would_undo_erasure("chat", change.address):
            return
        chat = state.run(rooms.chat_at, change.address)
        if change.names and not would_undo_erasure("user", *change.names):
            user = invoke(self._store, operations.identify_account, names=change.names, at=at).user
            is_join = change.is_in and change.is_new
            state.run(rooms.record_presence, chat, user, change.time, is_in=change.is_in, is_join=is_join)
        elif change.bot and (change.is_new or not change.is_in):
            state.run(rooms.record_bot, chat, change.bot, at, is_in=change.is_in)
        if should_count:
            # With no asker, this confirms no one, so the chat has strangers until a member writes to the bot.
            membership.check_members(state, self._platform, change.address, chat, None)

    def _may_have_been_erased(self, message: ChatMessage) -> bool:
        """This is checked first, because even the names of an erased chat or sender must not be stored again."""
        state, sent = self._state, message.sent[0]
        earliest = sent - message.max_age
        if (exists := state.run(deliveries.memory_exists, message.ref)) is not None:
            return not exists
        if message.edited and message.edited[0] - earliest > _TRACKED_SECONDS:
            return True
        delivery = {
            "address": message.address,
            "ref": message.ref,
            "text": make_storable(message.text),
            "sent": sent,
        }
        if invoke(self._store, operations.is_replayed_delivery, **delivery):
            return True
        histories = (
            state.erasure_history("chat", message.address),
            state.erasure_history("user", *message.sender),
        )
        return any(each.erased_since(earliest) for each in histories)

    def _receive_message(self, message: ChatMessage) -> None:
        state, user, may_answer = self._state, None, True
        if message.sender:
            sender = invoke(
                self._store,
                operations.identify_account,
                names=message.sender,
                at=message.sent[0],
                standing=message.standing,
            )
            user = sender.user
            if not message.is_group:
                message = replace(message, address=sender.names[0])
                # An answer to a number that the sender has given up would reach its next holder.
                may_answer = not sender.has_left_number
        if message.is_group:
            chat = state.run(rooms.chat_at, message.address)
        elif user:
            with _retry_after_open_erasure():
                chat = state.run(rooms.private_chat_at, message.address, user)
        else:
            log.warning("A private message is skipped, because its sender is not a person.")
            return
        with state.claim(chat, message) as claim:
            if claim is not None:
                claim.is_answered |= not may_answer
                self._store_and_answer(message, chat, user, claim)

    def _store_and_answer(self, message: ChatMessage, chat: str, user: str | None, claim: Claim) -> None:
        state, platform, participant = self._state, self._platform, user
        if user and message.is_group:
            if membership.is_outsider(state, platform, message, chat, user):
                participant = None
            else:
                state.run(rooms.record_presence, chat, user, message.sent, is_in=True)
        if message.is_group or message.is_forwarded:
            message = self._revoke_link_codes(message)
        message = replace(message, speaker=message.speaker.strip()[: limits.ID_CHARACTERS] or "Someone")
        responder = Responder(Exchange(state, self._platforms, message, chat, user, participant, claim))
        will_answer = responder.should_reply and not claim.is_answered
        check, listeners = (state, platform, message.address, chat, participant), None
        # The count comes first, so that the message is stored in a period that everyone who is there may read.
        if message.is_group and (will_answer or state.run(history.is_count_due, chat)):
            listeners = membership.check_members(*check)
        is_stored = claim.memory_id is not None
        responder.store_message()
        # An edit keeps the period of the message that it revises.
        is_late = not (is_stored and message.edited) and self._hide_if_late(message, chat, claim)
        has_acted = responder.follow_requests()
        if not will_answer:
            # The bot was not addressed, but it does nothing silently.
            if has_acted and not claim.is_answered:
                self._send(message, responder.reply(with_model=False), chat, claim)
                claim.is_answered = True
            return
        # A model's answer could repeat a late question to a newcomer who never saw it.
        question, text = claim.memory_id, responder.reply(with_model=not is_late)
        if claim.memory_id != question:
            # /remember has stored a note.
            self._hide_if_late(message, chat, claim)
        # Someone may have joined while the model was answering.
        if (
            responder.has_asked_model
            and any(listeners or ())
            and membership.check_members(*check) != listeners
        ):
            text = responder.reply(with_model=False)
        if self._send(message, text, chat, claim, responder.answer_id):
            responder.commands.apply_announced_change()
        claim.is_answered = True

    def _hide_if_late(self, message: ChatMessage, chat: str, claim: Claim) -> bool:
        if not (message.is_group and claim.memory_id):
            return False
        # An edit can be the first version to arrive, and may not carry the original's date.
        sent = (message.sent[0] - message.max_age, message.sent[1])
        return self._state.run(history.hide_late_message, chat, claim.memory_id, sent)

    def _revoke_link_codes(self, message: ChatMessage) -> ChatMessage:
        """Others have seen the codes in this message, so revoke them, and remove them from its text."""
        for code in set(link_codes.PATTERN.findall(message.text)):
            self._state.run(link_codes.revoke, code.upper())
        text, body = (link_codes.PATTERN.sub("[link code]", each) for each in (message.text, message.body))
        return replace(message, text=text, body=body)

    def _send(
        self, message: ChatMessage, text: str, chat: str, claim: Claim, answer_id: str | None = None
    ) -> bool:
        """Return whether the platform accepted the text."""
        try:
            for number, part in enumerate(split_message(make_storable(text))):
                if (checksum := zlib.crc32(part.encode(), number)) not in claim.parts_sent:
                    ref = self._platform.send(message, part)
                    claim.parts_sent.append(checksum)
                    if ref and answer_id:
                        self._state.run(deliveries.record_answer, chat, ref, answer_id)
                    self._state.run(deliveries.save_progress, claim, renew=True)
        except Refused as error:
            log.warning("An answer was not delivered. The bot may be blocked or muted there. %s", error)
            return False
        return True


def forget_message(state: EventState, ref: str) -> None:
    """Forget what is stored of a message that has been deleted on its platform."""
    for id, user, chat in state.run(deliveries.memories_at, ref):
        with suppress(NotFound):
            owner_scope(state.store, user, chat).forget(id)


@contextmanager
def _retry_after_open_erasure() -> Iterator[None]:
    """An open erasure forbids a merge only for a while, so the platform should deliver the event again."""
    try:
        yield
    except Conflict:
        raise Unavailable(
            "A phone number changed hands while an erasure of its holder or their chat is open. Finish or reject it."
        ) from None
