"""Times as people type them."""

import re
from datetime import datetime

from reticent.model.errors import InvalidInput

_ISO = re.compile(r"\d{4}-?\d\d-?\d\d")
_TIME_OF_DAY = re.compile(r"\d:\d|\d ?[ap]m|hour|min|sec|now|noon|\d ?[hms]\b")


def read(words: str) -> str | datetime:
    """ISO 8601 is left to the library. Words such as "monday" or "3 days ago" mean the past, in local time."""
    if _ISO.match(words):
        return words
    import dateparser

    lowered = re.sub(r"^last (?=\w+day\b)", "", words.strip().lower())
    # Digits alone, such as 03/04, could be read in two ways.
    found = re.search("[a-z]", lowered) and dateparser.parse(
        lowered,
        languages=["en"],
        settings={
            "PREFER_DATES_FROM": "past",
            "PREFER_DAY_OF_MONTH": "first",
            "RETURN_AS_TIMEZONE_AWARE": True,
        },
    )
    if not isinstance(found, datetime):
        raise InvalidInput(
            f"{words!r} is not a time. Write it in ISO 8601, or in words such as monday or '3 days ago'."
        )
    return found if _TIME_OF_DAY.search(lowered) else found.replace(hour=0, minute=0, second=0, microsecond=0)
