"""Checks the stored participants against the platform, since joins and leaves can be missed."""

import logging
from collections.abc import Sequence

from reticent.bots.api import BotState
from reticent.bots.events import Platform, Said
from reticent.bots.platforms import Platforms
from reticent.errors import Refused, Unavailable

log = logging.getLogger("reticent")

# On Telegram, each participant and each group costs a call.
_MOST_CONFIRMED = 100


def count(state: BotState, platform: Platform, said: Said, chat: str, user: str | None) -> set[str] | None:
    """Return everyone in a group, or None if it may have strangers. The chat is updated to match."""
    began, people = state.participants(chat)
    gone: list[str] = []
    confirmed = None
    try:
        # Whoever asks without being a participant may be anyone.
        census = platform.census(said.address) if user else None
        if census is not None and census.count <= len(people) <= _MOST_CONFIRMED:
            there = set()
            for person, names in people.items():
                if accounts := _accounts(platform.name, names):
                    if census.has(accounts):
                        there.add(person)
                    else:
                        gone.append(person)
            # A group of one would hear that person's private memories, and others can join it.
            confirmed = there if len(there) == census.count > 1 else None
    except Unavailable as error:
        log.warning("A group could not be counted, so it is taken to have strangers. %s", error)
    state.settle(chat, gone, confirmed, began)
    return confirmed


def is_outsider(state: BotState, platform: Platform, said: Said, chat: str, user: str) -> bool:
    """Whether the sender wrote in a group without being in it, as under a channel's post."""
    if said.is_from_member is not None:
        return not said.is_from_member
    if user in state.participants(chat)[1]:
        return False
    try:
        return platform.has_member(said.address, said.sender) is False
    # They are checked again before anything is told.
    except Unavailable:
        return False


def confirmed_chats(state: BotState, platforms: Platforms, user: str) -> list[str]:
    """Return the chats whose memory a user may hear in private, and take them out of groups they have left."""
    began, names, rooms = state.chats_of(user)
    confirmed, groups = [], {}
    for chat, address in rooms.items():
        if address is None or _is_private(address, names):
            confirmed.append(chat)
        else:
            groups[chat] = address
    down, unknown = set(), max(len(groups) - _MOST_CONFIRMED, 0)
    for chat, address in list(groups.items())[:_MOST_CONFIRMED]:
        name, is_in = address.partition(":")[0], None
        try:
            if name not in down and (accounts := _accounts(name, names)):
                is_in = platforms.get(name).has_member(address, accounts)
        except Unavailable as error:
            # A refusal concerns one group. After any other failure, each group would wait for its own timeout.
            if not isinstance(error, Refused):
                down.add(name)
        if is_in:
            confirmed.append(chat)
        elif is_in is None:
            unknown += 1
        else:
            state.settle(chat, [user], None, began)
    if unknown:
        log.warning("A private answer leaves out %d group(s) that did not confirm the membership.", unknown)
    return confirmed


def _accounts(platform: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name.startswith(f"{platform}:")]


def _is_private(address: str, names: Sequence[str]) -> bool:
    """A private chat is named after its user, who may have had another phone number then."""
    return address in names or address.startswith("whatsapp:+")
