"""A request to forget at a time of the calendar is carried out then."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from reticent.requests.english.due_time import due_time
from reticent.requests.understanding import understand
from tests.requests.test_following import results, say
from tests.support import postgres, texts
from tests.support.clock import injected

WEDNESDAY = datetime(2026, 3, 25, 14, 0, tzinfo=ZoneInfo("Europe/Lisbon"))
CODE = "My gate code is 318577"


@pytest.fixture(scope="module")
def clock(url):
    with postgres.database(url) as own, injected(own) as clock:
        yield clock


@pytest.fixture
def store(open_store, clock):
    return open_store(clock.url)


def run_job(store):
    return store.jobs.run("forget")["forget"]["requests"]


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Delete the code 4711 after Friday.", "03-28 00:00"),
        ("After Friday is over, please forget my address.", "03-28 00:00"),
        ("Delete the code 4711 on Friday", "03-27 00:00"),
        ("Delete the code 4711 on Wednesday", "04-01 00:00"),
        ("Delete the code 4711 after Wednesday", "03-26 00:00"),
        ("Tomorrow, forget my address.", "03-26 00:00"),
        ("Please forget my address tomorrow at 5pm", "03-26 17:00"),
        ("Delete the code 4711 at 9:30 tomorrow", "03-26 09:30"),
        ("Delete the code 4711 tomorrow evening", "03-26 18:00"),
        ("Delete the code 4711 tonight", "03-26 00:00"),
        ("Delete the code 4711 at 9am", "03-26 09:00"),
        ("Delete the code 4711 from memory in half an hour", "03-25 14:30"),
        # The clocks go forward on the 29th.
        ("Delete the code 4711 in 120 hours", "03-30 15:00"),
        ("Delete the code 4711 next week", "03-30 00:00"),
        ("Delete the code 4711 after April 3", "04-04 00:00"),
        ("Delete the code 4711 after February 30", None),
        ("Delete the code 4711 after the call", None),
        ("Delete the code 4711 in a few days", None),
    ],
)
def test_the_time_is_read_in_the_speakers_zone(text, due):
    [request] = understand(text)
    time = due_time(request.when, WEDNESDAY)
    assert request.is_deferred
    assert request.values in ((), ("4711",))
    assert (time and f"{time:%m-%d %H:%M}") == due


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    ["Delete the code 318577 in 2 days.", "Please forget my gate code in 2 days.", "Forget that in two days"],
)
def test_it_is_forgotten_when_the_time_comes(store, ana, clock, asked):
    assert results(say(ana, "I like tea", CODE, asked)) == [("forget", "scheduled")]
    say(ana, "I bought a kite")
    clock.advance(days=1)
    assert run_job(store) == 0
    assert CODE in texts(ana.memories())
    clock.advance(days=1)
    assert [run_job(store), run_job(store)] == [1, 0]
    assert "318577" not in " ".join(texts(ana.memories()))
    assert {"I like tea", "I bought a kite"} <= set(texts(ana.memories()))


def test_the_person_is_told_the_time_in_their_zone(store, ana):
    store.users.put("ana", timezone="Asia/Tokyo")
    [outcome] = say(ana, CODE, "Delete the code 318577 after Friday.").requests
    assert outcome.summary.startswith("I will forget that on Saturday")
    assert "at 00:00 JST" in outcome.summary


def test_an_undo_cancels_it(store, ana, clock):
    say(ana, CODE, "Delete the code 318577 in an hour.")
    assert results(say(ana, "Undo that")) == [("undo", "done")]
    clock.advance(hours=2)
    assert run_job(store) == 0
    assert CODE in texts(ana.memories())


@pytest.mark.slow
def test_each_request_of_a_message_has_its_own_time(store, ana, clock):
    say(ana, CODE, "My PIN is 9041", "Delete the code 318577 in an hour. Delete the PIN 9041 in 40 days.")
    clock.advance(days=35)
    say(ana, "Remember that I like tea")
    run_job(store)
    assert {"My gate code is [forgotten]", "My PIN is 9041"} <= set(texts(ana.memories()))
    clock.advance(days=6)
    run_job(store)
    assert "My PIN is [forgotten]" in texts(ana.memories())


def test_an_unclear_target_is_asked_about_at_once(ana):
    assert results(say(ana, CODE, "Please forget the zeppelin tomorrow.")) == [("forget", "unclear")]
    assert CODE in texts(ana.memories())


def test_a_time_that_has_passed_means_now(ana):
    messages = [{"content": text, "at": WEDNESDAY} for text in (CODE, "Delete the code 318577 tomorrow.")]
    assert results(ana.add_messages(messages, follow_requests=True)) == [("forget", "done")]


def test_a_value_that_is_gone_by_then_does_not_take_its_successor(store, ana, clock):
    say(ana, CODE, "Delete my gate code 318577 in an hour.")
    ana.forget_about("318577")
    say(ana, "My gate code is 602214")
    clock.advance(hours=2)
    run_job(store)
    assert "My gate code is 602214" in texts(ana.memories())


def test_it_keeps_the_limits_of_the_key_that_asked(store, ana, clock):
    say(store.scope(user="ana", agent="diary"), CODE)
    shop = store.authenticate(store.keys.create("shop", agent="shop").secret).scope(user="ana")
    say(shop, "The courier needs 318577", "Delete the code 318577 in an hour.")
    clock.advance(hours=2)
    run_job(store)
    assert {CODE, "The courier needs [forgotten]"} <= set(texts(ana.memories()))


def test_it_is_carried_out_for_someone_who_has_left_the_chat(store, clock):
    store.chats.put("room", participants=["ana", "ben"])
    say(store.scope(user="ana", chat="room"), CODE, "Delete the code 318577 in an hour.")
    store.chats.put("room", participants=["ben"])
    clock.advance(hours=2)
    run_job(store)
    assert "My gate code is [forgotten]" in texts(store.scope(user="ben", chat="room").memories())


@pytest.mark.slow
def test_a_program_without_a_worker_carries_it_out(open_store, ana, clock):
    say(ana, CODE, "Delete the code 318577 in an hour.")
    clock.advance(hours=2)
    with open_store(clock.url) as later:
        later.scope(user="ana").messages()
    assert "My gate code is [forgotten]" in texts(ana.memories())
