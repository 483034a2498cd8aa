"""Maps a platform's chat addresses to chats, and keeps their participants up to date."""

import secrets
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime

from reticent.access.models import Chat, User
from reticent.bots import accounts, erasures, history
from reticent.bots.account_names import is_phone
from reticent.bots.events import EventTime, Standing
from reticent.bots.transaction import Transaction
from reticent.core.compliance_log import log_compliance_event


def chat_at(tx: Transaction, address: str, *, is_group: bool = True) -> str:
    """Return the chat at an address, and create it if needed. A new group is assumed to have strangers."""
    for (chat,) in tx.rows("bot_chat_at", address=address):
        return str(chat)
    tx.directory.put(Chat, address, {"strangers": is_group})
    tx.rows("bot_add_address", address=address, chat=address)
    return address


def private_chat_at(tx: Transaction, address: str, user: str) -> str:
    """Return the chat at an address, with this user as its only participant."""
    _archive_previous_holders_chat(tx, address, user)
    chat = chat_at(tx, address, is_group=False)
    if tx.directory.get(Chat, chat).participants != [user]:
        tx.directory.put(Chat, chat, {"participants": [user]})
    return chat


def migrate(tx: Transaction, old: str, new: str) -> None:
    """Give a group a new address. If a chat already exists there, it is merged into the group's."""
    tx.lock_tenant(exclusive=True)
    staying = chat_at(tx, old)
    is_known = tx.rows("bot_chat_at", address=new) or tx.directory.find(Chat, new)
    if is_known and (leaving := chat_at(tx, new)) != staying:
        _merge_chats(tx, leaving, staying)
    tx.rows("bot_add_address", address=new, chat=staying)


def remove_everyone(tx: Transaction, address: str) -> None:
    for (chat,) in tx.rows("bot_chat_at", address=address):
        if tx.directory.get(Chat, chat).participants:
            tx.directory.put(Chat, chat, {"participants": [], "strangers": True})


def chats_of(tx: Transaction, id: str) -> tuple[list[str], dict[str, str | None]]:
    """Return the user's names, and the platform address of each of their chats."""
    user = tx.directory.get(User, id)
    return [user.id, *user.aliases], tx.rows("bot_chats_of", user=user.id)[0][0]


def participants(tx: Transaction, chat: str) -> tuple[datetime, dict[str, list[str]]]:
    """Return the database's time, and all the names of each participant."""
    now, names = tx.rows("bot_participants", chat=chat)[0]
    return now, names


def record_presence(
    tx: Transaction, chat: str, user: str, time: EventTime, *, is_in: bool, is_join: bool = False
) -> None:
    """Add a user to a chat or remove them, unless a later event about them has been recorded."""
    _lock_chat(tx, chat)
    was_in = user in tx.directory.get(Chat, chat).participants
    seen, joined, is_placed = next(iter(tx.rows("bot_sighting", chat=chat, user=user)), (None, None, was_in))
    is_latest, is_new_join = seen is None or seen <= list(time), is_join and joined is None
    # Someone is in a cohort of the census until the bot knows since when they have been in the group.
    is_in_cohort = not is_placed and (was_in or seen is None)
    is_change = is_latest and is_in != was_in
    sighting = {"time": list(time), "is_placed": is_placed or is_join or (is_latest and not is_in)}
    # Telegram reports a join twice, and only the first report starts their presence.
    sighting["joined"] = list(time) if is_new_join or (is_join and is_change) else joined
    tx.rows("bot_record_presence", chat=chat, user=user, **sighting)
    if is_change:
        (tx.directory.add_member if is_in else tx.directory.remove_member)(Chat, chat, user)
        # This holds until the next member check. It also lets a chat with no participants accept late messages.
        _assume_strangers(tx, chat)
    if is_join and (is_change or is_in_cohort):
        history.note_change(tx, chat, joined=time[0])
    elif is_latest and not is_in:
        history.note_change(tx, chat, left=time[0] if is_in_cohort else None)
    elif is_change:
        # If they had left, they came back unseen, and a count may have found them since.
        history.note_change(tx, chat, joined=seen[0] if seen and is_placed else None)


