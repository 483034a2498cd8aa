"""Parses the header of a WhatsApp message: its date and time, as each locale writes them."""

import re
from dataclasses import dataclass
from datetime import time

# Marks of writing direction, and the like. Joiners are not here: emoji and Persian need them.
INVISIBLE_MARKS = "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_WITHOUT_MARKS = dict.fromkeys(map(ord, INVISIBLE_MARKS))

# Each word for a part of the day, without dots or spaces, and the first of the twelve hours that it may stand for.
# dateparser does not read many of these: see tests/imports/test_dateparser_gaps.py.
_PERIODS = {
    word: start
    for start, words in {
        0: "am vm fm de dop ap pg sa öö öncesi πμ дп ص قظ صبح לפנה״צ 上午 早上 清晨 凌晨 午前 오전 새벽 vorm morgens "
        "vormittags delamañana delamadrugada damanhã damadrugada matin sáng pagi утра सुबह पूर्वाह्न ก่อนเที่ยง "
        "inthemorning priešpiet",
        10: "中午 mittags delmediodía meiodia noon दोपहर trưa siang",
        12: "pm nm em du odp ip ptg ch ös μμ пп م بظ بعدازظهر אחה״צ 下午 傍晚 午後 오후 nachm nachmittags abends "
        "delatarde datarde soir chiều tối sore дня вечера शाम अपराह्न หลังเที่ยง intheafternoon intheevening popiet",
        18: "晚上 午夜 半夜 밤 nachts delanoche danoite meianoite đêm malam ночи रात atnight",
    }.items()
    for word in words.split()
}

_DATE = r"(?P<date>(?:\d{4}|\d\d?)(?P<separator>[./-]) ?\d\d?[./-] ?(?:\d{4}|\d\d?))(?:\.|\s?[гр]\.)?"  # noqa: RUF001
_WORD = r"[^\d\s\[\]:,;_-][^\d\[\]:,;_\u2013-]{0,18}?"
_TIME = (
    rf"(?:(?P<before>{_WORD})\s?)?(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)"
    rf"(?:(?:[:.]|\smin\s)(?P<second>\d\d)(?:\ss)?)?(?:[\s_]?(?P<after>{_WORD}))??"
)
_BETWEEN = r"(?P<between>[,\u060c\uff0c]\s*|\s+)(?:(?:à|às|um|om|at|klo|kl\.?|a las?)\s)?"
_END = r"(?(bracket)\]\s?|(?:\s[-\u2013](?:\s|$)|(?(second):\s|(?!))))"
_HEADERS = [
    re.compile(rf"(?P<bracket>\[)?{first}{_BETWEEN}{second}{_END}")
    for first, second in ((_DATE, _TIME), (_TIME, _DATE))
]
# Thai phones write the Buddhist year 2566 as 66.
_SHORT_BUDDHIST_YEAR = re.compile(r"^(\d\d?/\d\d?/)([5-7]\d)$")
# A date with the name of its era: Buddhist, Christian, Islamic or Persian. The year's size then shows the calendar.
_ERA_NAME = r"(?:BE|AD|CE|AH|AP|พ\.ศ\.|ค\.ศ\.|هـ)"
_NAMED_ERA = re.compile(rf"(?<=\d)\s?{_ERA_NAME}(?=[,\u060c\s\]])|{_ERA_NAME}\s?(?=\d)")
_JAPANESE_YEAR = re.compile(
    r"(?P<era>R|H|令和|平成)\s?(?P<year>\d\d?|元)(?!\d)|(?<=/)(?P<leading>\d\d?) (?P<trailing>R|H)\b"
)
_YEAR_BEFORE_ERA = {"R": 2018, "令和": 2018, "H": 1988, "平成": 1988}


def strip_marks(text: str) -> str:
    return text if text.isascii() else text.translate(_WITHOUT_MARKS)


@dataclass(frozen=True, slots=True)
class Header:
    """`rest` is the line after it, without marks. One phone writes all its headers in one `style`."""

    date: str
    clock: tuple[int, int, int]
    is_ios: bool
    period: str
    style: tuple[object, ...]
    rest: str

    @property
    def is_readable(self) -> bool:
        return not self.period or self.period in _PERIODS

    def time(self) -> time:
        """Raises ValueError for a time that no clock shows."""
        hour, minute, second = self.clock
        if self.period and hour <= 12:
            start = _PERIODS[self.period]
            hour = (start + (hour - start) % 12) % 24
        return time(hour, minute, second)


def parse_header(line: str) -> Header | None:
    line = strip_marks(line)
    header = _parse(line)
    if header and header.is_readable:
        return header
    start, rest = line[:32], line[32:]
    for plain in (_NAMED_ERA.sub("", start, count=1), _JAPANESE_YEAR.sub(_gregorian_year, start, count=1)):
        if plain != start and (other := _parse(plain + rest)) and line.endswith(other.rest):
            return other
    return header


def _gregorian_year(found: re.Match[str]) -> str:
    year = found["year"] or found["leading"]
    return str(_YEAR_BEFORE_ERA[found["era"] or found["trailing"]] + int(year.replace("元", "1")))


def _parse(line: str) -> Header | None:
    found = _HEADERS[0].match(line) or _HEADERS[1].match(line)
    if not found:
        return None
    period = re.sub(r"[\s.]", "", found["before"] or found["after"] or "").lower()
    return Header(
        date=_SHORT_BUDDHIST_YEAR.sub(r"\g<1>25\2", found["date"]),
        clock=(int(found["hour"]), int(found["minute"]), int(found["second"] or 0)),
        is_ios=bool(found["bracket"] or found["second"]),
        period=period,
        style=(
            found["bracket"],
            found["separator"],
            found["between"].strip(),
            found.re is _HEADERS[0],
            bool(found["second"]),
            bool(period),
        ),
        rest=line[found.end() :],
    )
