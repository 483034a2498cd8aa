"""What the extracting model is shown, and how facts succeed each other across speakers and joins."""

import json
import re

import pytest

from tests.support import texts


def stand_in(request):
    """Reads "key = text from MARK" in a new message as a fact. Facts that begin alike are about one matter."""
    data = request["messages"][1]["content"]
    if request["response_format"]["json_schema"]["name"] == "Replacements":
        old, new = (re.findall(r"\[(\d+)\] (\w+)", part) for part in data.split("<new_facts>"))
        return json.dumps({"replacements": [{"new": n, "old": o} for n, a in new for o, b in old if a == b]})
    found = re.findall(r"(?m)^\[(\d+)\] (\S+) = (.+?)(?: from (\w+))?$", data)
    facts = [{"text": text, "key": key, "sources": [n], "context": [mark]} for n, key, text, mark in found]
    return json.dumps({"facts": facts})


@pytest.fixture
def extracting(open_asking, model):
    model.says = stand_in
    store = open_asking(extract_facts=True)
    store.chats.put("crew", participants=["ana", "ben"])
    return store


@pytest.fixture
def say(extracting):
    def add_and_extract(user, content, chat="crew", **fields):
        [message] = extracting.scope(user=user, chat=chat).add_messages([{"content": content, **fields}])
        extracting.jobs.run("extract")
        return message

    return add_and_extract


def facts(store, user, **filters):
    return sorted(texts(store.scope(user=user).memories(types=["fact"], **filters)))


def extraction_prompt(model):
    asked = [r for r in model.requests if r["response_format"]["json_schema"]["name"] == "Facts"]
    return asked[-1]["messages"][1]["content"]


def test_model_sees_the_turns_before_their_local_dates_and_the_current_facts(extracting, say, model):
    extracting.chats.put("crew", timezone="America/Los_Angeles")
    say("ben", "van.colour = The van is red", at="2026-05-01T20:00Z")
    say("ben", "van.colour = The van is blue", at="2026-05-02T20:00Z")
    extracting.scope(user="ben", chat="crew").forget(say("ben", "A slip", at="2026-05-02T21:00Z").id)
    say("ana", "When did you paint it?", role="assistant", at="2026-05-04T01:00Z")
    say("ben", "Said afterwards", at="2026-05-05T00:00Z")
    say("ana", "Yesterday", at="2026-05-04T02:00Z")
    assert extraction_prompt(model).splitlines() == [
        *("<speaker>", "ana", "</speaker>"),
        *("<known_facts>", "(F1) van.colour, said on 2026-05-02: The van is blue", "</known_facts>"),
        *("<messages>", "Friday 2026-05-01", "(T1) ben: van.colour = The van is red"),
        *("Saturday 2026-05-02", "(T2) ben: van.colour = The van is blue"),
        *("Sunday 2026-05-03", "(T3) assistant: When did you paint it?", "[1] Yesterday", "</messages>"),
    ]


@pytest.mark.parametrize("mark", ["T1", "F1", "X9"])
def test_fact_is_forgotten_with_the_context_that_it_draws_on(extracting, say, mark):
    first = say("ben", "ben.allergy = Ben cannot eat nuts")
    say("ana", f"ana.allergy = Ana cannot eat nuts either from {mark}")
    say("ana", "ana.pet = Ana has a cat")
    owners = {fact.key: fact.user for fact in extracting.scope(user="ana").memories(types=["fact"])}
    assert owners == {"ben.allergy": "ben", "ana.allergy": "ana", "ana.pet": "ana"}
    extracting.scope(user="ben", chat="crew").forget(first.id)
    assert facts(extracting, "ana") == ["Ana has a cat"]


