"""Reads dates written as three numbers, whose order of day, month and year is inferred from the whole file.

dateparser is not used for these, because it silently swaps day and month where a date does not fit the order that it
was given, and takes Buddhist years literally. tests/imports/test_dateparser_gaps.py shows both.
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


def _date_in_order(parts: tuple[str, ...], order: DateOrder) -> date | None:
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


def read_date(value: str, order: DateOrder, location: str) -> date:
    """Read the date that `value` starts with. One that starts with a year of four digits needs no order."""
    found = NUMERIC_DATE.match(value)
    day = _date_in_order(found.groups(), order) if found else None
    if day is None:
        raise InvalidInput(
            f'"{value}" at {location} is not a date in the order {order}. '
            "Correct it, or give another date order."
        )
    return day


def to_utc(wall_clock: datetime, zone: tzinfo, after: datetime | None = None) -> datetime:
    """Return a wall-clock time in UTC. In the hour that repeats, the previous time `after` decides which is meant."""
    first = wall_clock.replace(tzinfo=zone, fold=0).astimezone(UTC)
    if after is None or first >= after - _CLOCK_DRIFT:
        return first
    return max(first, wall_clock.replace(tzinfo=zone, fold=1).astimezone(UTC))


@dataclass
class _Evidence:
    """The range and sequence of the file's dates, when they are read in one order."""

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
    """Infers the order in constant memory. `chronological` says that time runs forward, as in a chat."""

    def __init__(self, *, chronological: bool = False) -> None:
        self._chronological = chronological
        self._possible = {order: _Evidence() for order in _ORDERS}
        self._disagreements: dict[tuple[DateOrder, DateOrder], str] = {}
        self._ruled_out_by = ""
        self._previous: tuple[str, ...] = ()

    def observe(self, value: str, location: str) -> None:
        """A value that does not start with three numbers is ignored."""
        found = NUMERIC_DATE.match(value)
        if not found or found.groups() == self._previous:
            return
        self._previous = parts = found.groups()
        quoted = f'"{found[0].strip()}" at {location}'
        readings = {order: day for order in self._possible if (day := _date_in_order(parts, order))}
        if not readings:
            if not any(_date_in_order(parts, order) for order in _ORDERS):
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
                    self._disagreements.setdefault((order, other), quoted)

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
            if quoted := self._disagreements.get((first, other)):
                raise InvalidInput(
                    f"The order of day, month and year is ambiguous in dates such as {quoted}. "
                    f"Give the date order as {' or '.join(fitting)}."
                )
        return first

    def _short_year_may_lead(self) -> bool:
        """15/08/23 could be in 2015, but that is rare. It is considered only if the other orders jump by years."""
        leading = self._possible["ymd"]
        return all(
            leading.span * 4 < other.span
            or (self._chronological and leading.steps_back + 2 < other.steps_back)
            for order, other in self._possible.items()
            if order != "ymd"
        )
