"""Dates written as three numbers, whose order only the whole file can tell.

Show every value to a `DateOrderFinder`, ask for its `order`, then read each value with `read_date`.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from reticent.errors import InvalidInput
from reticent.imports.models import DateOrder

# Use `match` on a value: whatever follows the date, such as a time, starts at the match's `end()`.
NUMERIC_DATE = re.compile(r"\s*(\d{4}|\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d?)(?!\d)")

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_BUDDHIST_YEARS = range(2500, 2700)
# Two phones' clocks may disagree by this much without the hour having repeated.
_CLOCK_DRIFT = timedelta(minutes=2)


def _reading(parts: tuple[str, ...], order: DateOrder) -> date | None:
    written = dict(zip("ymd" if len(parts[0]) == 4 else order, parts, strict=True))
    year = int(written["y"])
    if len(written["y"]) == 1 or len(written["d"]) == 4:
        return None
    if len(written["y"]) == 2:
        year += 2000 if year < 69 else 1900
    elif year in _BUDDHIST_YEARS:
        year -= 543
    try:
        return date(year, int(written["m"]), int(written["d"]))
    except ValueError:
        return None


def read_date(value: str, order: DateOrder, place: str) -> date:
    """Read the date that `value` starts with. One that starts with a year of four digits needs no order."""
    found = NUMERIC_DATE.match(value)
    day = _reading(found.groups(), order) if found else None
    if day is None:
        raise InvalidInput(
            f'"{value}" at {place} is not a date in the order {order}. '
            "Correct it, or give another --date-order (date_order)."
        )
    return day


def in_zone(wall: datetime, zone: tzinfo, after: datetime | None = None) -> datetime:
    """Return a wall-clock time in UTC. In the hour that repeats, `after`, the time before it, tells which."""
    first = wall.replace(tzinfo=zone, fold=0).astimezone(UTC)
    if after is None or first >= after - _CLOCK_DRIFT:
        return first
    return max(first, wall.replace(tzinfo=zone, fold=1).astimezone(UTC))


@dataclass
class _Evidence:
    """What the file looks like in one order."""

    earliest: date = date.max
    latest: date = date.min
    previous: date = date.min
    steps_back: int = 0

    def add(self, day: date) -> None:
        self.steps_back += day < self.previous
        self.earliest, self.latest, self.previous = min(self.earliest, day), max(self.latest, day), day

    @property
    def span(self) -> timedelta:
        return self.latest - self.earliest


class DateOrderFinder:
    """Works the order out in constant memory. `chronological` says that time runs forward, as in a chat."""

    def __init__(self, *, chronological: bool = False) -> None:
        self._chronological = chronological
        self._possible = {order: _Evidence() for order in _ORDERS}
        self._disputed: dict[tuple[DateOrder, DateOrder], str] = {}
        self._ruled_out_by = ""
        self._previous: tuple[str, ...] = ()

    def see(self, value: str, place: str) -> None:
        """Take note of a value. One that does not start with three numbers says nothing, and is passed over."""
        found = NUMERIC_DATE.match(value)
        if not found or found.groups() == self._previous:
            return
        self._previous = parts = found.groups()
        quoted = f'"{found[0].strip()}" at {place}'
        readings = {order: day for order in self._possible if (day := _reading(parts, order))}
        if not readings:
            if not any(_reading(parts, order) for order in _ORDERS):
                raise InvalidInput(f"{quoted} is not a date in any order. Correct it.")
            raise InvalidInput(
                f"The dates are in more than one order: {self._ruled_out_by} and {quoted}. Write them all one way."
            )
        if len(readings) < len(self._possible):
            self._possible = {order: self._possible[order] for order in readings}
            self._ruled_out_by = quoted
        for order, day in readings.items():
            self._possible[order].add(day)
            for other in readings:
                if readings[other] != day:
                    self._disputed.setdefault((order, other), quoted)

    def order(self) -> DateOrder:
        """Return the order, or raise where several fit and it matters which."""
        fitting = dict(self._possible)
        if "ymd" in fitting and len(fitting) > 1 and not self._short_year_may_lead():
            del fitting["ymd"]
        if self._chronological:
            fewest = min(evidence.steps_back for evidence in fitting.values())
            fitting = {order: each for order, each in fitting.items() if each.steps_back == fewest}
        first, *others = fitting
        for other in others:
            if quoted := self._disputed.get((first, other)):
                raise InvalidInput(
                    f"The order of day, month and year cannot be told from the dates, such as {quoted}. "
                    f"Give --date-order (date_order) as {' or '.join(fitting)}."
                )
        return first

    def _short_year_may_lead(self) -> bool:
        """Nearly any 15/08/23 could be in 2015, but few write so: it takes days that would leap by years."""
        leading = self._possible["ymd"]
        return all(
            leading.span * 4 < other.span
            or (self._chronological and leading.steps_back + 2 < other.steps_back)
            for order, other in self._possible.items()
            if order != "ymd"
        )
