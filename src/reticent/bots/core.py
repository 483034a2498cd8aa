"""The bot: it learns from each message, keeps the room up to date, and answers when it is addressed."""

import logging
import zlib
from dataclasses import replace
from typing import Literal

from reticent.bots import linking, wire
from reticent.bots.events import Event, Moved, Platform, Renamed, Said
from reticent.bots.replies import Replying
from reticent.client.bots import BotState, Claim
from reticent.client.store import Reticent
from reticent.model import limits
from reticent.model.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    Refused,
    ReticentError,
    Unavailable,
    public_name,
)
from reticent.model.fields import storable

log = logging.getLogger("reticent")

# On Telegram, each participant costs a call.
_MOST_CONFIRMED = 100
# After this long, nothing shows that a message once had a memory. Only an edit comes so late.
_KNOWN_SECONDS = 30 * 24 * 3600


class Bot:
    def __init__(self, store: Reticent, platform: Platform) -> None:
        self._store, self._platform, self._state = store, platform, BotState(store)

    def receive(self, delivery: object) -> None:
        """Unavailable means that some of it is still to do, and it must be delivered again."""
        failures = []
        for event in self._platform.events(delivery):
            try:
                self._handle(event)
            except Unavailable as error:
                failures.append(error)
            # The messages of the rest may name a user or a chat.
            except (InvalidInput, Forbidden, Conflict) as error:
                log.warning(
                    "A chat event is left out, since it can never be stored (%s).", public_name(error)
                )
            except ReticentError as error:
                failures.append(
                    Unavailable(f"A message was not stored ({public_name(error)}). Check the agent's quota.")
                )
        if failures:
            raise failures[0]

    def _handle(self, event: Event) -> None:
        state = self._state
        if isinstance(event, Renamed):
            if not state.erasures("chat", event.old).is_gone:
                state.rename(event.old, event.new)
        elif isinstance(event, Moved):
            self._move(event)
        elif self._may_have_been_erased(event):
            log.warning("A message is left out, since it is from before an erasure, or its memory is gone.")
        elif event.sender or event.is_group:
            chat = state.room(event.address, event.is_group)
            with state.claimed(chat, event.ref, event.edited or (0, 0)) as claim:
                if claim is not None:
                    self._hear(event, chat, claim)

    def _move(self, moved: Moved) -> None:
        state = self._state

        def brings_back(kind: Literal["user", "chat"], *names: str) -> bool:
            """A leave always counts for one who is known, and is never a reason to know them again."""
            erasures = state.erasures(kind, *names)
            return erasures.purged_since(moved.turn[0]) if moved.is_in else erasures.is_gone

        if brings_back("chat", moved.address):
            return
        chat = state.room(moved.address, True)
        if moved.names and not brings_back("user", *moved.names):
            state.sight(chat, state.user(moved.names), moved.turn, is_in=moved.is_in)
        else:
            state.settle(chat, [], None, state.participants(chat)[0])

    def _may_have_been_erased(self, said: Said) -> bool:
        """This comes before all else, since even its chat's and its sender's names must not be stored again."""
        state, written = self._state, said.sent[0] - said.leeway
        if (is_remembered := state.is_remembered(said.ref)) is not None:
            return not is_remembered
        if said.edited and said.edited[0] - written > _KNOWN_SECONDS:
            return True
        subjects = (state.erasures("chat", said.address), state.erasures("user", *said.sender))
        return any(erasures.erased_since(written) for erasures in subjects)

    def _hear(self, said: Said, chat: str, claim: Claim) -> None:
        state = self._state
        user = state.user(said.sender) if said.sender else None
        if user and said.is_group:
            state.sight(chat, user, said.sent, is_in=True)
        elif user:
            state.seat_alone(chat, user)
        if said.is_group or said.is_forwarded:
            said = linking.without_codes(said, state)
        said = replace(said, speaker=said.speaker.strip()[: limits.ID_CHARACTERS] or "Someone")
        replying = Replying(self._store, state, self._platform.name, said, chat, user, claim)
        replying.learn()
        if claim.is_answered or not replying.is_wanted:
            return
        if said.is_group:
            self._count(said, chat)
        self._send(said, replying.reply(), claim)

    def _count(self, said: Said, chat: str) -> None:
        """The chat has strangers, unless the platform's count is met by participants whom it confirms."""
        began, people = self._state.participants(chat)
        gone: list[str] = []
        confirmed = None
        try:
            # Whoever asks without a name may be anyone.
            census = self._platform.census(said.address) if said.sender else None
            if census is not None and census.count <= len(people) <= _MOST_CONFIRMED:
                there = set()
                for user, names in people.items():
                    accounts = [name for name in names if name.startswith(f"{self._platform.name}:")]
                    if any(map(census.has, accounts)):
                        there.add(user)
                    elif accounts:
                        gone.append(user)
                confirmed = there if len(there) == census.count else None
        except Unavailable as error:
            log.warning("A group could not be counted, so it is taken to have strangers. %s", error)
        self._state.settle(chat, gone, confirmed, began)

    def _send(self, said: Said, text: str, claim: Claim) -> None:
        try:
            for number, part in enumerate(wire.parts(storable(text))):
                if (mark := zlib.crc32(part.encode(), number)) not in claim.parts_sent:
                    self._platform.send(said, part)
                    claim.parts_sent.append(mark)
                    self._state.keep(claim)
        except Refused as error:
            log.warning("An answer was not delivered. The bot may be blocked or muted there. %s", error)
        claim.is_answered = True
