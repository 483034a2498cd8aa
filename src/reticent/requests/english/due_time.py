"""Reads the time that a request names, such as "after Friday". An event, such as "after the call", has none."""

from datetime import date, datetime, time, timedelta

from reticent.profiles.english.words import pattern

_WEEKDAYS = ["mon", "tues", "wednes", "thurs", "fri", "satur", "sun"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NUMBERS = {
    "a": 1,
    "an": 1,
    "half an": 0.5,
    "a couple of": 2,
    "one": 1,
    "two": 2,
    "three": 3,
    "five": 5,
    "ten": 10,
}
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 7 * 1440, "month": 30 * 1440}
# The start and the end of each part of a day, in hours.
_HOURS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (24, 24), "": (0, 24)}

_SPAN = pattern(rf"(?:in|after) (?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}) (?P<unit>{'|'.join(_MINUTES)})s?")
_CLOCK = pattern(
    r"(?:^| )(?:at|after|by) (?:(?P<word>noon|midnight)|(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap]m)?)\b"
)
_DAY = pattern(
    r"(?:(?P<after>after|(?:at|by) the end of) |on |by )?"
    r"(?:(?P<today>today|tonight|the day)|(?P<tomorrow>tomorrow)|next (?P<unit>week|month)"
    rf"|(?P<next>next )?(?P<weekday>{'|'.join(_WEEKDAYS)})day"
    rf"|(?P<before>\d\d?)?(?:st|nd|rd|th)? ?(?:of )?(?P<month>{'|'.join(_MONTHS)})[a-z]*"
    r"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?)?)"
    r"(?: (?P<part>morning|afternoon|evening|night))?(?: is over)?"
)


def due_time(when: str, said_at: datetime) -> datetime | None:
    """`said_at` is in the speaker's zone. A day means its start, and "after" a day its end."""
    when = when.lower()
    if span := _SPAN.fullmatch(when):
        minutes = (_NUMBERS.get(span["count"]) or int(span["count"])) * _MINUTES[span["unit"]]
        # A change of the clocks must not lengthen it.
        return datetime.fromtimestamp(said_at.timestamp() + 60 * minutes, said_at.tzinfo)
    hours = None
    if clock := _CLOCK.search(when):
        when = (when[: clock.start()] + when[clock.end() :]).strip()
        if (hours := _hours(**clock.groupdict())) is None:
            return None
        if not when:
            today = _at(said_at.date(), hours, said_at)
            return today if today > said_at else today + timedelta(days=1)
    named = _DAY.fullmatch(when)
    if named is None or (day := _date(named.groupdict(), said_at.date())) is None:
        return None
    if hours is None:
        hours = _HOURS[named["part"] or ""][bool(named["after"] or named["today"])]
    return _at(day, hours, said_at)


def _at(day: date, hours: float, said_at: datetime) -> datetime:
    return datetime.combine(day, time.min, said_at.tzinfo) + timedelta(hours=hours)


def _hours(word: str | None, hour: str | None, minute: str | None, half: str | None) -> float | None:
    if word:
        return 12 if word == "noon" else 24
    whole = int(hour or 0)
    if whole > (12 if half else 23) or not (half or minute):
        return None
    return (whole % 12 + 12 * (half == "pm") if half else whole) + int(minute or 0) / 60


def _date(named: dict[str, str], today: date) -> date | None:
    if named["month"]:
        month, day = _MONTHS.index(named["month"]) + 1, int(named["day"] or named["before"] or 0)
        try:
            return date(today.year + ((month, day) < (today.month, today.day)), month, day)
        except ValueError:
            return None
    if named["weekday"]:
        days = (_WEEKDAYS.index(named["weekday"]) - today.weekday()) % 7
        # On a Friday, "after Friday" is tonight and "on Friday" is in a week.
        return today + timedelta(days or (0 if named["after"] and not named["next"] else 7))
    if named["unit"] == "week":
        return today + timedelta(7 - today.weekday() + 6 * bool(named["after"]))
    if named["unit"] == "month":
        first = _next_month(today)
        return _next_month(first) - timedelta(1) if named["after"] else first
    return today + timedelta(bool(named["tomorrow"]))


def _next_month(day: date) -> date:
    return (day.replace(day=1) + timedelta(32)).replace(day=1)
