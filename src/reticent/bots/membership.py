"""Checks the stored participants against the platform, since joins and leaves can be missed."""

import logging
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from reticent.bots import history, operations, rooms
from reticent.bots.events import ChatMessage, Platform, Roster
from reticent.bots.history import Headcount
from reticent.bots.platforms import Platforms
from reticent.bots.state import EventState
from reticent.core.client import invoke
from reticent.errors import Refused, Unavailable

log = logging.getLogger("reticent")

# On Telegram, checking each participant or group costs one API call.
_MAX_LOOKUPS = 100


class Listeners(NamedTuple):
    """All that limits what a group may hear. If two checks agree on it, the same answer suits both."""

    # Everyone in the group, or None if it may have strangers.
    confirmed: set[str] | None
    # The participants, and the first period that strangers may read. None if the platform shows the history to all.
    history: tuple[set[str], datetime | None] | None


def check_members(
    state: EventState, platform: Platform, address: str, chat: str, user: str | None
) -> Listeners | None:
    """Count a group, and update the chat to match. Return None if it could not be counted."""
    began, people = state.run(rooms.participants, chat)
    gone: list[str] = []
    confirmed = count = None
    try:
        if roster := platform.roster(address):
            if roster.standings:
                state.run(rooms.enrol, chat, roster.standings)
                people = state.run(rooms.participants, chat)[1]
            accounts = {person: _accounts(platform.name, names) for person, names in people.items()}
            # If the asker is not a participant, the group has a stranger in it.
            may_confirm = user is not None and not roster.is_open and roster.count <= len(people)
            should_verify = may_confirm or not roster.shows_history or roster.listed is not None
            is_verified = should_verify and _verify(roster, accounts, gone)
            if is_verified and may_confirm:
                present = {person for person, names in accounts.items() if names}
                # A group of one is never confirmed. It would get their private memories, and others can join it.
                confirmed = present if len(present) == roster.count > 1 else None
            # Someone who left after the count would otherwise be taken for a new stranger.
            if gone and roster.listed is None:
                roster = platform.roster(address) or roster
            count = Headcount(
                roster.count, accounts, roster.listed, roster.shows_history, roster.reports_joins, is_verified
            )
    except Unavailable as error:
        log.warning("A group could not be counted, so it is assumed to have new strangers. %s", error)
    check = {"chat": chat, "began": began, "gone": gone, "confirmed": confirmed, "count": count}
    since = invoke(state.store, operations.apply_member_check, **check)
    if count is None:
        return None
    return Listeners(confirmed, None if count.shows_history else (set(count.accounts), since))


def _verify(roster: Roster, accounts: dict[str, list[str]], gone: list[str]) -> bool:
    """Drop accounts that are not in the group, and move people with none to `gone`. Return whether that worked."""
    if roster.has is None or (roster.listed is None and len(accounts) > _MAX_LOOKUPS):
        return False
    try:
        for person, names in list(accounts.items()):
            if roster.listed is None:
                accounts[person] = [name for name in names if roster.has([name])]
            elif not roster.has(names):
                accounts[person] = []
            if names and not accounts[person]:
                del accounts[person]
                gone.append(person)
    # Telegram may always refuse this to a bot that is no admin, and then the count is all there is to go by.
    except Refused:
        return False
    return True


def is_outsider(state: EventState, platform: Platform, message: ChatMessage, chat: str, user: str) -> bool:
    """Return whether the sender wrote in a group without being a member, as in the comments on a channel's post."""
    if message.is_from_member is not None:
        return not message.is_from_member
    if user in state.run(rooms.participants, chat)[1]:
        return False
    try:
        return platform.has_member(message.address, message.sender) is False
    # This is safe, because the members are checked again before any answer.
    except Unavailable:
        return False


def confirmed_chats(state: EventState, platforms: Platforms, user: str) -> list[str]:
    """Return the chats whose memory a user may hear in private, and remove them from groups that they have left."""
    names, addresses = state.run(rooms.chats_of, user)
    confirmed, groups = [], {}
    for chat, address in addresses.items():
        if address is None or _is_private(address, names):
            confirmed.append(chat)
        else:
            groups[chat] = address
    unreachable, unknown = set(), max(len(groups) - _MAX_LOOKUPS, 0)
    list_groups = cache(lambda name: platforms.get(name).groups_of(_accounts(name, names)))
    for chat, address in list(groups.items())[:_MAX_LOOKUPS]:
        name, is_in = address.partition(":")[0], None
        try:
            if name not in unreachable and (accounts := _accounts(name, names)):
                listed = list_groups(name)
                is_in = (
                    platforms.get(name).has_member(address, accounts) if listed is None else address in listed
                )
        except Unavailable as error:
            # A refusal concerns one group. After other failures, skip the platform, to avoid a timeout for each.
            if not isinstance(error, Refused):
                unreachable.add(name)
        if is_in:
            # Until the group is counted, the user may be taken for a newcomer.
            if state.run(history.is_count_due, chat):
                check_members(state, platforms.get(name), address, chat, user)
            confirmed.append(chat)
        elif is_in is None:
            unknown += 1
        else:
            invoke(state.store, operations.remove_departed, chat=chat, user=user)
    if unknown:
        log.warning("A private answer leaves out %d group(s) that did not confirm the membership.", unknown)
    return confirmed


def _accounts(platform: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name.startswith(f"{platform}:")]


def _is_private(address: str, names: Sequence[str]) -> bool:
    """A private chat is named after its user, who may have had another phone number then."""
    return address in names or address.startswith("whatsapp:+")
