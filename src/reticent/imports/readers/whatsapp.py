"""WhatsApp's "Export chat", from Android or iOS."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from reticent.errors import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import DateOrder, ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.date_order import DateOrderFinder, in_zone, read_date
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.imports.readers.whatsapp_headers import Stamp, stamp_of, unmarked
from reticent.imports.readers.whatsapp_notices import is_name, speech

# The name of a chat whose file gives it none.
UNNAMED = "WhatsApp"
# In the calendar's last year, a time may have no UTC.
_YEARS = range(2009, 9999)
_TITLE_LINES = 5
# The colon of an address or of a time ends no name.
_NAME = re.compile(r"(.*?):(?:\s|$)|([^:]*):(?!//|\d)")
_FILE_NAME = re.compile(
    r"(?:whatsapp[ -]chat (?:with|mit|met|-)|chat (?:de )?whatsapp (?:con|dengan)|conversa (?:do|no) whatsapp com"
    r"|discussion whatsapp avec|чат whatsapp \w|czat whatsapp z|whatsapp-chatt? med) (.+?)(?: ?\(\d+\))?",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Entry:
    """A stamped line and those that continue it."""

    place: str
    stamp: Stamp
    lines: list[str]


def recognises(source: Source) -> bool:
    try:
        with source.text() as text:
            lines = (line for line in text.read(16_384).split("\n") if unmarked(line).strip())
            return any(map(stamp_of, islice(lines, _TITLE_LINES)))
    except (InvalidInput, UnicodeError):
        return False


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    order = options.date_order or _date_order(source)
    zone, conversation, identities = ZoneInfo(options.timezone), _chat_name(source.name), Identities()
    at = None
    with closing(_entries(source)) as entries:
        for entry in entries:
            if isinstance(entry, Skipped):
                yield entry
                continue
            wall = _wall_clock(entry, order)
            at = in_zone(wall, zone, after=at)
            speaker, text = _speaker_and_text(entry)
            if isinstance(text, Skipped):
                yield text
                continue
            # To the minute, since Android writes no seconds, and blind to the spacing that editors change.
            identity = identities.next(wall.isoformat(timespec="minutes"), speaker, " ".join(text.split()))
            yield MessageRecord(entry.place, conversation, f"whatsapp:{identity}", text, at, speaker)


def _chat_name(file_name: str) -> str:
    """iOS calls every file _chat.txt, and names the archive or folder around it."""
    path = PurePosixPath(unmarked(file_name))
    for part in reversed(path.parts):
        if found := _FILE_NAME.fullmatch(re.sub(r"(?i)\.(txt|zip)$", "", part)):
            return found[1]
    return UNNAMED


def _date_order(source: Source) -> DateOrder:
    finder = DateOrderFinder(chronological=True)
    with closing(_entries(source)) as entries:
        for entry in entries:
            if isinstance(entry, _Entry):
                finder.see(entry.stamp.date, entry.place)
    return finder.order()


def _entries(source: Source) -> Generator[_Entry | Skipped]:
    entry = None
    with source.text() as text:
        for number, line in enumerate(text, 1):
            line = line.rstrip()
            stamp = stamp_of(line)
            if stamp and not (entry and _continues(entry, stamp)):
                if not stamp.is_readable:
                    raise InvalidInput(
                        f'"{stamp.period}" at line {number} is not a known word for AM or PM. '
                        "Set the phone to the 24-hour clock, and export the chat again."
                    )
                if entry:
                    yield entry
                entry = _Entry(f"line {number}", stamp, [line])
            elif entry:
                entry.lines.append(line)
            elif unmarked(line).strip():
                yield Skipped("heading")
    if entry is None:
        raise InvalidInput(
            'No line starts with a date and a time, as a WhatsApp message does. Use the file that "Export chat" makes.'
        )
    yield entry


def _continues(entry: _Entry, stamp: Stamp) -> bool:
    """Whether a line that looks stamped was typed or pasted into the message before it."""
    if not stamp.is_readable:
        return entry.stamp.period in ("", "am", "pm")
    if stamp.style == entry.stamp.style:
        return False
    opening = entry.stamp.rest.partition(": ")[2].strip()
    is_quoting = any(islice(entry.lines, 1, None)) or opening.endswith(":") or stamp_of(opening) is not None
    return is_quoting or not _NAME.match(stamp.rest)


def _wall_clock(entry: _Entry, order: DateOrder) -> datetime:
    day = read_date(entry.stamp.date, order, entry.place)
    if day.year not in _YEARS:
        when = "before WhatsApp" if day.year < _YEARS.start else "far ahead"
        raise InvalidInput(
            f'"{entry.stamp.date}" at {entry.place} reads as the year {day.year}, {when}. Check --date-order '
            "(date_order), or set the phone to the Gregorian calendar and export the chat again."
        )
    try:
        return datetime.combine(day, entry.stamp.time())
    except ValueError:
        raise InvalidInput(f"The time at {entry.place} is not a time of day. Correct it.") from None


def _speaker_and_text(entry: _Entry) -> tuple[str | None, str | Skipped]:
    found = _NAME.match(entry.stamp.rest)
    # The "~" before a name stays: its bearer chose that name, and must not pass for the contact who has it.
    speaker = " ".join((found[1] or found[2] or "").split()) if found else ""
    if not found or not is_name(speaker):
        return None, Skipped("system")
    # The text is cut from the line as written, because its marks tell iOS's notices from speech.
    first, *others = entry.lines
    colons = first.count(":") - entry.stamp.rest[found.end() :].count(":")
    body = "\n".join([first.split(":", colons)[-1], *others])
    return speaker, speech(body, ios=entry.stamp.is_ios)
