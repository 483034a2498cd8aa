"""Checks the stored participants against the platform, since joins and leaves can be missed."""

import logging
from collections.abc import Sequence

from reticent.bots import operations, rooms
from reticent.bots.events import ChatMessage, Platform
from reticent.bots.platforms import Platforms
from reticent.bots.state import EventState
from reticent.core.client import invoke
from reticent.errors import Refused, Unavailable

log = logging.getLogger("reticent")

# On Telegram, checking each participant or group costs one API call.
_MAX_LOOKUPS = 100


def check_members(
    state: EventState, platform: Platform, address: str, chat: str, user: str | None
) -> set[str] | None:
    """Return everyone in a group, or None if it may have strangers. The chat is updated to match."""
    began, people = state.run(rooms.participants, chat)
    gone: list[str] = []
    confirmed = None
    try:
        # If the asker is not a participant, the group has a stranger in it.
        roster = platform.roster(address) if user else None
        if roster is not None and roster.count <= len(people) <= _MAX_LOOKUPS:
            present = set()
            for person, names in people.items():
                if accounts := _accounts(platform.name, names):
                    if roster.has(accounts):
                        present.add(person)
                    else:
                        gone.append(person)
            # A group with one member is never confirmed. It would get their private memories, and others can join it.
            confirmed = present if len(present) == roster.count > 1 else None
    except Unavailable as error:
        log.warning("A group could not be counted, so it is assumed to have strangers. %s", error)
    invoke(state.store, operations.apply_member_check, chat=chat, began=began, gone=gone, confirmed=confirmed)
    return confirmed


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
    began, names, addresses = state.run(rooms.chats_of, user)
    confirmed, groups = [], {}
    for chat, address in addresses.items():
        if address is None or _is_private(address, names):
            confirmed.append(chat)
        else:
            groups[chat] = address
    unreachable, unknown = set(), max(len(groups) - _MAX_LOOKUPS, 0)
    for chat, address in list(groups.items())[:_MAX_LOOKUPS]:
        name, is_in = address.partition(":")[0], None
        try:
            if name not in unreachable and (accounts := _accounts(name, names)):
                is_in = platforms.get(name).has_member(address, accounts)
        except Unavailable as error:
            # A refusal concerns one group. After other failures, skip the platform, to avoid a timeout for each.
            if not isinstance(error, Refused):
                unreachable.add(name)
        if is_in:
            confirmed.append(chat)
        elif is_in is None:
            unknown += 1
        else:
            invoke(state.store, operations.apply_member_check, chat=chat, began=began, gone=[user])
    if unknown:
        log.warning("A private answer leaves out %d group(s) that did not confirm the membership.", unknown)
    return confirmed


def _accounts(platform: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name.startswith(f"{platform}:")]


def _is_private(address: str, names: Sequence[str]) -> bool:
    """A private chat is named after its user, who may have had another phone number then."""
    return address in names or address.startswith("whatsapp:+")
