"""Days are those of the user or the chat."""

import io
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from reticent import InvalidInput
from reticent.search.candidates import FEATURES
from reticent.search.ranking.local_days import local_days

PACIFIC = "America/Los_Angeles"
# 19:00 on 12 May in Los Angeles, and 11:00 on 13 May in Tokyo.
NOW = datetime(2026, 5, 13, 2, tzinfo=UTC)
LUNCHES = {"I had soup for lunch": "2026-05-11T20:00Z", "I had rice for lunch": "2026-05-12T20:00Z"}
SOUP, RICE = LUNCHES
QUESTION = "What did I have for lunch yesterday?"


def eat(scope):
    for text, at in LUNCHES.items():
        scope.remember(text, valid_from=at)
    return scope


def best(scope, now=NOW):
    return scope.recall(QUESTION, now=now)[0].memory.text


def test_yesterday_is_the_users(open_store):
    store = open_store(result_cache=True)
    ana = eat(store.scope(user="ana"))
    assert best(ana) == RICE
    assert store.users.put("ana", timezone=PACIFIC).timezone == PACIFIC
    assert best(ana) == SOUP
    assert store.users.put("ana", goal="Eat well").timezone == PACIFIC
    assert store.users.put("ana", timezone=None).timezone is None
    assert best(ana) == RICE


def test_zone_of_a_chat_replaces_the_askers(store):
    store.users.put("ana", timezone=PACIFIC)
    store.chats.put("crew", participants=["ana", "ben"])
    ana = eat(store.scope(user="ana", chat="crew"))
    assert best(ana) == SOUP
    store.chats.put("crew", timezone="Europe/Lisbon")
    assert best(ana) == RICE


@pytest.mark.parametrize(
    ("stored", "now", "expected"),
    [
        (None, NOW.astimezone(ZoneInfo(PACIFIC)), SOUP),
        ("Europe/Lisbon", "2026-05-12T19:00-07:00", SOUP),
        ("Europe/Lisbon", f"2026-05-13T02:00Z[{PACIFIC}]", SOUP),
        (PACIFIC, NOW.astimezone(ZoneInfo("UTC")), RICE),
        (PACIFIC, "2026-05-13T02:00Z", SOUP),
        (PACIFIC, "2026-05-13", RICE),
        (PACIFIC, date(2026, 5, 12), SOUP),
    ],
)
def test_zone_in_now_wins(store, stored, now, expected):
    store.users.put("ana", timezone=stored)
    assert best(eat(store.scope(user="ana")), now) == expected


def test_date_words_of_a_text_count_from_the_local_day(store):
    def time_parts(user, offset):
        scope = store.scope(user=user)
        scope.remember("I saw Mira yesterday", valid_from=f"2026-05-05T19:00{offset}")
        scope.remember("I saw Noor yesterday", valid_from=f"2026-05-06T09:00{offset}")
        hits = scope.recall("Who did I see on 4 May?", now=NOW, explain=True)
        return [(hit.memory.text, hit.explanation["time"]) for hit in hits]

    store.users.put("ana", timezone=PACIFIC)
    assert time_parts("ana", "-07:00") == time_parts("ben", "Z")


def test_zone_in_now_crosses_http(store, open_remote):
    store.users.put("ana", timezone=PACIFIC)
    eat(store.scope(user="ana"))
    ana = open_remote(store).scope(user="ana")
    assert [best(ana, now) for now in (NOW, NOW.astimezone(ZoneInfo("UTC")), "2026-05-13")] == [
        SOUP,
        RICE,
        RICE,
    ]


def test_sql_recall_counts_the_users_days(store, sql):
    eat(store.scope(user="ana"))
    for zone, expected in [(None, RICE), (PACIFIC, SOUP)]:
        store.users.put("ana", timezone=zone)
        assert sql("recall", query=QUESTION, user_id="ana", now=NOW)[0]["text"] == expected


