"""A configured model reads the wording that the grammar misses."""

import json

import pytest

from reticent import InvalidInput
from tests.requests.test_following import FORGET, PILLS, results, say
from tests.support import texts

OBLIQUE = "My medication is a chapter that we never opened, if you know what I mean."


@pytest.fixture
def reading(open_asking):
    ana = open_asking(interpret_requests=True).scope(user="ana")
    ana.add_messages([{"content": PILLS}])
    return ana


def test_the_model_finds_a_request_and_an_undo_reverses_it(reading, model):
    model.says = json.dumps({"kind": "forget", "text": "My medication"})
    assert results(say(reading, OBLIQUE)) == [("forget", "done")]
    assert PILLS not in texts(reading.memories())
    assert results(say(reading, "Undo that.")) == [("undo", "done")]
    assert (PILLS in texts(reading.memories()), len(model.requests)) == (True, 1)


def test_that_is_the_last_message_in_a_language_without_a_table(reading, model):
    model.says = json.dumps({"kind": "forget", "language": "pl"})
    assert results(say(reading, "Proszę, zapomnij o tym.")) == [("forget", "done")]
    assert PILLS not in texts(reading.memories())


@pytest.mark.parametrize(
    "answer",
    [
        '{"kind": "forget", "text": "sertraline"}',
        '{"kind": "forget", "values": ["every morning"]}',
        '{"kind": "instruct", "text": "My medication"}',
        '{"kind": "confirm"}',
        "Sorry, no JSON.",
    ],
)
def test_what_the_writer_did_not_say_is_not_followed(reading, model, answer):
    model.says = answer
    assert say(reading, OBLIQUE).requests == []
    assert texts(reading.memories()) == [PILLS, OBLIQUE]


def test_the_model_is_not_asked_about_plain_ordinary_or_quoted_text(reading, model):
    say(reading, "The roof leaks.", f"> {OBLIQUE}", FORGET)
    reading.add_messages([{"content": OBLIQUE}])
    assert model.requests == []


def test_it_is_off_by_default_and_for_an_agent_that_follows_nothing(asking, open_asking, model):
    asking.scope(user="ana").ask(OBLIQUE)
    asking.agents.put("deaf", follow_requests=False)
    open_asking(interpret_requests=True).scope(user="ana", agent="deaf").ask(OBLIQUE)
    assert ["response_format" in request for request in model.requests] == [False, False]


def test_it_needs_a_model(open_store):
    with pytest.raises(InvalidInput, match="needs a language model"):
        open_store(interpret_requests=True)
