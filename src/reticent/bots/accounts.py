"""Which user a platform account belongs to. A phone number can pass to another person, and other names cannot."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reticent.access.directory import Directory
from reticent.access.models import Chat, User
from reticent.bots.account_names import awaiting_name, former_name, is_phone, is_user_id, user_ids_conflict
from reticent.core.compliance_log import attest
from reticent.db.database import Row, run

_ROLES = ("client", "employee", "admin")


class Sender(NamedTuple):
    user: str
    # The account's names, less a phone number that has passed on since.
    names: tuple[str, ...]
    has_moved: bool = False


@dataclass(frozen=True)
class Accounts:
    """Within one transaction. Times are the platform's, in seconds."""

    directory: Directory
    # An open erasure forbids merging its user, and so renaming them.
    may_merge: bool = True

    def identify(self, names: Sequence[str], at: int) -> Sender:
        """Return the user who had these names at that time. The platform vouches that they are one account's."""
        phone = next(filter(is_phone, names), None)
        others = tuple(name for name in names if name != phone)
        if others and (user := self._holder_of_all(names)):
            self._stop_awaiting(user, phone)
            return Sender(user.id, tuple(names))
        if phone and (former := self._former_name(phone, at)):
            earlier = others or (former,)
            return Sender(self._join(earlier), earlier, has_moved=True)
        if phone and others:
            self._run("lock_tenant", alone=True)
            holder = self.directory.find(User, phone)
            if (
                holder
                and not self._stop_awaiting(holder, phone)
                and user_ids_conflict(_names(holder), others)
            ):
                if holder.id == phone and not self.may_merge:
                    return Sender(self._join(others), others)
                self._release(holder, phone, at)
        return Sender(self._join(names), tuple(names))

    def renumber(self, old: Sequence[str], new: Sequence[str], at: int) -> None:
        """Give the new names to the user who had the old ones, and take the old phone number away."""
        self._run("lock_tenant", alone=True)
        old_phone = next(filter(is_phone, old), None)
        if not self._users(old) and not (old_phone and self._former_name(old_phone, at - 1)):
            return
        person = self.directory.get(User, self.identify(old, at - 1).user)
        new = [name for name in new if not (is_phone(name) and self._former_name(name, at))]
        for phone in filter(is_phone, new):
            holder = self.directory.find(User, phone)
            # Unless they have written from it already, the number's known holder is its previous one.
            if holder and holder.id != person.id and not set(_names(holder)) & {*new} - {phone}:
                self._release(holder, phone, at)
        # A new user id means a new number, even where the platform hides both numbers.
        is_repeat = set(_names(person)) >= set(new)
        phones = [old_phone] if old_phone else [] if is_repeat else list(filter(is_phone, _names(person)))
        person = self.directory.get(User, self._join([*new, person.id]))
        if not is_repeat and all(map(is_phone, new)) and any(map(is_user_id, _names(person))):
            person = self.directory.change_alias(person.id, awaiting_name(new[0]), "in")
        for phone in phones:
            if phone in _names(person) and phone not in new and not self._former_name(phone, at - 1):
                person = self._release(person, phone, at, new)

    def vacate_private_chat(self, address: str, user: str) -> None:
        """Rename the chat that a phone number's previous holder had, so that the next one starts afresh."""
        if not is_phone(address) or not self._run("bot_room", address=address):
            return
        if user in self.directory.get(Chat, address).participants:
            return
        self._run("lock_tenant", alone=True)
        chat = self.directory.find(Chat, address)
        if chat is None or user in chat.participants:
            return
        renamed = f"{address}@former-{secrets.token_hex(4)}"
        self.directory.put(Chat, renamed, {"purpose": chat.purpose})
        places = {"subject": ("chat", address), "object": ("chat", renamed)}
        attest(self.directory.connection, self.directory.credential, "chat.merge", **places)
        self._run("bot_drop_room", address=address)
        self._run("bot_merge_chats", leaving=address, staying=renamed)
        self.directory.put(Chat, renamed, {"strangers": chat.strangers})

    def _join(self, names: Sequence[str]) -> str:
        if user := self._holder_of_all(names):
            return user.id
        self._run("lock_tenant", alone=len(names) > 1)
        user, *others = self._users(names) or [self.directory.put(User, names[0], {})]
        for other in others if self.may_merge else ():
            leaving, staying = (user, other) if covers(other, user) else (other, user)
            if covers(staying, leaving):
                self.directory.merge_users(leaving.id, staying.id)
                user = staying
        for name in names:
            if self.directory.find(User, name) is None:
                self.directory.change_alias(user.id, name, "in")
        return user.id

    def _release(self, user: User, phone: str, at: int, preferred: Sequence[str] = ()) -> User:
        """A dated alias stays, so that late and repeated deliveries still find the previous holder."""
        self._stop_awaiting(user, phone)
        former = former_name(phone, at)
        if self.directory.find(User, former) is None:
            user = self.directory.change_alias(user.id, former, "in")
        if user.id == phone:
            choices = (*preferred, *filter(is_user_id, user.aliases))
            id = next((name for name in choices if name in user.aliases), former)
            self.directory.change_alias(user.id, id, "out")
            rights = {"role": user.role, "clearances": user.clearances, "contexts": user.contexts}
            self.directory.put(User, id, rights)
            self.directory.merge_users(user.id, id)
            return self.directory.change_alias(id, phone, "out")
        return self.directory.change_alias(user.id, phone, "out")

    def _stop_awaiting(self, user: User, phone: str | None) -> bool:
        """Return whether the platform gave the user this number without their new user id, which is still to come."""
        if phone is None or awaiting_name(phone) not in user.aliases:
            return False
        self.directory.change_alias(user.id, awaiting_name(phone), "out")
        return True

    def _former_name(self, phone: str, at: int) -> str | None:
        """Return the alias of whoever held the number then, if they have given it up since."""
        prefix = former_name(phone, 0).removesuffix("0")
        ends = [int(end) for (end,) in self._run("bot_former_holders", prefix=prefix)]
        return next((former_name(phone, end) for end in sorted(ends) if at < end), None)

    def _holder_of_all(self, names: Sequence[str]) -> User | None:
        user = self.directory.find(User, names[0])
        return user if user and set(_names(user)) >= set(names) else None

    def _users(self, names: Sequence[str]) -> list[User]:
        return list({user.id: user for name in names if (user := self.directory.find(User, name))}.values())

    def _run(self, query: str, **arguments: object) -> list[Row]:
        return run(self.directory.connection, query, tenant=self.directory.credential.tenant, **arguments)


def covers(staying: User, leaving: User) -> bool:
    """Whether a merge would keep the role, the clearances and the limits of the one who leaves."""
    return (
        _ROLES.index(staying.role) >= _ROLES.index(leaving.role)
        and set(staying.clearances) >= set(leaving.clearances)
        and leaving.contexts in (None, staying.contexts)
    )


def _names(user: User) -> list[str]:
    return [user.id, *user.aliases]
