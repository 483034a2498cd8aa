"""Reads the time in a table's cell, however it is written.

dateparser reads the words and the clock times. It does not get numeric dates (see `date_order`), and it knows no
Excel serial numbers.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from reticent.errors import InvalidInput
from reticent.imports.models import DateOrder
from reticent.imports.readers.date_order import NUMERIC_DATE, read_date
from reticent.imports.readers.entries import text_of

_NUMBER = re.compile(r"\d{5,19}([.,]\d+)?")
_DAY_FRACTION = re.compile(r"0([.,]\d+)?")
_CLOCK_START = re.compile(r"\d\d?(:\d|[.h]\d\d(?![./-]\d{4})|\s*[ap]\.?\s?m)", re.IGNORECASE)
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_A_DAY = 86_400


def read_timestamp(
    value: Any, location: str, zone: str, order: DateOrder, *, clock: Any = None, fix: str = ""
) -> datetime:
    """Return it in UTC. `clock` is the time of day, where that has a column of its own."""
    text = text_of(value).strip()
    with suppress(ValueError, OverflowError):
        parsed = _parse(text, location, order)
        if clock is not None:
            text += f" {text_of(clock)}"
            parsed = _combine(parsed.date(), text_of(clock).strip(), location, order)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)
    raise InvalidInput(f"{text[:60]!r} at {location} is not a date. Write it like 2026-05-03 14:00{fix}.")


def _parse(text: str, location: str, order: DateOrder) -> datetime:
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    with suppress(ValueError):
        # `fromisoformat` would read "2026-05-03 10.30" as 0.3 seconds past ten.
        if not re.search(r"[ T]\d\d\.", text):
            return datetime.fromisoformat(text)
    if not (found := NUMERIC_DATE.match(text)):
        return _from_words(text)
    day, rest = read_date(text, order, location), text[found.end() :].lstrip(".,T- ")
    if rest and not _CLOCK_START.match(rest):
        return _from_words(f"{day} {rest}")
    return datetime.combine(day, _parse_clock(rest) if rest else time())


def _combine(day: date, clock: str, location: str, order: DateOrder) -> datetime:
    if _DAY_FRACTION.fullmatch(clock):
        return datetime.combine(day, time()) + _days(clock)
    if _CLOCK_START.match(clock):
        return datetime.combine(day, _parse_clock(clock))
    return _parse(clock or day.isoformat(), location, order)


# dateparser takes 2 ms a value, and an import reads each row several times.
@lru_cache(maxsize=_SECONDS_A_DAY)
def _parse_clock(text: str) -> time:
    # dateparser does not read 14.30.00.
    text = re.sub(r"^(\d\d?)\.(\d\d)\.(\d\d)", r"\1:\2:\3", text)
    if text[2:3] == ":":
        with suppress(ValueError):
            return time.fromisoformat(text)
    return _from_words(f"2000-01-01 at {text}").timetz()


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if number < 100_000:
        return _EXCEL_EPOCH + _days(text)
    if re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    # From 1973 on, a Unix time's size shows whether it is in seconds, or milli-, micro- or nanoseconds.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _UNIX_EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(text)


def _days(text: str) -> timedelta:
    return timedelta(seconds=round(float(text.replace(",", ".")) * _SECONDS_A_DAY))


def _from_words(text: str) -> datetime:
    if len(text) > 100 or not re.search(r"[^\W\d_]", text) or len(re.findall(r"\d+", text)) < 2:
        raise ValueError(text)
    import dateparser

    # Neither "yesterday" nor a missing year may be filled in from the day of the import.
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    # English comes first, because trying every language can take seconds.
    for languages in (["en"], None):
        if parsed := dateparser.parse(text, languages=languages, settings=settings):
            return parsed
    raise ValueError(text)
