"""The names of WhatsApp accounts: a phone number, which can change hands, and a user id, which cannot."""

import re
from collections.abc import Iterable

_PHONE = re.compile(r"whatsapp:\+\d+")


def is_phone(name: str) -> bool:
    return _PHONE.fullmatch(name) is not None


def is_user_id(name: str) -> bool:
    return name.startswith("whatsapp:") and not name.startswith("whatsapp:+")


def user_ids_conflict(names: Iterable[str], others: Iterable[str]) -> bool:
    """Return whether both have user ids and share none. They are then two people, even if they share a number."""
    first, second = set(filter(is_user_id, names)), set(filter(is_user_id, others))
    return bool(first and second) and first.isdisjoint(second)


def former_name(phone: str, until: int) -> str:
    """Return the alias of someone who held a number until that Unix time."""
    return f"{phone}@until-{until}"


def awaiting_name(phone: str) -> str:
    """Return the temporary alias of someone who has moved to a number, and whose new user id is not known yet."""
    return f"{phone}@awaiting-id"
