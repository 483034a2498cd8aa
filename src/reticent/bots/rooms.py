"""Maps a platform's chat addresses to chats, and keeps their participants up to date."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from reticent.access.models import Chat, User
from reticent.bots.account_names import is_phone
from reticent.bots.events import EventTime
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


def chats_of(tx: Transaction, id: str) -> tuple[datetime, list[str], dict[str, str | None]]:
    """Return the database's time, the user's names, and the platform address of each of their chats."""
    user = tx.directory.get(User, id)
    now, addresses = tx.rows("bot_chats_of", user=user.id)[0]
    return now, [user.id, *user.aliases], addresses


def participants(tx: Transaction, chat: str) -> tuple[datetime, dict[str, list[str]]]:
    """Return the database's time, and all the names of each participant."""
    now, names = tx.rows("bot_participants", chat=chat)[0]
    return now, names


def record_presence(tx: Transaction, chat: str, user: str, time: EventTime, *, is_in: bool) -> None:
    """Add a user to a chat or remove them, unless a later event about them has been recorded."""
    _lock_chat(tx, chat)
    is_latest = tx.rows("bot_record_presence", chat=chat, user=user, time=list(time))
    if is_latest and is_in != (user in tx.directory.get(Chat, chat).participants):
        (tx.directory.add_member if is_in else tx.directory.remove_member)(Chat, chat, user)
        # This holds until the next member check. It also lets a chat with no participants accept late messages.
        _assume_strangers(tx, chat)


def apply_member_check(
    tx: Transaction, chat: str, gone: Sequence[str], confirmed: set[str] | None, began: datetime
) -> None:
    """`confirmed` is everyone in the group, or None if the platform could not confirm that."""
    _lock_chat(tx, chat)
    for user in gone:
        tx.directory.remove_member(Chat, chat, user)
    record = tx.directory.get(Chat, chat)
    if not confirmed or confirmed != set(record.participants):
        _assume_strangers(tx, chat)
    # A slow check must not override one that began later.
    elif record.strangers and not tx.rows("bot_strangers_assumed_since", chat=chat, since=began)[0][0]:
        tx.directory.put(Chat, chat, {"strangers": False})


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
    tx.directory.put(Chat, chat, {"strangers": True})