def test_prompt_has_the_users_date(store):
    store.users.put("ana", timezone=PACIFIC)
    ana = store.scope(user="ana")
    assert "2026-05-12" in ana.context("Hello", now=NOW).text
    assert "2026-05-13" in ana.context("Hello", now=NOW.astimezone(ZoneInfo("Asia/Tokyo"))).text


def test_export_carries_the_zone(store, open_store, tenant):
    store.users.put("ana", timezone=PACIFIC)
    eat(store.scope(user="ana"))
    other = open_store(tenant=f"{tenant}-other")
    other.scope().import_file(io.BytesIO(b"".join(store.privacy.export(user="ana"))), name="ana.json")
    assert other.users.get("ana").timezone == PACIFIC


def test_merged_user_keeps_a_zone(store):
    store.users.put("ana", timezone=PACIFIC)
    store.users.put("ana2")
    store.users.merge("ana", into="ana2")
    assert store.users.get("ana2").timezone == PACIFIC


@pytest.mark.parametrize("zone", [PACIFIC, "Asia/Kolkata", "Pacific/Kiritimati"])
def test_days_of_a_text_are_those_that_its_local_date_gives(store, url, connect, zone):
    chance = random.Random(1)
    words = ["yesterday", "last night", "last friday", "next week", "3 weeks ago", "this weekend", "no date"]
    texts = [chance.choice(words) for _ in range(400)] + ["last month", "next year"]
    times = [NOW + timedelta(hours=chance.uniform(0, 9000)) for _ in range(400)]
    times += [datetime(2026, 9, 1, 3, tzinfo=UTC), datetime(2026, 12, 31, 22, tzinfo=UTC)]
    connection = connect(url)
    connection.execute("SET search_path = reticent")
    rows = connection.execute(
        """SELECT int8send(0) || int8send(0) || timestamptz_send(said) || int8send(0) || int8send(0)
                  || _text_traits(content, NULL, NULL, said, 'note'),
                  (said AT TIME ZONE %(zone)s)::date - '2000-01-01',
                  _days_referred_to(content, (said AT TIME ZONE %(zone)s)::date)
           FROM unnest(%(texts)s::text[], %(times)s::timestamptz[]) given (content, said)""",
        {"zone": zone, "texts": texts, "times": times},
    )
    packed, said, meant = zip(*rows, strict=True)
    days = local_days(np.frombuffer(b"".join(packed), FEATURES), ZoneInfo(zone))
    assert days.said.tolist() == list(said)
    assert np.stack(days[1:], 1).ravel().tolist() == np.frombuffer(b"".join(meant), ">i2").tolist()


@pytest.mark.parametrize("name", ["Mars/Olympus", "+02:00", "../etc/passwd", "localtime", "Europe"])
def test_unknown_zone_is_refused(store, name):
    with pytest.raises(InvalidInput, match=r"timezone.*Europe/Lisbon"):
        store.users.put("ana", timezone=name)
    with pytest.raises(InvalidInput, match=r"now.*Europe/Lisbon"):
        store.scope(user="ana").recall("lunch", now=f"2026-05-13T02:00Z[{name}]")


@pytest.mark.parametrize("now", ["0001-01-01T00:00Z", "9999-12-31T23:59Z"])
@pytest.mark.parametrize("zone", [PACIFIC, "Asia/Tokyo"])
def test_ends_of_the_calendar_do_not_fail(store, zone, now):
    store.users.put("ana", timezone=zone)
    assert len(eat(store.scope(user="ana")).recall("lunch today", now=now)) == 2


def test_zone_is_set_by_apply_and_the_command_line(store, cli):
    store.apply({"users": {"ana": {"timezone": PACIFIC}}, "chats": {"crew": {"timezone": "Asia/Tokyo"}}})
    assert (store.users.get("ana").timezone, store.chats.get("crew").timezone) == (PACIFIC, "Asia/Tokyo")
    cli("users", "put", "ana", "--timezone", "Europe/Lisbon")
    assert store.users.get("ana").timezone == "Europe/Lisbon"
