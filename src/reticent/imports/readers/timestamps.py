"""The time in a cell, however it is written."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from reticent.errors import InvalidInput
from reticent.imports.models import DateOrder
from reticent.imports.readers.date_order import NUMERIC_DATE, read_date
from reticent.imports.readers.entries import text_of

_NUMBER = re.compile(r"\d{5,19}([.,]\d+)?")
_DAY_FRACTION = re.compile(r"0([.,]\d+)?")
_CLOCK = re.compile(
    r"[\s,T-]*(?:at )?(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d)([.,]\d+)?)?)?\s*(?:([ap])\.?\s?m\.?)?"
    r"\s*(?:(UTC|GMT|Z)?\s*([+-]\d\d(?::?\d\d)?)?)",
    re.IGNORECASE,
)
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_moment(
    value: Any, place: str, zone: str, order: DateOrder, *, clock: Any = None, fix: str = ""
) -> datetime:
    """Return it in UTC. `clock` is the time of day, where that has a column of its own."""
    written = text_of(value).strip()
    with suppress(ValueError, OverflowError):
        moment = _moment(written, place, order)
        if clock is not None:
            written += f" {text_of(clock)}"
            moment = _on_day(moment.date(), text_of(clock).strip(), place, order)
        return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)
    raise InvalidInput(f"{written[:60]!r} at {place} is not a date. Write it like 2026-05-03 14:00{fix}.")


def _moment(text: str, place: str, order: DateOrder) -> datetime:
    if _NUMBER.fullmatch(text):
        return _numbered(text)
    with suppress(ValueError):
        # Any one character may part an ISO date from its time, so "2026-05-03 10.30" would have 0.3 seconds.
        if not re.search(r"[ T]\d\d\.", text):
            return datetime.fromisoformat(text)
    if not (found := NUMERIC_DATE.match(text)):
        return _in_words(text)
    day, rest = read_date(text, order, place), text[found.end() :].lstrip(". ")
    return (
        datetime.combine(day, _clock(rest) if rest else time())
        if _is_clock(rest)
        else _in_words(f"{day} {rest}")
    )


def _on_day(day: date, clock: str, place: str, order: DateOrder) -> datetime:
    if _DAY_FRACTION.fullmatch(clock):
        return datetime.combine(day, time()) + _days(clock)
    if _is_clock(clock):
        return datetime.combine(day, _clock(clock))
    if re.match(r"\d\d?:", clock):
        return _in_words(f"{day} {clock}")
    return _moment(clock, place, order)


def _is_clock(text: str) -> bool:
    return not text or bool((found := _CLOCK.fullmatch(text)) and (found[2] or found[5]))


def _clock(text: str) -> time:
    if not (found := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour, minute, second, fraction, half, utc, offset = found.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half and int(hour) <= 12 else int(hour)
    return time.fromisoformat(
        f"{hours:02}:{minute or '00'}:{second or '00'}{fraction}{offset or (utc and 'Z')}"
    )


def _numbered(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if number < 100_000:
        return _EXCEL_EPOCH + _days(text)
    if re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    # From 1973 on, the size of a Unix time tells seconds from milli-, micro- and nanoseconds.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _UNIX_EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(text)


def _days(text: str) -> timedelta:
    return timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))


def _in_words(text: str) -> datetime:
    if len(text) > 100 or not re.search(r"[^\W\d_]", text) or len(re.findall(r"\d+", text)) < 2:
        raise ValueError(text)
    import dateparser

    # Neither "yesterday" nor a missing year may be filled in from the day of the import.
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    moment = dateparser.parse(text, languages=["en"], settings=settings) or dateparser.parse(
        text, settings=settings
    )
    if moment is None:
        raise ValueError(text)
    return moment
