"""A durable queue of acknowledged events. It holds no text, so it needs no redaction and nothing to be forgotten."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple
from uuid import UUID

from reticent.bots.events import EventTime
from reticent.bots.transaction import Transaction


@dataclass(frozen=True, repr=False)
class Entry:
    id: str
    # The chat's address and the sender's name. Erasing either deletes the entry.
    address: str
    sender: str | None
    time: EventTime
    # The ref of the message that the event is about.
    ref: str | None
    is_deletion: bool
    # The event without its text, which the platform can supply again.
    outline: Mapping[str, object]


class Waiting(NamedTuple):
    id: str
    outline: dict[str, object]
    is_deletion: bool
    is_due: bool
    # Since its first failure, or 0.
    failing_seconds: float


def add(tx: Transaction, entry: Entry) -> None:
    tx.rows("bot_inbox_add", **asdict(entry) | {"time": list(entry.time)})


def lease_chat(tx: Transaction, lease: UUID, seconds: float, own: Sequence[UUID]) -> list[Waiting]:
    """Lease all the entries of one chat that no one is working on, oldest first. `own` are the caller's leases."""
    tx.rows("bot_inbox_lock")
    renew(tx, own, seconds)
    return [Waiting(*row) for row in tx.rows("bot_inbox_lease", lease=lease, seconds=seconds)]


def renew(tx: Transaction, leases: Sequence[UUID], seconds: float) -> None:
    if leases:
        tx.rows("bot_inbox_renew", leases=list(leases), seconds=seconds)


def begin(tx: Transaction, lease: UUID, id: str) -> bool:
    """Return whether the entry is still leased, and if so free its message from the claim of a process that died."""
    return bool(tx.rows("bot_inbox_begin", lease=lease, id=id))


def finish(tx: Transaction, id: str) -> None:
    tx.rows("bot_inbox_finish", id=id)


def release(tx: Transaction, lease: UUID, failed: Sequence[str], delay: float) -> None:
    """Give back the unfinished entries. Those that are due wait for `delay` seconds."""
    tx.rows("bot_inbox_release", lease=lease, failed=list(failed), delay=delay)
