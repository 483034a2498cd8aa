import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from reticent import InvalidInput
from reticent.imports.readers.date_order import DateOrderFinder, read_date, to_utc
from reticent.imports.readers.timestamps import read_timestamp
from reticent.imports.readers.whatsapp_headers import parse_header
from reticent.search.ranking.periods import read_days
from tests.fuzzing.strategies import soup

MINUTES = st.datetimes(datetime(2010, 1, 1), datetime(2060, 1, 1)).map(
    lambda at: at.replace(second=0, microsecond=0, fold=0)
)
ZONES = st.sampled_from(["UTC", "Europe/Lisbon", "America/New_York", "Australia/Lord_Howe"])
ORDERS = {"dmy": "%d.%m.%Y", "mdy": "%m/%d/%Y", "ymd": "%Y-%m-%d"}
STAMPS = [
    ("dmy", "%d/%m/%Y, %H:%M - "),
    ("mdy", "%m/%d/%y, %I:%M\u202f%p - "),
    ("dmy", "\u200e[%d.%m.%y, %H:%M:%S] "),
    ("ymd", "[%Y/%m/%d %p %I:%M:%S] "),
    ("dmy", "[%H:%M, %d/%m/%Y] "),
]


@given(MINUTES, st.sampled_from(STAMPS))
def test_whatsapp_header_gives_its_time_back(at, style):
    order, layout = style
    # After slashes, the years 50 to 79 are read as Thai phones write them.
    assume(at.year < 2050 or "/%y" not in layout)
    stamp = parse_header(at.strftime(layout) + "Ana: at 10:30 - or so")
    assert datetime.combine(read_date(stamp.date, order, "here"), stamp.time()) == at
    assert stamp.rest == "Ana: at 10:30 - or so"


@given(st.lists(st.dates(date(1900, 1, 1), date(2400, 1, 1)), min_size=1), st.sampled_from(list(ORDERS)))
def test_date_order_is_right_or_is_asked_for(days, order):
    written, finder = [day.strftime(ORDERS[order]) for day in days], DateOrderFinder()
    for value in written:
        finder.observe(value, "here")
    try:
        found = finder.order()
    except InvalidInput:
        assert all(day.day <= 12 for day in days)
    else:
        assert [read_date(value, found, "here") for value in written] == days


@given(MINUTES, ZONES)
@example(datetime(2023, 10, 29, 1, 30), "Europe/Lisbon")
def test_wall_clock_is_read_back_also_in_the_hour_that_repeats(at, zone):
    at = at.replace(tzinfo=UTC)
    wall = at.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    assert to_utc(wall, ZoneInfo(zone), at - timedelta(minutes=1)) == at


@pytest.mark.slow
@given(MINUTES, ZONES)
def test_timestamp_is_the_same_however_it_is_written(at, zone):
    at = at.replace(tzinfo=UTC)
    seconds, local = int(at.timestamp()), at.astimezone(ZoneInfo(zone))
    for written in (local.isoformat(), f"{local:%d/%m/%Y %I:%M %p %z}", seconds, seconds * 1000):
        assert read_timestamp(written, "here", zone, "dmy") == at
    excel = (at - datetime(1899, 12, 30, tzinfo=UTC)) / timedelta(days=1)
    assert read_timestamp(excel, "here", "UTC", "dmy") == at


_CELLS = soup("0001", "9999", "12", "31", "0", "٣", "-", "/", ".", ":", " ", "+23:59", "99999", most=9)


@given(_CELLS, st.none() | _CELLS, ZONES)
def test_any_cell_is_a_time_in_utc_or_is_refused(cell, clock, zone):
    with suppress(InvalidInput):
        assert read_timestamp(cell, "here", zone, "dmy", clock=clock).utcoffset() == timedelta(0)


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.dates())
def test_day_in_a_query_is_that_day_whenever_it_is_asked(day, today):
    for written in (day.isoformat(), f"{day.day} {day:%B %Y}", f"{day:%b} {day.day}, {day.year}"):
        assert read_days(f"what came on {written}?".lower(), today)[0] == (day, day, False)


@given(
    soup(
        *re.findall(r"\S+ ", "last next this in 0 31 999 1999 feb may week years ago winter friday late "),
        most=6,
    ),
    st.dates() | st.sampled_from([date.min, date.max]),
)
def test_period_runs_forward_and_comes_from_the_querys_words(query, today):
    days, words = read_days(query, today)
    assert words in query
    assert days is None or days.first <= days.last
