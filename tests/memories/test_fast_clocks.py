"""A writer's clock may be ahead of the database's."""

from datetime import UTC, datetime, timedelta

import pytest


def ahead(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


@pytest.mark.parametrize("seconds", [20, 600])
def test_message_from_a_fast_clock_is_there_at_once_and_before_its_answer(store, seconds):
    ana = store.scope(user="ana")
    question = {"content": "The ferry leaves at nine", "at": ahead(seconds), "session": "s", "ref": "1"}
    [stored] = ana.add_messages([question])
    ana.add_messages([{"content": "Noted", "role": "assistant", "session": "s"}])
    assert ana.recall("ferry")[0].memory.id == stored.id
    window = ana.context("When?", session="s").messages[1:-1]
    assert [message["content"] for message in window] == ["The ferry leaves at nine", "Noted"]
    assert ana.add_messages([question]) == [stored]


def test_batch_keeps_the_order_of_its_stamps(store):
    ana = store.scope(user="ana")
    stamps = {"b": None, "d": ahead(90), "c": ahead(60), "e": None, "a": ahead(-60)}
    ana.add_messages({"content": text, "at": at, "session": "s"} for text, at in stamps.items())
    assert [message.text for message in ana.messages("s")] == list("abcde")


def test_what_is_dated_in_the_future_on_purpose_waits(store):
    ana, soon, tomorrow = store.scope(user="ana"), ahead(300), ahead(86_400)
    note = ana.remember("The ferry costs ten", valid_from=soon)
    [message] = ana.add_messages([{"content": "The ferry is late", "at": tomorrow}])
    assert (note.valid_from, message.valid_from, ana.recall("ferry")) == (soon, tomorrow, [])


def test_forgotten_message_from_a_fast_clock_does_not_return_when_replayed(store):
    ana, said = store.scope(user="ana"), [{"content": "The ferry is late", "at": ahead(300)}]
    ana.forget(ana.add_messages(said)[0].id)
    ana.add_messages(said)
    assert ana.recall("ferry") == []
