"""Times as people type them."""

import re
from datetime import datetime

from reticent.errors import InvalidInput

_ISO = re.compile(r"\d{4}-?\d\d-?\d\d")
_TIME_OF_DAY = re.compile(r"\d:\d|\d ?[ap]m|hour|min|sec|now|noon|\d ?[hms]\b")


def read(words: str, is_ahead: bool = False) -> str | datetime:
    """ISO 8601 is left to the library. Words such as "monday" are in local time, and by default in the past."""
    if _ISO.match(words):
        return words
    import dateparser

    lowered = words.strip().lower()
    if weekday := re.fullmatch(r"(last|next) (\w+day\b.*)", lowered):
        is_ahead, lowered = weekday[1] == "next", weekday[2]
    # Digits alone, such as 03/04, could be read in two ways.
    found = re.search("[a-z]", lowered) and dateparser.parse(
        lowered,
        languages=["en"],
        settings={
            "PREFER_DATES_FROM": "future" if is_ahead else "past",
            "PREFER_DAY_OF_MONTH": "first",
            "RETURN_AS_TIMEZONE_AWARE": True,
        },
    )
    if not isinstance(found, datetime):
        raise InvalidInput(
            f"{words!r} is not a time. Write it in ISO 8601, such as 2026-05-03, or in words, such as monday or "
            + ("'in 3 days'." if is_ahead else "'3 days ago'.")
        )
    # Going back to midnight would make "in 1 day" end within minutes.
    return (
        found
        if is_ahead or _TIME_OF_DAY.search(lowered)
        else found.replace(hour=0, minute=0, second=0, microsecond=0)
    )
