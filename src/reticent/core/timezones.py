"""Whose days count: those of the zone in `now`, or else those of the chat or the user."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

# Marks a `now` that was given as a bare date, which means that day in whichever zone applies.
_ANY_ZONE = timezone(timedelta(0), "any")
# RFC 9557 puts a zone's name after the time: 2026-05-03T14:00:00+01:00[Europe/Lisbon].
_NAMED = re.compile(r"(.*)\[([^][]*)\]")
_DATE_LENGTH = len("2026-05-03")


def zone_named(name: str) -> ZoneInfo:
    try:
        # This one is a file beside the zones, and means something else on each machine.
        if name != "localtime":
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    raise ValueError("must be a time zone's name, such as Europe/Lisbon or UTC")


def parse_timestamp(value: object) -> datetime:
    """Read a time, and keep its zone."""
    zone = None
    if isinstance(value, str) and (named := _NAMED.fullmatch(value)):
        value, zone = named[1], zone_named(named[2])
    try:
        if isinstance(value, str):
            value = (date if len(value) <= _DATE_LENGTH else datetime).fromisoformat(value)
        if isinstance(value, datetime):
            moment = value.replace(tzinfo=zone or UTC) if value.utcoffset() is None else value
            moment.astimezone(UTC)  # It fails beyond the calendar's ends.
            return moment.astimezone(zone) if zone else moment
        if isinstance(value, date):
            return parse_timestamp(datetime.combine(value, time.min, zone or _ANY_ZONE))
    except (ValueError, OverflowError):
        pass
    raise ValueError("must be a datetime or ISO 8601 text, such as 2026-05-03 or 2026-05-03T14:00:00Z")


def format_timestamp(moment: datetime) -> str:
    """Write a time so that `parse_timestamp` reads its zone back."""
    if moment.tzinfo is _ANY_ZONE:
        return moment.date().isoformat()
    name = getattr(moment.tzinfo, "key", None)
    return f"{moment.isoformat()}[{name}]" if name else moment.isoformat()


def local_now(now: datetime, stored_zone: str | None) -> datetime:
    """Return `now` in the zone whose days count. Plain UTC names a moment and no zone, as most clocks return it."""
    if stored_zone is None or now.utcoffset() or isinstance(now.tzinfo, ZoneInfo):
        return now
    zone = ZoneInfo(stored_zone)
    return now.replace(tzinfo=zone) if now.tzinfo is _ANY_ZONE else in_zone(now, zone)


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """Convert a time. At the calendar's ends, where that is impossible, it stays as it is."""
    try:
        return moment.astimezone(zone or UTC)
    except OverflowError:
        return moment
