"""Times in words. The last three tests show where dateparser alone would not do."""

from datetime import UTC, datetime, timedelta

import dateparser
import pytest

from reticent import InvalidInput
from reticent.cli.times import parse_time


def days_from_now(time):
    return (time - datetime.now(UTC)) / timedelta(days=1)


@pytest.mark.parametrize("weekday", range(7))
def test_weekday_means_the_start_of_the_last_such_day_before_today(weekday):
    time = parse_time(f"{datetime(2024, 1, 1 + weekday):%A}")
    assert (time.weekday(), time.hour, time.minute) == (weekday, 0, 0)
    assert -8.05 < days_from_now(time) <= 0


@pytest.mark.parametrize("prefer_future", [False, True])
def test_last_and_next_choose_the_direction(prefer_future):
    assert -8.05 < days_from_now(parse_time("Last Monday", prefer_future=prefer_future)) < 0
    assert 0 < days_from_now(parse_time("next monday", prefer_future=prefer_future)) < 7.05


@pytest.mark.parametrize(("text", "days"), [("now", 0), ("6 hours ago", -0.25), ("in 1 day", 1)])
def test_time_of_day_is_kept_where_it_was_meant(text, days):
    assert days_from_now(parse_time(text, prefer_future=days > 0)) == pytest.approx(days, abs=0.05)


def test_past_day_means_its_start():
    assert dateparser.parse("yesterday", settings={"RELATIVE_BASE": datetime(2026, 5, 3, 14)}).hour == 14
    assert parse_time("yesterday").time() == datetime.min.time()


def test_digits_that_can_be_read_in_two_ways_are_refused():
    assert dateparser.parse("03/04")
    with pytest.raises(InvalidInput, match="is not a time"):
        parse_time("03/04")


def test_iso_date_is_left_for_the_library_to_read_as_utc():
    in_tokyo = {"TIMEZONE": "Asia/Tokyo", "RETURN_AS_TIMEZONE_AWARE": True}
    assert dateparser.parse("2026-05-03", settings=in_tokyo) != datetime(2026, 5, 3, tzinfo=UTC)
    assert parse_time("2026-05-03") == "2026-05-03"
