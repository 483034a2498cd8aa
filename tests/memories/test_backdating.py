"""A backdated change is current, or its caller is told why not."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.support import texts


def start_of_day(memory, hours_ahead=0):
    """In a zone, and strictly before the memory."""
    local = (memory.valid_from - timedelta(microseconds=1)).astimezone(timezone(timedelta(hours=hours_ahead)))
    return local.replace(hour=0, minute=0, second=0, microsecond=0)


def current(scope):
    assert texts(scope.recall("rent")) == texts(scope.memories())
    return texts(scope.memories())


@pytest.mark.parametrize("zone", [0, 5.5, -8])
def test_revision_from_the_start_of_the_day_is_current(ana, zone):
    rent = ana.remember("The rent is 800", valid_from="2020-01-01")
    noon = ana.revise(rent.id, "The rent is 900", metadata={"flat": 2})

    revised = ana.revise(rent.id, "The rent is 950", valid_from=start_of_day(noon, zone))

    assert (current(ana), revised.valid_until, revised.metadata) == (["The rent is 950"], None, {"flat": 2})
    assert ana.get(rent.id, as_of=revised.valid_from).text == "The rent is 950"
    assert ana.get(rent.id, as_of="2021-01-01").text == "The rent is 800"
    assert ana.get(rent.id, known_at=noon.recorded_at).text == "The rent is 900"


def test_revision_from_before_a_note_without_a_date_is_current(ana):
    rent = ana.remember("The rent is 900")

    ana.revise(rent.id, "The rent is 950", valid_from="2024-03-01")
    assert current(ana) == ["The rent is 950"]

    ana.revise(rent.id, "The rent is 975", valid_from="2024-06-01")
    ana.revise(rent.id, tags=["home"])
    assert current(ana) == ["The rent is 975"]


def test_date_without_a_time_covers_a_version_dated_later_that_day(ana):
    rent = ana.remember("The rent is 900", valid_from="2024-03-01T12:00Z")
    ana.revise(rent.id, "The rent is 950", valid_from="2024-03-01")
    assert current(ana) == ["The rent is 950"]


def test_note_with_a_key_from_the_start_of_the_day_is_current(ana):
    first = ana.remember("The rent is 900", key="rent")
    ana.remember("The rent was 500", key="rent", valid_from="2019-01-01")
    assert current(ana) == ["The rent is 900"]

    ana.remember("The rent is 950", key="rent", valid_from=start_of_day(first))
    assert current(ana) == ["The rent is 950"]


def test_revision_into_the_past_says_which_version_takes_over(open_store, cli):
    ana = open_store().scope(user="ana")
    rent = ana.remember("The rent is 900", valid_from="2024-07-01")

    assert ana.revise(rent.id, "800", valid_from="2024-01-01").valid_until == datetime(2024, 7, 1, tzinfo=UTC)
    assert current(ana) == ["The rent is 900"]

    ran = cli.run("revise", rent.id, "850", "--valid-from", "2024-03-01", "--user", "ana")
    assert "not current: it ended, or a later one took over, on 2024-07-01" in ran.err
