"""Explains a revision that was stored, but is not what is true now."""

from datetime import tzinfo

from reticent.core.timezones import in_zone
from reticent.memories.models import Memory


def why_not_current(revised: Memory, zone: tzinfo | None = None) -> str | None:
    if revised.valid_from > revised.recorded_at:
        return f"This version is not current yet: it begins on {in_zone(revised.valid_from, zone):%Y-%m-%d %H:%M %Z}."
    if revised.valid_until is not None and revised.valid_until <= revised.recorded_at:
        return (
            f"This version is not current: it ended, or a later one took over, on "
            f"{in_zone(revised.valid_until, zone):%Y-%m-%d %H:%M %Z}. "
            "To change what is true now, give a text and no start date."
        )
    return None
