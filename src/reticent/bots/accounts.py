"""Maps platform accounts to users. A phone number can pass to another person, while other account names cannot.

Times are the platform's, as Unix times.
"""

from collections.abc import Sequence
from typing import NamedTuple

from reticent.access.models import User
from reticent.bots import history
from reticent.bots.account_names import awaiting_name, former_name, is_phone, is_user_id, user_ids_conflict
from reticent.bots.events import Standing
from reticent.bots.transaction import Transaction

_ROLES = ("client", "employee", "admin")


class Sender(NamedTuple):
    user: str
    # The account's names, without a phone number that has since passed to someone else.
    names: tuple[str, ...]
    has_left_number: bool = False


def identify(
    tx: Transaction,
    names: Sequence[str],
    at: int,
    standing: Standing | None = None,
    *,
    may_merge: bool = True,
) -> Sender:
    """Return the user who had these names at that time. The platform vouches that they belong to one account."""
    if standing:
        known = tx.directory.find(User, names[0])
        apply_standing(tx, names[0], standing, known.role if known else None)
    phone = next(filter(is_phone, names), None)
    others = tuple(name for name in names if name != phone)
    if others and (user := _holder_of_all(tx, names)):
        _stop_awaiting_id(tx, user, phone)
        return Sender(user.id, tuple(names))
    if phone and (former := _former_holder(tx, phone, at)):
        earlier = others or (former,)
        return Sender(_unify(tx, earlier, may_merge), earlier, has_left_number=True)
    if phone and others:
        tx.lock_tenant(exclusive=True)
        holder = tx.directory.find(User, phone)
        if holder and not _stop_awaiting_id(tx, holder, phone) and user_ids_conflict(_names(holder), others):
            # A holder whose id is the number would have to be renamed, which is a merge.
            if holder.id == phone and not may_merge:
                return Sender(_unify(tx, others, may_merge), others)
            _release_number(tx, holder, phone, at)
    return Sender(_unify(tx, names, may_merge), tuple(names))


def apply_standing(tx: Transaction, name: str, standing: Standing, role: str | None) -> None:
    """Create an unknown user, whose `role` is None. A known one keeps their role, unless they are a guest."""
    if role is None or (standing == "guest" and role != "client"):
        tx.directory.put(User, name, {"role": "client" if standing == "guest" else standing})


def change_number(tx: Transaction, old: Sequence[str], new: Sequence[str], at: int) -> None:
    """Give the new names to the user who had the old ones, and take the old phone number away."""
    tx.lock_tenant(exclusive=True)
    history.rename_member(tx, old, new)
    old_phone = next(filter(is_phone, old), None)
    if not _users(tx, old) and not (old_phone and _former_holder(tx, old_phone, at - 1)):
        return
    user = tx.directory.get(User, identify(tx, old, at - 1).user)
    new = [name for name in new if not (is_phone(name) and _former_holder(tx, name, at))]
    for phone in filter(is_phone, new):
        holder = tx.directory.find(User, phone)
        # Whoever has the new number is its previous holder, unless this person has already written from it.
        if holder and holder.id != user.id and not set(_names(holder)) & {*new} - {phone}:
            _release_number(tx, holder, phone, at)
    # A new user id implies a new number, even if the platform hides both numbers.
    is_repeat = set(_names(user)) >= set(new)
    old_phones = [old_phone] if old_phone else [] if is_repeat else list(filter(is_phone, _names(user)))
    user = tx.directory.get(User, _unify(tx, [*new, user.id], may_merge=True))
    if not is_repeat and all(map(is_phone, new)) and any(map(is_user_id, _names(user))):
        user = tx.directory.add_alias(user.id, awaiting_name(new[0]))
    for phone in old_phones:
        if phone in _names(user) and phone not in new and not _former_holder(tx, phone, at - 1):
            user = _release_number(tx, user, phone, at, new)


def merge_keeps_rights(staying: User, leaving: User) -> bool:
    """Return whether a merge would preserve the role, the clearances and the allowed areas of `leaving`."""
    return (
        _ROLES.index(staying.role) >= _ROLES.index(leaving.role)
        and set(staying.clearances) >= set(leaving.clearances)
        and leaving.contexts in (None, staying.contexts)
    )


def _unify(tx: Transaction, names: Sequence[str], may_merge: bool) -> str:
    """Return one user for these names: create it, add missing aliases, and merge users where no rights are lost."""
    if user := _holder_of_all(tx, names):
        return user.id
    tx.lock_tenant(exclusive=len(names) > 1)
    user, *others = _users(tx, names) or [tx.directory.put(User, names[0], {})]
    for other in others if may_merge else ():
        leaving, staying = (user, other) if merge_keeps_rights(other, user) else (other, user)
        if merge_keeps_rights(staying, leaving):
            tx.directory.merge_users(leaving.id, staying.id)
            user = staying
    for name in names:
        if tx.directory.find(User, name) is None:
            tx.directory.add_alias(user.id, name)
    return user.id


def _release_number(
    tx: Transaction, user: User, phone: str, at: int, preferred_ids: Sequence[str] = ()
) -> User:
    """Replace the number with a dated alias, so that late and repeated deliveries still find its previous holder."""
    directory = tx.directory
    _stop_awaiting_id(tx, user, phone)
    former = former_name(phone, at)
    if directory.find(User, former) is None:
        user = directory.add_alias(user.id, former)
    if user.id != phone:
        return directory.remove_alias(user.id, phone)
    # The number is the user's id, so rename them, by merging them into a new user.
    candidates = (*preferred_ids, *filter(is_user_id, user.aliases))
    id = next((name for name in candidates if name in user.aliases), former)
    directory.remove_alias(user.id, id)
    directory.put(User, id, {"role": user.role, "clearances": user.clearances, "contexts": user.contexts})
    directory.merge_users(user.id, id)
    return directory.remove_alias(id, phone)


def _stop_awaiting_id(tx: Transaction, user: User, phone: str | None) -> bool:
    """Return whether the user had moved to this number, and their new user id had not been seen yet."""
    if phone is None or awaiting_name(phone) not in user.aliases:
        return False
    tx.directory.remove_alias(user.id, awaiting_name(phone))
    return True


def _former_holder(tx: Transaction, phone: str, at: int) -> str | None:
    """Return the alias of whoever held the number at that time, if they have given it up since."""
    prefix = former_name(phone, 0).removesuffix("0")
    ends = [int(end) for (end,) in tx.rows("bot_former_holders", prefix=prefix)]
    return next((former_name(phone, end) for end in sorted(ends) if at < end), None)


def _holder_of_all(tx: Transaction, names: Sequence[str]) -> User | None:
    user = tx.directory.find(User, names[0])
    return user if user and set(_names(user)) >= set(names) else None


def _users(tx: Transaction, names: Sequence[str]) -> list[User]:
    return list({user.id: user for name in names if (user := tx.directory.find(User, name))}.values())


def _names(user: User) -> list[str]:
    return [user.id, *user.aliases]
