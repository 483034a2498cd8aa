"""What the chat bots need beyond the public library."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from typing import Literal, TypeVar

from reticent.access.directory import Directory
from reticent.access.keyring import digest_of
from reticent.answers.operations import answer_stored_question
from reticent.bots.accounts import Accounts, Sender
from reticent.bots.state import Claim, Erasures, Ledger, Linking, Turn
from reticent.core.caller import LocalTransport
from reticent.core.client import invoke
from reticent.db.database import Connection
from reticent.errors import Conflict, ReticentError, Unavailable
from reticent.memories import preconditions
from reticent.scope import Scope
from reticent.store import Reticent

__all__ = ["BotState", "Claim", "Linking", "Turn", "answer", "limited_to"]

T = TypeVar("T")
_Kind = Literal["user", "chat"]

# The answers that `erasures` has given while one event is handled.
_checked: ContextVar[list[tuple[_Kind, Sequence[str], Erasures]]] = ContextVar("checked erasures")


class BotState:
    """It is all in the database, so any server may take any delivery."""

    def __init__(self, store: Reticent) -> None:
        store._caller.credential.require_database()
        self._caller = store._caller

    def erasures(self, kind: _Kind, *names: str) -> Erasures:
        found = self._in(lambda ledger: ledger.erasures(kind, names))
        _checked.get([]).append((kind, names, found))
        return found

    @contextmanager
    def unless_erased_meanwhile(self) -> Iterator[None]:
        """Refuse this block's writes once a user or a chat that it has checked with `erasures` is erased."""

        def check(connection: Connection) -> None:
            ledger = Ledger(Directory(connection, self._caller.credential))
            if any(ledger.erasures(kind, names).latest > seen.latest for kind, names, seen in _checked.get()):
                raise Unavailable("An erasure was executed while this event was handled. Deliver it again.")

        token = _checked.set([])
        try:
            with preconditions.requiring(check):
                yield
        finally:
            _checked.reset(token)

    def is_replay(self, address: str, ref: str, text: str, sent: int) -> bool:
        """Say whether this message was stored once, and then forgotten or erased."""
        [draft] = self._caller.runtime.redacted(self._caller.credential.tenant, [{"text": text}])
        return self._in(lambda ledger: ledger.is_replay(address, ref, draft["text"], sent))

    def is_remembered(self, ref: str) -> bool | None:
        return self._in(lambda ledger: ledger.is_remembered(ref))

    def room(self, address: str, is_group: bool) -> str:
        """Return the chat at a platform's address. A new group starts with strangers."""
        return self._in(lambda ledger: ledger.room(address, is_group))

    def rename(self, old: str, new: str) -> None:
        with self._caller.doing("chats.merge", "admin"):
            self._in(lambda ledger: ledger.rename(old, new))

    def identify(self, names: Sequence[str], at: int) -> Sender:
        """Return the user whose account had these names at that time."""
        self._caller.runtime.names.meet(*names)
        with suppress(Conflict):
            return self._in(lambda ledger: Accounts(ledger.directory).identify(names, at))
        return self._in(lambda ledger: Accounts(ledger.directory, may_merge=False).identify(names, at))

    def renumber(self, old: Sequence[str], new: Sequence[str], at: int) -> None:
        self._caller.runtime.names.meet(*old, *new)
        with _postponing_conflicts():
            self._in(lambda ledger: Accounts(ledger.directory).renumber(old, new, at))

    def private_room(self, address: str, user: str) -> str:
        """Return the chat at a platform's address, with this user as its only participant."""
        with _postponing_conflicts():
            return self._in(lambda ledger: ledger.private_room(address, user))

    def empty(self, address: str) -> None:
        """Take everyone out of the chat at this address, if there is one."""
        self._in(lambda ledger: ledger.empty(address))

    def chats_of(self, user: str) -> tuple[datetime, list[str], dict[str, str | None]]:
        """Return the database's time, the user's names, and each of their chats' address on a platform."""
        return self._in(lambda ledger: ledger.chats_of(user))

    def sight(self, chat: str, user: str, turn: Turn, *, is_in: bool) -> None:
        """Put a user into a chat or take them out, unless there is later news of them."""
        self._in(lambda ledger: ledger.sight(chat, user, turn, is_in))

    def participants(self, chat: str) -> tuple[datetime, dict[str, list[str]]]:
        """Return the database's time, and all the names of each participant."""
        return self._in(lambda ledger: ledger.participants(chat))

    def settle(self, chat: str, gone: Sequence[str], confirmed: set[str] | None, began: datetime) -> None:
        self._in(lambda ledger: ledger.settle(chat, gone, confirmed, began))
        if results := self._caller.runtime.results:
            results.clear(self._caller.credential.tenant)

    @contextmanager
    def claimed(self, chat: str, ref: str, turn: Turn) -> Iterator[Claim | None]:
        """Yield None if this version or a later one was dealt with. It counts as such once the block ends well."""
        if (claim := self._in(lambda ledger: ledger.claim(chat, ref, turn))) is None:
            yield None
            return
        try:
            yield claim
        except BaseException:
            # If this fails too, the claim runs out.
            with suppress(ReticentError):
                self._in(lambda ledger: ledger.progress(claim, None, is_kept=False))
            raise
        self._in(lambda ledger: ledger.progress(claim, turn, is_kept=False))

    def keep(self, claim: Claim) -> None:
        """Note what has been done so far, and renew the claim."""
        self._in(lambda ledger: ledger.progress(claim, None, is_kept=True))

    def memory_of(self, ref: str) -> str | None:
        return self._in(lambda ledger: ledger.memory_of(ref))

    def offer_code(self, user: str, platform: str, code: str) -> None:
        self._in(lambda ledger: ledger.offer_code(user, platform, digest_of(code)))

    def spoil_code(self, code: str) -> None:
        self._in(lambda ledger: ledger.spoil_code(digest_of(code)))

    def redeem_code(self, user: str, platform: str, code: str) -> Linking:
        with self._caller.doing("users.link", "admin") as access:
            access.subject, access.subject_kind = user, "user"
            return self._in(lambda ledger: ledger.redeem_code(user, platform, digest_of(code)))

    def _in(self, work: Callable[[Ledger], T]) -> T:
        return self._caller.runtime.database.transact(
            preconditions.guarded(
                lambda connection: work(Ledger(Directory(connection, self._caller.credential)))
            )
        )


@contextmanager
def _postponing_conflicts() -> Iterator[None]:
    try:
        yield
    except Conflict:
        raise Unavailable(
            "A phone number changed hands while an erasure of its holder or their chat is open. Finish or reject it."
        ) from None


def limited_to(scope: Scope, chats: Sequence[str]) -> Scope:
    """Return the scope without the memory of its user's other chats, except these."""
    return Scope(LocalTransport(scope._caller, replace(scope._principal, confirmed_chats=tuple(chats))))


def answer(scope: Scope, prompt: str, question: str | None, ref: str, projects: Literal["*"] | None) -> str:
    """As `ask`, for a question that is stored already. Only the answer is added, with its sources."""
    return invoke(
        scope, answer_stored_question, prompt=prompt, question_id=question, ref=ref, projects=projects
    ).text
