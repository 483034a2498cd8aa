"""Notices missed updates from gaps in their numbers. A gap may hold a join that no count can reveal."""

from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from reticent.bots.transaction import Transaction

# Telegram keeps an update for a day, and starts from a random number after a week without any.
_MAX_DELAY = timedelta(days=2)
_MAX_BACKLOG = 100_000


class Gap(NamedTuple):
    start: int
    # Exclusive.
    end: int
    noticed: datetime


class UpdateLog(BaseModel):
    """Webhooks deliver out of order, so a gap stays open for as long as its updates can still arrive."""

    expected: int | None = None
    advanced: datetime | None = None
    gaps: list[Gap] = []
    # When the last gap that can no longer be filled was noticed.
    lost: datetime | None = None

    @property
    def last_gap(self) -> datetime | None:
        return max(filter(None, (self.lost, *(gap.noticed for gap in self.gaps))), default=None)

    def arrive(self, number: int, now: datetime) -> None:
        if self.expected is not None and self.advanced is not None:
            if number > self.expected:
                self.gaps.append(Gap(self.expected, number, now))
            elif number < self.expected:
                if now - self.advanced < _MAX_DELAY and self.expected - number < _MAX_BACKLOG:
                    return
                # It is no repeat: the numbering has started again.
                self.gaps, self.lost = [], now
        self.expected, self.advanced = number, now
        while self.gaps and now - self.gaps[0].noticed > _MAX_DELAY:
            self.lost = self.gaps.pop(0).noticed

    def finish(self, number: int) -> None:
        if number == self.expected:
            self.expected = number + 1
        halves = (
            half
            for gap in self.gaps
            for half in (
                gap._replace(end=min(gap.end, number)),
                gap._replace(start=max(gap.start, number + 1)),
            )
        )
        self.gaps = [gap for gap in halves if gap.start < gap.end]


def record(tx: Transaction, platform: str, number: int, *, is_finished: bool) -> None:
    """An update that has arrived still counts as missed until it is finished."""
    now, stored = tx.rows("bot_lock_updates", platform=platform)[0]
    log = UpdateLog.model_validate(stored)
    log.arrive(number, now)
    if is_finished:
        log.finish(number)
    tx.rows("bot_save_updates", platform=platform, log=log.model_dump_json())


def last_gap(tx: Transaction, chat: str) -> datetime | None:
    """Return when the latest unfilled gap was noticed on the chat's platform."""
    return next(
        (UpdateLog.model_validate(log).last_gap for (log,) in tx.rows("bot_updates", chat=chat)), None
    )
