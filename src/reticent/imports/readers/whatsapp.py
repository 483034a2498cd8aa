"""WhatsApp's "Export chat", from Android or iOS."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from reticent.core import limits
from reticent.errors import InvalidInput, LimitExceeded
from reticent.files.lines import bounded_lines
from reticent.files.source import Source
from reticent.imports.models import DateOrder, ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.date_order import DateOrderFinder, read_date, to_utc
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.imports.readers.whatsapp_headers import Header, parse_header, strip_marks
from reticent.imports.readers.whatsapp_notices import is_name, message_text

# The name of a chat whose file gives it none.
UNNAMED = "WhatsApp"
# In the calendar's last year, a time may have no UTC.
_YEARS = range(2009, 9999)
_TITLE_LINES = 5
# The colon in a URL or a time does not end a name.
_NAME = re.compile(r"(.*?):(?:\s|$)|([^:]*):(?!//|\d)")
_FILE_NAME = re.compile(
    r"(?:whatsapp[ -]chat (?:with|mit|met|-)|chat (?:de )?whatsapp (?:con|dengan)|conversa (?:do|no) whatsapp com"
    r"|discussion whatsapp avec|чат whatsapp \w|czat whatsapp z|whatsapp-chatt? med) (.+?)(?: ?\(\d+\))?",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Entry:
    """A line with a header, and the lines that continue it."""

    location: str
    header: Header
    lines: list[str]
    # iOS puts a direction mark before the header of an attachment.
    is_marked: bool


def recognises(source: Source) -> bool:
    try:
        with source.text() as text:
            lines = (line for line in text.read(16_384).split("\n") if strip_marks(line).strip())
            return any(map(parse_header, islice(lines, _TITLE_LINES)))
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
            at = to_utc(wall, zone, after=at)
            speaker, text = _speaker_and_text(entry)
            if isinstance(text, Skipped):
                yield text
                continue
            # To the minute, since Android writes no seconds, and ignoring the spacing that editors change.
            identity = identities.next(wall.isoformat(timespec="minutes"), speaker, " ".join(text.split()))
            yield MessageRecord(entry.location, conversation, f"whatsapp:{identity}", text, at, speaker)


def _chat_name(file_name: str) -> str:
    """iOS calls every file _chat.txt, and names the archive or folder around it."""
    path = PurePosixPath(strip_marks(file_name))
    for part in reversed(path.parts):
        if found := _FILE_NAME.fullmatch(re.sub(r"(?i)\.(txt|zip)$", "", part)):
            return found[1]
    return UNNAMED


def _date_order(source: Source) -> DateOrder:
    finder = DateOrderFinder(chronological=True)
    with closing(_entries(source)) as entries:
        for entry in entries:
            if isinstance(entry, _Entry):
                finder.observe(entry.header.date, entry.location)
    return finder.order()


def _entries(source: Source) -> Generator[_Entry | Skipped]:
    entry, characters, has_unmarked = None, 0, False
    with source.text() as text:
        for number, line in enumerate(bounded_lines(text), 1):
            line = line.rstrip()
            header = parse_header(line)
            if header and not (entry and _is_continuation(entry, header)):
                if not header.is_readable:
                    raise InvalidInput(
                        f'"{header.period}" at line {number} is not a known word for AM or PM. '
                        "Set the phone to the 24-hour clock, and export the chat again."
                    )
                if entry:
                    yield entry
                # A phone that writes from right to left may mark every line.
                has_unmarked = has_unmarked or not line.startswith("\u200f")
                is_marked = line.startswith(("\u200e", "\u200f")) and has_unmarked
                entry, characters = _Entry(f"line {number}", header, [line], is_marked), 0
            elif entry:
                entry.lines.append(line)
            elif strip_marks(line).strip():
                yield Skipped("heading")
            characters += len(line) + 1
            if entry and characters > 2 * limits.TEXT_CHARACTERS:
                raise LimitExceeded(
                    f"The message at {entry.location} is past the limit of {limits.TEXT_CHARACTERS:,} characters. "
                    "Split it."
                )
    if entry is None:
        raise InvalidInput(
            'No line starts with a date and a time, as a WhatsApp message does. Use the file that "Export chat" makes.'
        )
    yield entry


def _is_continuation(entry: _Entry, header: Header) -> bool:
    """Whether a line that seems to have a header was typed or pasted into the message before it."""
    if not header.is_readable:
        return entry.header.period in ("", "am", "pm")
    if header.style == entry.header.style:
        return False
    opening = entry.header.rest.partition(": ")[2].strip()
    is_quoting = (
        any(islice(entry.lines, 1, None)) or opening.endswith(":") or parse_header(opening) is not None
    )
    return is_quoting or not _NAME.match(header.rest)


def _wall_clock(entry: _Entry, order: DateOrder) -> datetime:
    day = read_date(entry.header.date, order, entry.location)
    if day.year not in _YEARS:
        when = "before WhatsApp" if day.year < _YEARS.start else "far ahead"
        raise InvalidInput(
            f'"{entry.header.date}" at {entry.location} reads as the year {day.year}, {when}. '
            "Check the date order, or set the phone to the Gregorian calendar and export the chat again."
        )
    try:
        return datetime.combine(day, entry.header.time())
    except ValueError:
        raise InvalidInput(f"The time at {entry.location} is not a time of day. Correct it.") from None


def _speaker_and_text(entry: _Entry) -> tuple[str | None, str | Skipped]:
    found = _NAME.match(entry.header.rest)
    # The "~" before a name stays: its bearer chose that name, and must not pass for the contact who has it.
    speaker = " ".join((found[1] or found[2] or "").split()) if found else ""
    if not found or not is_name(speaker):
        return None, Skipped("system")
    # The text is cut from the line as written, because its invisible marks distinguish iOS's notices from messages.
    first, *others = entry.lines
    colons = first.count(":") - entry.header.rest[found.end() :].count(":")
    body = "\n".join([first.split(":", colons)[-1], *others])
    return speaker, message_text(body, ios=entry.header.is_ios, is_marked=entry.is_marked)
