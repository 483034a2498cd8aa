"""What is read from a query's wording."""

import random
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from reticent.search.ranking import read_query

WEDNESDAY = datetime(2023, 3, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("on 9 June 2022", "2022-06-09 2022-06-09"),
        ("on June 9th, 2022", "2022-06-09 2022-06-09"),
        ("on the 9th of June", "2022-06-09 2022-06-09"),
        ("in February", "2023-02-01 2023-02-28"),
        ("in the first week of May 2021", "2021-05-01 2021-05-07"),
        ("in 2020", "2020-01-01 2020-12-31"),
        ("the day before yesterday", "2023-03-13 2023-03-13"),
        ("last night", "2023-03-14 2023-03-14"),
        ("last Wednesday", "2023-03-08 2023-03-08"),
        ("last weekend", "2023-03-11 2023-03-12"),
        ("last week", "2023-03-06 2023-03-12"),
        ("last month", "2023-02-01 2023-02-28"),
        ("in the past ten days", "2023-03-05 2023-03-15"),
        ("3 days ago", "2023-03-12 2023-03-12"),
        ("May I ask about April's march?", None),
        ("on 31 February", None),
        ("INV-2041", None),
    ],
)
def test_period_is_counted_from_now(text, days):
    period = read_query(f"What happened {text}?", WEDNESDAY).period
    assert (period and " ".join(moment.date().isoformat() for moment in period)) == days


def test_any_text_can_be_read_at_any_moment():
    pieces = (
        "0|00|29|31|999|1999|2024|0000-00-00|9999-12-31|0001-01-01|٣|²|İ|\ud800|\0|,|-|?|a|couple of|feb|may|"
        "december|winter|days|years|ago|last|next|past|this|in|of|end of|week|weekend|month|year|monday|"
        "tomorrow|yesterday|day before|when|you"
    )
    moments = [
        WEDNESDAY,
        datetime(2024, 2, 29),
        datetime.min.replace(tzinfo=timezone(timedelta(hours=14))),
        datetime.max.replace(tzinfo=timezone(timedelta(hours=-12))),
    ]
    chance = random.Random(0)
    for _ in range(20_000):
        text = " ".join(chance.choices(pieces.split("|"), k=chance.randrange(6)))
        period = read_query(text, chance.choice(moments)).period
        assert period is None or period[0] < period[1], text


@pytest.mark.parametrize("piece", ["a", "1", "last ", "you ", " ", "1 may "])
def test_long_query_is_read_quickly(piece):
    began = time.process_time()
    read_query(piece * 50_000, WEDNESDAY)
    assert time.process_time() - began < 0.1
