"""The chat bots' state: rooms, who is in them, which messages were dealt with, and link codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from reticent.access.directory import Directory
from reticent.access.models import Chat, User
from reticent.bots.accounts import Accounts, covers
from reticent.core.compliance_log import attest
from reticent.db.database import Row, run
from reticent.errors import Unavailable

# The platform's time in seconds, then the order within that second.
Turn = tuple[int, int]
Linking = Literal["linked", "unknown", "too_many", "same_platform", "already", "would_drop"]

_TRIES = 5


@dataclass
class Claim:
    """The sole right to deal with a message for a while, and what has been done with it so far."""

    ref: str
    is_answered: bool
    memory_id: str | None
    parts_sent: list[int]


class Erasures(NamedTuple):
    """When a user or a chat was last erased. See `_erasures_of`."""

    is_known: bool
    hidden_at: datetime | None
    marked_at: datetime | None
    unmarked_at: datetime | None

    @property
    def is_gone(self) -> bool:
        return self.marked_at is not None and not self.is_known

    @property
    def latest(self) -> float:
        return max((at.timestamp() for at in (self.hidden_at, self.marked_at) if at), default=0)

    def purged_since(self, seconds: int) -> bool:
        return any(at and at.timestamp() >= seconds for at in (self.marked_at, self.unmarked_at))

    def erased_since(self, seconds: int) -> bool:
        return self.purged_since(seconds) or bool(self.hidden_at and self.hidden_at.timestamp() >= seconds)


@dataclass(frozen=True)
class Ledger:
    """Within one transaction."""

    directory: Directory

    def erasures(self, kind: Literal["user", "chat"], names: Sequence[str]) -> Erasures:
        # A step of an erasure that is under way ends first.
        self._run("lock_tenant", alone=False)
        return Erasures(*self._run("bot_erasures", kind=kind, names=list(names))[0])

    def is_replay(self, address: str, ref: str, text: str, sent: int) -> bool:
        return bool(self._run("is_replayed_delivery", address=address, ref=ref, text=text, sent=sent)[0][0])

    def is_remembered(self, ref: str) -> bool | None:
        """Return None if the message never had a memory, or is not known."""
        return next((is_there for (is_there,) in self._run("bot_is_remembered", ref=ref)), None)

    def room(self, address: str, is_group: bool) -> str:
        for (chat,) in self._run("bot_room", address=address):
            return str(chat)
        self.directory.put(Chat, address, {"strangers": is_group})
        self._run("bot_name_room", address=address, chat=address)
        return address

    def rename(self, old: str, new: str) -> None:
        self._run("lock_tenant", alone=True)
        staying = self.room(old, True)
        is_known = self._run("bot_room", address=new) or self.directory.find(Chat, new)
        if is_known and (leaving := self.room(new, True)) != staying:
            places = {"subject": ("chat", leaving), "object": ("chat", staying)}
            attest(self.directory.connection, self.directory.credential, "chat.merge", **places)
            self._run("bot_merge_chats", leaving=leaving, staying=staying)
        self._run("bot_name_room", address=new, chat=staying)

    def private_room(self, address: str, user: str) -> str:
        Accounts(self.directory).vacate_private_chat(address, user)
        chat = self.room(address, False)
        if self.directory.get(Chat, chat).participants != [user]:
            self.directory.put(Chat, chat, {"participants": [user]})
        return chat

    def empty(self, address: str) -> None:
        for (chat,) in self._run("bot_room", address=address):
            if self.directory.get(Chat, chat).participants:
                self.directory.put(Chat, chat, {"participants": [], "strangers": True})

    def chats_of(self, id: str) -> tuple[datetime, list[str], dict[str, str | None]]:
        user = self.directory.get(User, id)
        now, rooms = self._run("bot_chats_of", user=user.id)[0]
        return now, [user.id, *user.aliases], rooms

    def sight(self, chat: str, user: str, turn: Turn, is_in: bool) -> None:
        self._lock(chat)
        is_latest = self._run("bot_sight", chat=chat, user=user, turn=_array(turn))
        if is_latest and is_in != (user in self.directory.get(Chat, chat).participants):
            self.directory.move(Chat, chat, user, "in" if is_in else "out")
            # Until the next count. It also keeps an emptied chat open to late messages.
            self._doubt(chat)

    def participants(self, chat: str) -> tuple[datetime, dict[str, list[str]]]:
        now, names = self._run("bot_participants", chat=chat)[0]
        return now, names

    def settle(self, chat: str, gone: Sequence[str], confirmed: set[str] | None, began: datetime) -> None:
        """`confirmed` is everyone who is there, or None if that is not known."""
        self._lock(chat)
        for user in gone:
            self.directory.move(Chat, chat, user, "out")
        room = self.directory.get(Chat, chat)
        if not confirmed or confirmed != set(room.participants):
            self._doubt(chat)
        # A slow count must not overrule a later one.
        elif room.strangers and not self._run("bot_doubted_since", chat=chat, since=began)[0][0]:
            self.directory.put(Chat, chat, {"strangers": False})

    def claim(self, chat: str, ref: str, turn: Turn) -> Claim | None:
        for row in self._run("bot_claim", chat=chat, ref=ref, turn=_array(turn)):
            return Claim(ref, *row)
        if self._run("bot_is_handled", ref=ref, turn=_array(turn))[0][0]:
            return None
        raise Unavailable("This message is being dealt with just now. Deliver it again later.")

    def progress(self, claim: Claim, handled: Turn | None, is_kept: bool) -> None:
        self._run(
            "bot_progress",
            ref=claim.ref,
            is_answered=claim.is_answered,
            memory=claim.memory_id,
            parts=_array(() if handled else claim.parts_sent),
            handled=_array(handled or ()),
            is_kept=is_kept,
        )

    def memory_of(self, ref: str) -> str | None:
        return next((id for (id,) in self._run("bot_memory", ref=ref)), None)

    def offer_code(self, user: str, platform: str, digest: bytes) -> None:
        self._run("bot_offer_code", user=user, platform=platform, digest=digest)

    def spoil_code(self, digest: bytes) -> None:
        self._run("bot_use_code", digest=digest)

    def redeem_code(self, user: str, platform: str, digest: bytes) -> Linking:
        if self._run("bot_count_try", user=user)[0][0] > _TRIES:
            return "too_many"
        if not (offers := self._run("bot_use_code", digest=digest)):
            return "unknown"
        # So that neither's rights change between the comparison and the merge.
        self._run("lock_tenant", alone=True)
        maker, taker = self.directory.get(User, offers[0][0]), self.directory.get(User, user)
        if maker == taker:
            return "already"
        if offers[0][1] == platform:
            return "same_platform"
        if not covers(maker, taker):
            return "would_drop"
        self.directory.merge_users(taker.id, maker.id)
        return "linked"

    def _lock(self, chat: str) -> None:
        self._run("lock_tenant", alone=False)
        self._run("bot_lock_chat", chat=chat)

    def _doubt(self, chat: str) -> None:
        self._run("bot_doubt", chat=chat)
        self.directory.put(Chat, chat, {"strangers": True})

    def _run(self, query: str, **arguments: object) -> list[Row]:
        return run(self.directory.connection, query, tenant=self.directory.credential.tenant, **arguments)


def _array(numbers: Sequence[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"
