"""Decides how much of a group's history its members may hear, from the platform's events and counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from reticent.access.models import Chat
from reticent.bots import updates
from reticent.bots.census import Census, Cohort
from reticent.bots.events import EventTime
from reticent.bots.transaction import Transaction
from reticent.core.compliance_log import log_compliance_event
from reticent.core.fields import ChatHistory


@dataclass(frozen=True, repr=False)
class Headcount:
    """What the platform said about a group. See `Roster`."""

    total: int
    # The accounts in the group of each participant who was checked.
    accounts: dict[str, list[str]]
    listed: list[list[str]] | None
    shows_history: bool
    reports_joins: bool
    # Whether the platform confirmed each of those accounts.
    is_verified: bool


def census_of(tx: Transaction, chat: str) -> Census:
    return Census.model_validate(next((census for (census,) in tx.rows("bot_census", chat=chat)), {}))


def is_count_due(tx: Transaction, chat: str) -> bool:
    census = census_of(tx, chat)
    return census.is_due or census.gap != updates.last_gap(tx, chat)


def note_interruption(tx: Transaction, chat: str) -> None:
    census = census_of(tx, chat)
    census.is_due = census.is_unwatched = True
    _save(tx, chat, census)


def note_change(tx: Transaction, chat: str, *, joined: int | None = None, left: int | None = None) -> None:
    """Ask for a count. `joined` and `left` are the Unix times of events that will explain its result."""
    census = census_of(tx, chat)
    census.is_due = True
    # They only matter to cohorts, and would pile up in a group that can never be counted.
    if census.cohorts:
        census.joins += [] if joined is None else [joined]
        census.leaves += [] if left is None else [left]
    _save(tx, chat, census)


def note_bot(tx: Transaction, chat: str, bot: str, at: int, *, is_in: bool) -> None:
    """When another bot leaves, its join tells which cohort has lost a member."""
    census = census_of(tx, chat)
    if is_in:
        census.bots[bot] = at
    elif bot in census.bots:
        census.joins.append(census.bots.pop(bot))
    _save(tx, chat, census)


def rename_member(tx: Transaction, old: Sequence[str], new: Sequence[str]) -> None:
    """Follow a changed number of a member who has never written. The tenant must be locked exclusively."""
    for chat, stored in tx.rows("bot_censuses_with_marks"):
        if (census := Census.model_validate(stored)).rename(old, new):
            _save(tx, chat, census)


def apply_headcount(tx: Transaction, chat: str, count: Headcount | None, began: datetime) -> datetime | None:
    """Set what the group's strangers, and its participants without a known join, may read.

    Return the period in which the newest stranger was found or suspected, or None. The chat must be locked.
    """
    census = census_of(tx, chat)
    placed: dict[str, bool] = dict(tx.rows("bot_placements", chat=chat))
    since: datetime | None
    limit: datetime | None
    if count is None or _is_outdated(count, census, placed, began):
        # The cohorts are kept, so that the next count gives the history back.
        census.is_due = True
        since = limit = _start_period(tx, chat)
    else:
        gap, watched_since = _find_blind_spots(tx, chat, census, count)
        _recount(tx, chat, census, count, placed, _latest(gap, watched_since))
        census.counted, census.total = max(began, census.counted or began), count.total
        census.is_due = not placed.keys() <= count.accounts.keys()
        # Members who are still in a cohort need no stranger's limit if they are all participants.
        has_unknown = count.total > sum(map(bool, count.accounts.values()))
        since = limit = census.since if has_unknown else None
        if has_unknown or not count.is_verified:
            # `watched_since` can move at each count, which is no sign that the listeners have changed.
            since, limit = _latest(since, gap), _latest(since, gap, watched_since)
    _save(tx, chat, census)
    tx.rows("bot_set_stranger_presence", chat=chat, since=limit)
    return since


def hide_late_message(tx: Transaction, chat: str, memory: str, sent: EventTime) -> bool:
    """Move a message to before the joins that followed it on the platform. Return whether there were any."""
    tx.lock_tenant(exclusive=False)
    return bool(tx.rows("bot_hide_late_message", chat=chat, memory=memory, sent=list(sent))[0][0])


def set_history(tx: Transaction, chat: str, user: str, history: ChatHistory) -> None:
    """The log's entry for the change names only the bot's credential, so a second entry names who asked."""
    tx.directory.put(Chat, chat, {"history": history})
    _log(tx, "chat.history_command", chat, user, details={"history": history})


def _log(tx: Transaction, action: str, chat: str, user: str, **facts: object) -> None:
    facts |= {"subject": ("chat", chat), "object": ("user", user)}
    log_compliance_event(tx.directory.connection, tx.directory.credential, action, **facts)


def _is_outdated(count: Headcount, census: Census, placed: dict[str, bool], began: datetime) -> bool:
    """Return whether the group changed while it was being counted."""
    return (
        any(is_placed and user not in count.accounts for user, is_placed in placed.items())
        or not count.accounts.keys() <= placed.keys()
        or (census.counted is not None and census.counted > began and census.total not in (None, count.total))
    )


def _find_blind_spots(
    tx: Transaction, chat: str, census: Census, count: Headcount
) -> tuple[datetime | None, datetime | None]:
    """Return the ends of the last gap in the updates, and of the last time in which joins were not reported."""
    now, has_messages = tx.rows("bot_has_messages", chat=chat)[0]
    gap = updates.last_gap(tx, chat)
    if census.baseline is None or count.shows_history:
        # No one who has joined so far was kept from anything.
        census.baseline, census.watched_since = now, None
    # A bot is usually made an admin just after it is added, which must not hide an imported history.
    elif has_messages and (census.is_unwatched or not count.reports_joins):
        census.watched_since = _start_period(tx, chat)
    elif gap != census.gap:
        _start_period(tx, chat)
    census.gap, census.is_unwatched = gap, not count.reports_joins
    return gap if gap and gap > census.baseline else None, census.watched_since


def _recount(
    tx: Transaction,
    chat: str,
    census: Census,
    count: Headcount,
    placed: dict[str, bool],
    blind_until: datetime | None,
) -> None:
    now, has_messages = tx.rows("bot_has_messages", chat=chat)[0]
    unplaced = {user: names for user, names in count.accounts.items() if names and not placed[user]}
    known = [names for user, names in count.accounts.items() if names and placed[user]]
    if count.listed is None:
        size, listed = max(count.total - sum(map(len, known)), 0), None
    else:
        known_names = {name for names in known for name in names}
        listed = [names for names in count.listed if known_names.isdisjoint(names)]
        # A member whom the list leaves out cannot be recognised, and so is new at each count.
        listed += [[]] * (count.total - len(count.listed))
        size = len(listed)
    new = census.recount(size, listed, now)
    if count.shows_history:
        census.cohorts = [Cohort(since=None, counted=now, size=size)] if size else []
        present = [user for user, names in count.accounts.items() if names]
        for (user,) in tx.rows("bot_open_history", chat=chat, users=present):
            _log(tx, "participant.history", chat, user)
    # The first count finds those who were there before the bot, unless messages were stored before it.
    elif new and (census.counted or (has_messages and not census.is_upgraded)):
        new.since = _start_period(tx, chat)
    for user, names in unplaced.items():
        # After a blind spot they stay in their cohort, in case the missing updates arrive.
        if cohort := (None if blind_until else census.take(names)):
            tx.rows("bot_set_placed", chat=chat, users=[user], is_placed=True)
        if cohort := cohort or next(reversed(census.cohorts), None):
            tx.rows("bot_extend_presence", chat=chat, user=user, since=_latest(cohort.since, blind_until))


def _latest(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)


def _start_period(tx: Transaction, chat: str) -> datetime:
    period: datetime = tx.rows("bot_start_period", chat=chat)[0][0]
    return period


def _save(tx: Transaction, chat: str, census: Census) -> None:
    tx.rows("bot_save_census", chat=chat, census=census.model_dump_json())
