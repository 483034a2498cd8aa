"""The days that a query asks about: "on 9 June 2022", "in May", "two weeks ago"."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {"a": 1, "an": 1, "couple": 2, "couple of": 2, "few": 3} | {w: n for n, w in enumerate(_NUMBERS, 1)}
_UNITS = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_STEPS = {"last": -1, "past": -1, "next": 1, "yesterday": -1, "tomorrow": 1}
_PARTS = {
    **dict.fromkeys(("early", "beginning of", "start of"), (1, 10)),
    **dict.fromkeys(("mid", "middle of"), (10, 20)),
    **dict.fromkeys(("late", "end of"), (21, 31)),
    "first week of": (1, 7),
    "second week of": (8, 14),
    "third week of": (15, 21),
    "last week of": (22, 31),
}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})\b"
_IN_YEAR = rf"(?:(?:, ?| of | ){_YEAR})"
_COUNT = rf"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?"
_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})"


class Days(NamedTuple):
    first: date
    last: date
    # No year was given, so the same days of other years may be meant.
    yearly: bool = False


_Groups = dict[str, str]


def read_days(lowered: str, today: date) -> tuple[Days | None, str]:
    """Return the days, and the words that named them."""
    if not _ANY.search(lowered):
        return None, ""
    for pattern, read in _READERS:
        if match := pattern.search(lowered):
            try:
                return read({name: text for name, text in match.groupdict().items() if text}, today), match[0]
            except (ValueError, OverflowError):
                continue  # 31 February, or a day beyond the calendar's ends
    return None, ""


def _date(groups: _Groups, today: date) -> Days:
    month = int(groups["month"]) if groups["month"].isdigit() else _MONTHS.index(groups["month"][:3]) + 1
    first, last = (
        (int(groups["day"]),) * 2 if "day" in groups else _PARTS.get(groups.get("part", ""), (1, 31))
    )
    year = int(groups.get("year", today.year - ((month, first) > (today.month, today.day))))
    last = min(last, calendar.monthrange(year, month)[1])
    return Days(date(year, month, first), date(year, month, last), "year" not in groups)


def _season(groups: _Groups, today: date) -> Days:
    month = _SEASONS[groups["season"]]
    first = date(int(groups.get("year", today.year - (month > today.month))), month, 1)
    return Days(first, first + timedelta(91), "year" not in groups)


def _year(groups: _Groups, today: date) -> Days:
    return Days(date(int(groups["year"]), 1, 1), date(int(groups["year"]), 12, 31))


def _length(groups: _Groups) -> int:
    return (_COUNTS.get(groups["count"]) or int(groups["count"])) * _UNITS[groups["unit"]]


def _ago(groups: _Groups, today: date) -> Days:
    middle, slack = today - timedelta(_length(groups)), timedelta(_UNITS[groups["unit"]] // 2)
    return Days(middle - slack, middle + slack)


def _recent(groups: _Groups, today: date) -> Days:
    return Days(today - timedelta(_length({"count": "a", **groups})), today)


def _near_day(groups: _Groups, today: date) -> Days:
    day = today + timedelta(-2 if "before" in groups else _STEPS.get(groups["step"].split()[0], 0))
    return Days(day, day)


def _weekday(groups: _Groups, today: date) -> Days:
    span = timedelta(groups["name"] == "weekend")
    first = today + timedelta((5 if span else _WEEKDAYS.index(groups["name"][:3])) - today.weekday())
    if groups["step"] == "next":
        first += timedelta(7 * (first <= today))
    elif groups["step"] != "this":
        first -= timedelta(7 * (first + span >= today))
    return Days(first, first + span)


def _calendar_unit(groups: _Groups, today: date) -> Days:
    step = _STEPS.get(groups["step"], 0)
    if groups["unit"] == "week":
        monday = today + timedelta(7 * step - today.weekday())
        return Days(monday, monday + timedelta(6))
    if groups["unit"] == "year":
        return _year({"year": str(today.year + step)}, today)
    year, month = divmod(12 * today.year + today.month - 1 + step, 12)
    return _date({"year": str(year), "month": str(month + 1)}, today)


# The most specific patterns come first. No pattern repeats without bound, so each search is linear.
_PATTERNS: list[tuple[str, Callable[[_Groups, date], Days]]] = [
    (r"(?P<year>[0-9]{4})-(?P<month>[0-9]{2})-(?P<day>[0-9]{2})", _date),
    (rf"{_DAY} (?:of )?{_MONTH}{_IN_YEAR}?", _date),
    (rf"{_MONTH}\.? (?:the )?{_DAY}{_IN_YEAR}?", _date),
    (rf"(?P<part>{'|'.join(_PARTS)})[ -]{_MONTH}{_IN_YEAR}?", _date),
    (rf"{_MONTH}{_IN_YEAR}", _date),
    # Alone, "May" and "April" are as often a verb and a name.
    (rf"(?:in|during|last|this|since|month of) {_MONTH}(?!['\u2019]s)", _date),
    (rf"{_SEASON}{_IN_YEAR}", _season),
    (rf"{_COUNT} ago\b", _ago),
    (rf"(?:last|past) {_COUNT}\b", _recent),
    (r"(?:the last|past) (?P<unit>week|month|year)\b(?! of)", _recent),
    (
        r"(?P<before>day before )?(?P<step>yesterday|today|tonight|tomorrow|last night|this morning)\b",
        _near_day,
    ),
    (
        r"(?P<step>last|past|this|next|on) (?P<name>(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend)\b",
        _weekday,
    ),
    (r"(?P<step>last|this|next) (?P<unit>week|month|year)\b", _calendar_unit),
    (rf"(?:last|this|during|over|in)(?: the)? {_SEASON}\b", _season),
    (rf"(?:in|during|of) {_YEAR}", _year),
]
_READERS = [(re.compile(rf"\b{pattern}"), read) for pattern, read in _PATTERNS]
# Most queries name no time, and this rules them out in one pass.
_ANY = re.compile("|".join(["[0-9]", "night", "morning", "tomorrow", *_UNITS, *_MONTHS, *_SEASONS]))
