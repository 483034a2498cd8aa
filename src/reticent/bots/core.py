"""The bot: it learns from each message, keeps the room up to date, and answers when it is addressed."""

import logging
import zlib
from dataclasses import replace
from functools import partial
from typing import Literal

from reticent.bots import linking, membership, wire
from reticent.bots.api import BotState, Claim
from reticent.bots.events import Event, Moved, Renamed, Renumbered, Said, Unshared
from reticent.bots.platforms import Platforms
from reticent.bots.replies import Replying
from reticent.core import limits
from reticent.core.fields import storable
from reticent.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    Refused,
    ReticentError,
    Unavailable,
    public_name,
)
from reticent.store import Reticent

log = logging.getLogger("reticent")

# After this long, nothing shows that a message once had a memory. Only an edit comes so late.
_KNOWN_SECONDS = 30 * 24 * 3600


class Bot:
    def __init__(self, store: Reticent, platforms: Platforms, name: str) -> None:
        self._store, self._state = store, BotState(store)
        self._platforms, self._platform = platforms, platforms.get(name)

    def receive(self, delivery: object) -> None:
        """Unavailable means that some of it is still to do, and it must be delivered again."""
        failures = []
        for event in self._platform.events(delivery):
            try:
                with self._state.unless_erased_meanwhile():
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
        elif isinstance(event, Renumbered):
            self._renumber(event)
        elif isinstance(event, Unshared):
            state.empty(event.address)
        elif self._may_have_been_erased(event):
            log.warning("A message is left out, since it is from before an erasure, or its memory is gone.")
        else:
            self._take(event)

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
            state.sight(chat, state.identify(moved.names, moved.turn[0]).user, moved.turn, is_in=moved.is_in)
        else:
            state.settle(chat, [], None, state.participants(chat)[0])

    def _may_have_been_erased(self, said: Said) -> bool:
        """This comes before all else, since even its chat's and its sender's names must not be stored again."""
        state, written = self._state, said.sent[0] - said.leeway
        if (is_remembered := state.is_remembered(said.ref)) is not None:
            return not is_remembered
        if said.edited and said.edited[0] - written > _KNOWN_SECONDS:
            return True
        if state.is_replay(said.address, said.ref, storable(said.text), said.sent[0]):
            return True
        subjects = (state.erasures("chat", said.address), state.erasures("user", *said.sender))
        return any(erasures.erased_since(written) for erasures in subjects)

    def _renumber(self, change: Renumbered) -> None:
        if not self._state.erasures("user", *change.old, *change.new).purged_since(change.at):
            self._state.renumber(change.old, change.new, change.at)

    def _take(self, said: Said) -> None:
        state, user, may_answer = self._state, None, True
        if said.sender:
            sender = state.identify(said.sender, said.sent[0])
            user = sender.user
            if not said.is_group:
                # An answer to a number that they have given up would reach its next holder.
                said, may_answer = replace(said, address=sender.names[0]), not sender.has_moved
        if said.is_group:
            chat = state.room(said.address, True)
        elif user:
            chat = state.private_room(said.address, user)
        else:
            log.warning("A private message is left out, since no person is behind it.")
            return
        with state.claimed(chat, said.ref, said.edited or (0, 0)) as claim:
            if claim is not None:
                claim.is_answered |= not may_answer
                self._hear(said, chat, user, claim)

    def _hear(self, said: Said, chat: str, user: str | None, claim: Claim) -> None:
        state, platform, participant = self._state, self._platform, user
        if user and said.is_group:
            if membership.is_outsider(state, platform, said, chat, user):
                participant = None
            else:
                state.sight(chat, user, said.sent, is_in=True)
        if said.is_group or said.is_forwarded:
            said = linking.without_codes(said, state)
        said = replace(said, speaker=said.speaker.strip()[: limits.ID_CHARACTERS] or "Someone")
        replying = Replying(self._store, state, self._platforms, said, chat, user, participant, claim)
        replying.learn()
        if claim.is_answered or not replying.is_wanted:
            return
        count = partial(membership.count, state, platform, said, chat, participant)
        listeners = count() if said.is_group else None
        text = replying.reply()
        # A model takes long enough for someone to join.
        if listeners and replying.has_asked_model and count() != listeners:
            text = replying.reply(with_model=False)
        self._send(said, text, claim)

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