def enrol(tx: Transaction, chat: str, standings: Mapping[str, Standing]) -> None:
    """Make a group's members participants. Someone who was erased stays a stranger, so that their id is not stored."""
    tx.lock_tenant(exclusive=False)
    joining = []
    for name, role, is_participant in tx.rows("bot_enrolments", chat=chat, names=list(standings)):
        if role is None and erasures.history_of(tx, "user", [name]).is_gone:
            continue
        accounts.apply_standing(tx, name, standings[name], role)
        if not is_participant:
            joining.append(name)
    if joining:
        _lock_chat(tx, chat)
        tx.directory.put(Chat, chat, {"participants": [*tx.directory.get(Chat, chat).participants, *joining]})


def record_bot(tx: Transaction, chat: str, bot: str, at: int, *, is_in: bool) -> None:
    _lock_chat(tx, chat)
    history.note_bot(tx, chat, bot, at, is_in=is_in)


def record_interruption(tx: Transaction, address: str) -> None:
    for (chat,) in tx.rows("bot_chat_at", address=address):
        _lock_chat(tx, chat)
        history.note_interruption(tx, chat)


def remove_gone(tx: Transaction, chat: str, gone: Sequence[str]) -> None:
    """Remove participants whose leave was missed."""
    _lock_chat(tx, chat)
    is_in_cohort: dict[str, bool] = dict(tx.rows("bot_cohort_membership", chat=chat, users=list(gone)))
    if is_in_cohort:
        staying = [user for user in tx.directory.get(Chat, chat).participants if user not in is_in_cohort]
        tx.directory.put(Chat, chat, {"participants": staying})
        history.note_change(tx, chat)
    for _ in filter(None, is_in_cohort.values()):
        # They left at some time since the last count.
        history.note_change(tx, chat, left=sys.maxsize)
    tx.rows("bot_set_placed", chat=chat, users=list(gone), is_placed=False)
    _assume_strangers(tx, chat)


def apply_member_check(
    tx: Transaction,
    chat: str,
    gone: Sequence[str],
    confirmed: set[str] | None,
    began: datetime,
    count: history.Headcount | None = None,
) -> datetime | None:
    """`confirmed` is everyone in the group, or None if the platform could not confirm that."""
    _lock_chat(tx, chat)
    # A slow check must not override one that began later.
    is_overtaken = tx.rows("bot_strangers_assumed_since", chat=chat, since=began)[0][0]
    if gone:
        remove_gone(tx, chat, gone)
    record = tx.directory.get(Chat, chat)
    if not confirmed or confirmed != set(record.participants):
        _assume_strangers(tx, chat)
    elif record.strangers and not is_overtaken:
        tx.directory.put(Chat, chat, {"strangers": False})
    return history.apply_headcount(tx, chat, count, began)


def _archive_previous_holders_chat(tx: Transaction, address: str, user: str) -> None:
    """If a phone number has changed hands, rename its chat, so that the new holder starts with an empty one."""
    if not is_phone(address) or not tx.rows("bot_chat_at", address=address):
        return
    if user in tx.directory.get(Chat, address).participants:
        return
    tx.lock_tenant(exclusive=True)
    chat = tx.directory.find(Chat, address)
    if chat is None or user in chat.participants:
        return
    archive = f"{address}@former-{secrets.token_hex(4)}"
    tx.directory.put(Chat, archive, {"purpose": chat.purpose})
    tx.rows("bot_drop_address", address=address)
    _merge_chats(tx, address, archive)
    tx.directory.put(Chat, archive, {"strangers": chat.strangers})


def _merge_chats(tx: Transaction, leaving: str, staying: str) -> None:
    chats = {"subject": ("chat", leaving), "object": ("chat", staying)}
    log_compliance_event(tx.directory.connection, tx.directory.credential, "chat.merge", **chats)
    tx.rows("bot_merge_chats", leaving=leaving, staying=staying)


def _lock_chat(tx: Transaction, chat: str) -> None:
    tx.lock_tenant(exclusive=False)
    tx.rows("bot_lock_chat", chat=chat)


def _assume_strangers(tx: Transaction, chat: str) -> None:
    tx.rows("bot_assume_strangers", chat=chat)
    if not tx.directory.get(Chat, chat).strangers:
        tx.directory.put(Chat, chat, {"strangers": True})
        # No stranger has been found yet, so the history stays readable until a count says otherwise.
        tx.rows("bot_set_stranger_presence", chat=chat, since=None)
