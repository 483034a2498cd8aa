"""Looks up past erasures, so that a late or repeated delivery does not store again what was erased."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from reticent.bots.transaction import Transaction

SubjectKind = Literal["user", "chat"]


class ErasureHistory(NamedTuple):
    """When a user or a chat was last erased. The methods take Unix times."""

    exists: bool
    # The last erasure that has been executed, and is not purged yet.
    hidden_at: datetime | None
    # The last purge, for as long as its tombstone lasts: 30 days.
    purged_at: datetime | None
    # The tenant's last purge whose tombstone has expired. Its subject is unknown, so it may have been this one.
    anonymous_purge_at: datetime | None

    @property
    def is_gone(self) -> bool:
        return self.purged_at is not None and not self.exists

    @property
    def latest(self) -> float:
        return max((at.timestamp() for at in (self.hidden_at, self.purged_at) if at), default=0)

    def purged_since(self, time: int) -> bool:
        return any(at and at.timestamp() >= time for at in (self.purged_at, self.anonymous_purge_at))

    def erased_since(self, time: int) -> bool:
        return self.purged_since(time) or bool(self.hidden_at and self.hidden_at.timestamp() >= time)


def history_of(tx: Transaction, kind: SubjectKind, names: Sequence[str]) -> ErasureHistory:
    # The lock waits for any step of an erasure that is under way.
    tx.lock_tenant(exclusive=False)
    return ErasureHistory(*tx.rows("bot_erasure_history", kind=kind, names=list(names))[0])
