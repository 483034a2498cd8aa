import json
import re

import pytest

from reticent import InvalidInput, Unavailable
from tests.support import texts


def by_pattern(request):
    """What a good model would do with "I live in X"."""
    data, task = request["messages"][1]["content"], request["response_format"]["json_schema"]["name"]
    if task == "Supported":
        return json.dumps({"supported": [1]})
    if task != "Facts":
        return json.dumps({"summary": "They planned the garden.", "contradictory": True})
    found = re.findall(r"\[(\d+)\] I live in (\w+)", data)
    return json.dumps(
        {"facts": [{"text": f"Ana lives in {city}", "key": "Ana.City", "sources": [n]} for n, city in found]}
    )


@pytest.fixture
def extracting(open_asking, model):
    model.says = by_pattern
    return open_asking(extract_facts=True, extract_instructions="where people live")


def test_changed_fact_succeeds_the_old_one_and_rests_on_its_message(extracting, model):
    ana = extracting.scope(user="ana")
    ana.add_messages(
        [
            {"role": "system", "content": "I live in Prompt"},
            {"role": "assistant", "content": "I live in Echo"},
        ]
    )
    ana.add_messages([{"content": "Hello"}, {"content": "I live in Oslo", "at": "2024-01-01"}])
    extracting.jobs.run("extract")
    (moved,) = ana.add_messages([{"content": "I live in Lisbon"}])
    extracting.jobs.run("extract")

    (fact,) = ana.memories(types=["fact"])
    assert (fact.text, fact.key, fact.derived_from) == ("Ana lives in Lisbon", "ana.city", [moved.id])
    assert texts(ana.recall("home", types=["fact"], as_of="2024-06-01")) == ["Ana lives in Oslo"]
    assert all(words in json.dumps(model.requests[-2]) for words in ("where people live", "ana.city"))
    assert "Prompt" not in json.dumps(model.requests)
    assert extracting.costs("user")[0].name == "ana"
    ana.forget(moved.id)
    assert list(ana.memories(types=["fact"])) == []


def test_half_a_json_object_loses_nothing_shows_and_is_retried(extracting, model):
    model.says = '{"facts": [{"text": "Ana li'
    ana = extracting.scope(user="ana")
    ana.add_messages([{"content": "I live in Oslo"}])

    with pytest.raises(Unavailable, match=r"1 messages wait.*not the JSON"):
        extracting.jobs.run("extract")

    assert texts(ana.recall("Oslo")) == ["I live in Oslo"]
    assert next(job for job in extracting.jobs if job.name == "extract").failures > 0
    model.says = by_pattern
    assert extracting.jobs.run("extract")["extract"]["facts"] == 1


def test_facts_stay_in_the_room_where_they_were_said(villa, extracting):
    extracting.scope(user="ana", chat="staff").add_messages([{"content": "I live in Oslo"}])
    extracting.jobs.run("extract")
    assert len(list(villa.scope(chat="staff").memories(types=["fact"]))) == 1
    assert list(villa.scope(chat="owners").memories()) == []


def test_preview_stores_nothing_and_nothing_is_sent_unless_asked(asking, model, open_store):
    model.says = by_pattern
    ana = asking.scope(user="ana")
    ana.add_messages(
        [{"content": "I live in Oslo", "at": "2020-01-01"}, {"content": "It is cold", "at": "2020-01-01"}]
    )
    asking.jobs.run()
    assert model.requests == []

    (fact,) = ana.extract(["Hi", "I live in Rome"], instructions="only cities")

    assert (fact.text, fact.sources, "only cities" in model.prompt) == ("Ana lives in Rome", [1], True)
    assert list(ana.memories(kinds=["note"])) == []
    with pytest.raises(InvalidInput, match="RETICENT_LLM_URL"):
        open_store(extract_facts=True)


def test_model_writes_summaries_and_gives_its_opinion_on_contradictions(extracting, model):
    ana = extracting.scope(user="ana")
    said = ana.add_messages(
        {"content": text, "at": "2020-01-01"} for text in ("Shall we plant beans?", "Yes, in May.")
    )
    ana.remember_many(["The shop opens at 9", "The shop opens at 10"])

    extracting.jobs.run("consolidate")

    (summary,) = ana.memories(kinds=["summary"])
    assert (summary.text, summary.derived_from) == (
        "They planned the garden.",
        [message.id for message in said],
    )
    (review,) = ana.reviews().items
    assert (review.opinion, review.status, len(list(ana.memories(kinds=["note"])))) == (
        "contradictory",
        "open",
        2,
    )

    model.says = "not JSON"
    ana.add_messages([{"content": "Beans it is.", "at": "2020-01-02"}])
    assert extracting.jobs.run("consolidate")["consolidate"]["model_failures"] == 1
    assert "beans" in next(ana.memories(kinds=["summary"])).text.lower()


def test_extracted_fact_stands_in_for_its_message_in_the_profile(extracting):
    ana = extracting.scope(user="ana")
    [said] = ana.add_messages([{"content": "I live in Oslo these days"}])
    extracting.jobs.run("extract")
    [entry] = ana.profile().facts
    assert (entry.facet, entry.text, entry.sources[-1]) == ("home", "Ana lives in Oslo", said.id)
    ana.correct_profile(entry.id)
    assert ana.profile().entries == []
