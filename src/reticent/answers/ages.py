"""A memory's age, in words."""

from datetime import datetime

_UNITS = (("year", 365), ("month", 30), ("week", 7), ("day", 1))


def age_in_words(moment: datetime, now: datetime) -> str:
    days = (now - moment).days
    if days < 2:
        return "yesterday" if days == 1 else "today"
    unit, count = next((unit, days // length) for unit, length in _UNITS if days >= length)
    return f"{count} {unit}{'s' * (count > 1)} ago"
