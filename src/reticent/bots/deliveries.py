"""Tracks which messages have been handled, because platforms deliver at least once and in any order."""

from dataclasses import dataclass

from reticent.bots.events import EventTime
from reticent.bots.transaction import Transaction
from reticent.errors import Unavailable


@dataclass
class Claim:
    """A five-minute lease on handling one message, with the progress so far."""

    ref: str
    is_answered: bool
    memory_id: str | None
    # Checksums of the parts of the answer that have been sent.
    parts_sent: list[int]


def claim(tx: Transaction, chat: str, ref: str, version: EventTime, reply_to: str | None) -> Claim | None:
    """Return None if this version of the message, or a later one, has been handled."""
    for row in tx.rows("bot_claim", chat=chat, ref=ref, time=list(version), reply_to=reply_to):
        return Claim(ref, *row)
    if tx.rows("bot_is_handled", ref=ref, time=list(version))[0][0]:
        return None
    raise Unavailable("Another request is handling this message. Deliver it again later.")


def save_progress(
    tx: Transaction, claim: Claim, *, handled: EventTime | None = None, renew: bool = False
) -> None:
    """Release the lease, unless `renew` is set. `handled` is the version that is now finished, if any."""
    tx.rows(
        "bot_save_progress",
        ref=claim.ref,
        is_answered=claim.is_answered,
        memory=claim.memory_id,
        parts=[] if handled else claim.parts_sent,
        handled=list(handled or ()),
        renew=renew,
    )


def memory_of(tx: Transaction, ref: str) -> str | None:
    return next((id for (id,) in tx.rows("bot_memory", ref=ref)), None)


def unlinked_memory(tx: Transaction, chat: str, user: str | None, ref: str) -> str | None:
    """Return the memory that a message left if its process died before saving the claim's progress."""
    return next((id for (id,) in tx.rows("bot_unlinked_memory", chat=chat, user=user, ref=ref)), None)


def overtaking_requests(tx: Transaction, memory_id: str) -> list[str]:
    """Return the sender's requests that follow this message or reply to it, but were delivered before it."""
    return [text for (text,) in tx.rows("bot_overtaking_requests", memory=memory_id)]


def memory_exists(tx: Transaction, ref: str) -> bool | None:
    """Return None if the message is unknown, or never had a memory."""
    return next((exists for (exists,) in tx.rows("bot_memory_exists", ref=ref)), None)


def record_answer(tx: Transaction, chat: str, ref: str, memory_id: str) -> None:
    tx.rows("bot_record_answer", chat=chat, ref=ref, memory=memory_id)


def memories_at(tx: Transaction, ref: str) -> list[tuple[str, str | None, str]]:
    """Return the id, the user and the chat of the memory that holds this message or answer, if there is one."""
    return [(id, user, chat) for id, user, chat in tx.rows("bot_memory_owner", ref=ref)]


def slack_channels(tx: Transaction) -> list[tuple[str, str, str]]:
    """Return the chat, the start of its messages' refs and Slack's id for each channel, the most active first."""
    return [(chat, prefix, channel) for chat, prefix, channel in tx.rows("bot_slack_channels")]


def stored_versions(tx: Transaction, chat: str, prefix: str) -> dict[str, EventTime]:
    """Return the handled version of each message that has a memory, by the rest of its ref."""
    return {id: tuple(handled) for id, handled in tx.rows("bot_stored_versions", chat=chat, prefix=prefix)}