@pytest.mark.parametrize(
    ("fact", "stays"),
    [
        ("Ana takes metformin", False),
        ("Ana uses the code 4471", False),
        ("Ana agrees with Ben", False),
        ("Ana takes a walk", True),
    ],
)
def test_fact_is_forgotten_with_context_that_it_borrows_from_without_citing(
    extracting, say, model, fact, stays
):
    first = say("ben", "I take metformin, and the code is 4471")
    model.says = json.dumps({"facts": [{"text": fact, "key": "ana.habit", "sources": [1]}], "supported": [1]})
    say("ana", "Same here")
    assert facts(extracting, "ana") == [fact]
    extracting.scope(user="ben", chat="crew").forget(first.id)
    assert facts(extracting, "ana") == [fact] * stays


@pytest.mark.slow
def test_fact_that_paraphrases_an_uncited_turn_is_erased_with_its_author(extracting, say, model):
    say("ben", "I take metformin")
    drawn = ["Ana's friend has an illness of the blood", "Ana walks every day"]
    answer = [{"text": text, "key": text, "sources": [1]} for text in drawn]
    model.says = json.dumps({"facts": answer, "supported": [2]})
    say("ana", "Poor you. I go for a daily walk")
    assert "daily walk" in model.prompt
    assert "metformin" not in model.prompt
    assert facts(extracting, "ana") == sorted(drawn)
    extracting.privacy.erase(user="ben", immediately=True)
    assert facts(extracting, "ana") == drawn[1:]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [0, 2, 1]])
def test_correction_succeeds_another_speakers_fact_in_any_order(extracting, say, order):
    for index in order:
        say(["ana", "ben", "ana"][index], f"party.date = On the {15 + index}th", at=f"2026-05-0{index + 1}")
    by_day = [facts(extracting, "ana", as_of=f"2026-05-0{day}T12:00") for day in (1, 2, 3)]
    assert by_day == [["On the 15th"], ["On the 16th"], ["On the 17th"]]
    assert not extracting.debug.drift().findings


def test_fact_of_another_audience_is_neither_shown_nor_ended(extracting, say, model):
    extracting.chats.put("other", participants=["ana", "ben"])
    say("ana", "party.date = Hidden in private", visibility="private")
    say("ana", "party.date = Hidden elsewhere", chat="other")
    extracting.tags.restrict("secret")
    for user in ("ana", "ben"):
        extracting.users.put(user, clearances=["secret"])
    say("ana", "party.date = Hidden by a tag", tags=["secret"])
    say("ben", "party.date = On the 16th")
    assert "Hidden" not in model.prompt
    assert len(facts(extracting, "ana")) == 4


@pytest.mark.parametrize("key", ["party.date", "party.day"])
@pytest.mark.parametrize("speaker", ["ana", "ben"])
def test_changed_fact_succeeds_one_from_before_a_join(extracting, say, model, speaker, key):
    say("ana", "party.date = Party on the 15th")
    say("ana", "gift = Gift is a kayak")
    extracting.chats.add("crew", "cat")
    say(speaker, f"{key} = Party on the 16th")
    assert not re.search("15th|kayak|gift", extraction_prompt(model))
    assert facts(extracting, "ana") == ["Gift is a kayak", "Party on the 16th"]
    assert facts(extracting, "cat") == ["Party on the 16th"]
    [new] = extracting.scope(user="cat").memories(types=["fact"])
    assert (new.key, len(new.derived_from)) == (key, 1)
    assert not extracting.debug.drift().findings


@pytest.mark.parametrize(
    ("change", "is_shown"),
    [
        ({"participants": ["ana"]}, True),
        ({"participants": ["ana", "ben", "cat"]}, False),
        ({"participants": ["ana", "ben", "cat"], "history": "shared"}, True),
        ({"strangers": True}, False),
    ],
)
def test_earlier_period_is_shown_only_if_everyone_may_read_it(extracting, say, model, change, is_shown):
    say("ana", "gift = Gift is a kayak")
    extracting.chats.put("crew", **change)
    say("ana", "Hello")
    assert extraction_prompt(model).count("kayak") == 2 * is_shown
    assert bool(extracting.scope(user="ana", chat="crew").recall("kayak", types=["fact"])) == is_shown
