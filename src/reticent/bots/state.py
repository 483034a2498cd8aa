"""The bot's access to the store while it handles one event."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Concatenate, ParamSpec, TypeVar

from reticent.access.directory import Directory
from reticent.bots import deliveries, erasures
from reticent.bots.deliveries import Claim
from reticent.bots.erasures import ErasureHistory, SubjectKind
from reticent.bots.events import ChatMessage
from reticent.bots.transaction import Transaction, transact
from reticent.core.caller import caller_of
from reticent.db.database import Connection
from reticent.errors import ReticentError, Unavailable
from reticent.memories.preconditions import GuardedDatabase
from reticent.store import Reticent, with_caller

P = ParamSpec("P")
R = TypeVar("R")


class EventState:
    """Once a user or a chat that was looked up with `erasure_history` is erased, this event's writes are refused."""

    def __init__(self, store: Reticent) -> None:
        caller_of(store).credential.require_database_owner()
        self._seen: list[tuple[SubjectKind, Sequence[str], ErasureHistory]] = []
        database = GuardedDatabase(caller_of(store).database, self._check_no_new_erasure)
        self.store = with_caller(store, database=database)
        self._caller = caller_of(self.store)

    def run(self, step: Callable[Concatenate[Transaction, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return transact(self._caller, step, *args, **kwargs)

    def erasure_history(self, kind: SubjectKind, *names: str) -> ErasureHistory:
        history = self.run(erasures.history_of, kind, names)
        self._seen.append((kind, names, history))
        return history

    @contextmanager
    def claim(self, chat: str, message: ChatMessage) -> Iterator[Claim | None]:
        """Yield None if this version or a later one has been handled. It counts as handled if the block succeeds."""
        version = message.edited or (0, 0)
        # An ephemeral command replies to a group's message, whose ref must not outlive that group in a private chat.
        reply_to = message.reply_to if message.is_group or not message.body.startswith("/") else None
        if (claim := self.run(deliveries.claim, chat, message.ref, version, reply_to)) is None:
            yield None
            return
        try:
            yield claim
        except BaseException:
            # If the release fails too, the lease expires by itself.
            with suppress(ReticentError):
                self.run(deliveries.save_progress, claim)
            raise
        self.run(deliveries.save_progress, claim, handled=version)

    def _check_no_new_erasure(self, connection: Connection) -> None:
        tx = Transaction(Directory(connection, self._caller.credential))
        if any(erasures.history_of(tx, kind, names).latest > seen.latest for kind, names, seen in self._seen):
            raise Unavailable("An erasure was executed while this event was handled. Deliver it again.")
