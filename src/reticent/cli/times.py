"""Times as people type them."""

import re
from datetime import datetime

from reticent.errors import InvalidInput

_ISO = re.compile(r"\d{4}-?\d\d-?\d\d")


def parse_time(text: str, *, prefer_future: bool = False) -> str | datetime:
    """Read words such as "monday" in local time. tests/cli/test_times.py shows why each special case is here."""
    # dateparser would read these in local time, whereas every other interface reads them as UTC.
    if _ISO.match(text):
        return text
    from dateparser.date import DateDataParser

    parsed = DateDataParser(
        languages=["en"],
        settings={
            "PREFER_DATES_FROM": "future" if prefer_future else "past",
            "PREFER_DAY_OF_MONTH": "first",
            "RETURN_AS_TIMEZONE_AWARE": True,
            "RETURN_TIME_AS_PERIOD": True,
        },
    ).get_date_data(text)
    # dateparser guesses at digits alone, such as 03/04, which can be read in two ways.
    if parsed.date_obj is None or not re.search("[a-zA-Z]", text):
        raise InvalidInput(
            f"{text!r} is not a time. Write it in ISO 8601, such as 2026-05-03, or in words, such as monday or "
            + ("'in 3 days'." if prefer_future else "'3 days ago'.")
        )
    # A past day means its start, but dateparser gives "yesterday" the present time of day.
    if prefer_future or parsed.period == "time":
        return parsed.date_obj
    return parsed.date_obj.replace(hour=0, minute=0, second=0, microsecond=0)
