"""The dates that Reticent reads by itself, because dateparser does not. If one fails here, the library may do."""

from datetime import date, time

import dateparser
import pytest

from reticent import InvalidInput
from reticent.imports.readers.date_order import read_date
from reticent.imports.readers.timestamps import read_timestamp
from reticent.imports.readers.whatsapp_headers import parse_header


def parse(text, language="en", **settings):
    return dateparser.parse(text, languages=[language], settings={"STRICT_PARSING": True, **settings})


def test_date_that_contradicts_its_order_is_refused_and_not_swapped():
    assert parse("13/05/2026", DATE_ORDER="MDY").date() == date(2026, 5, 13)
    with pytest.raises(InvalidInput, match="not a date in the order mdy"):
        read_date("13/05/2026", "mdy", "row 1")


def test_buddhist_year_is_converted():
    assert parse("15/08/2566", "th", DATE_ORDER="DMY").year == 2566
    assert read_date("15/08/2566", "dmy", "row 1") == date(2023, 8, 15)


def test_clock_with_dots_is_read():
    assert parse("2026-05-23 14.30.00") is None
    assert read_timestamp("2026-05-23 14.30.00", "row 1", "UTC", "ymd").time() == time(14, 30)


@pytest.mark.parametrize(("language", "word"), [("de", "abends"), ("zh", "晚上")])
def test_part_of_the_day_in_a_whatsapp_header_is_read(language, word):
    assert parse(f"2026-05-23 9:30 {word}", language) is None
    assert parse_header(f"23/05/2026, 9:30 {word} - Ana: Hi").time() == time(21, 30)
