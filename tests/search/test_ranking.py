"""Which memory comes first, and what its score means. All texts here are model-written."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import texts
from tests.support.embedders import Wrapped

JUNE_10 = datetime(2022, 6, 10, 9, tzinfo=UTC)
NOTES = {
    "The boiler is serviced every November by Hansen Heating": "Who services the boiler?",
    "Lena is lactose intolerant": "Plan a menu that suits Lena's lactose intolerance",
    "Backups run at 02:00 and are kept for 35 days": "backup retention",
    "The spare key is under the blue flowerpot": "Where is the spare key?",
    "Prefers trains to planes for trips under six hours": "Should I go by train or fly?",
    "The choir rehearses on Wednesday evenings": "When is choir practice?",
}
OFF_TOPIC = ["How do I tune a banjo?", "quantum entanglement", "Summarise the history of Peru"]
CHAT = [
    ("Ben", "Morning all, how was the weekend?"),
    ("Cat", "Lovely, we painted the nursery yellow."),
    ("Ben", "I cycle to the office every day."),
    ("Will", "I drive to the office every day."),
    ("Cat", "Which film did you see on the flight?"),
    ("Ben", "Paddington, twice."),
    ("Will", "Ha, good choice."),
    ("Cat", "I must get back to the spreadsheet."),
    ("Will", "I bought a new kettle."),
]


@pytest.fixture
def group(ana):
    ana.add_messages({"speaker": speaker, "content": text} for speaker, text in CHAT)
    return ana


@pytest.fixture
def without_embedder(open_store):
    embedder = Wrapped()
    embedder.down = True
    return open_store(embedder=embedder).scope(user="ana")


def test_question_about_one_of_a_group_finds_what_that_person_said(group):
    for name, text in CHAT[2:4]:
        first = group.recall(f"How does {name} travel to work?")[0].memory
        assert (first.speaker, first.text) == (name, text)


def test_reply_is_found_by_the_question_that_it_answers(group):
    assert texts(group.recall("What film did Ben see?"))[0] == "Paddington, twice."


def test_off_topic_question_that_names_a_speaker_finds_nothing(group):
    assert group.recall("When did Cat renew her fishing licence?", min_score=0.5) == []
    assert texts(group.recall("What colour did Cat paint the nursery?", min_score=0.5))[0] == CHAT[1][1]


@pytest.mark.parametrize("scope", ["ana", "without_embedder"])
def test_exact_text_comes_first_and_passes_a_high_threshold(scope, request):
    scope = request.getfixturevalue(scope)
    notes = ["The shop sells tea", "the shop sells tea, tea and more tea", "The tea shop sells", "ok", "?!"]
    scope.remember_many(notes)
    for note in notes:
        assert texts(scope.recall(note, min_score=0.9))[0] == note


def test_yesterday_in_a_message_means_the_day_before_it_was_said(ana):
    for days in (-40, 0, 3, 200):
        at = JUNE_10 + timedelta(days)
        ana.add_messages([{"content": "the parcel came yesterday", "at": at}], session=f"day {days}")
        ana.add_messages([{"content": "the weather is fine", "at": at + timedelta(1)}], session=f"on {days}")

    for query in ("What came on 9 June 2022?", "What happened on June 9th, 2022?", "2022-06-09 delivery"):
        first = ana.recall(query, min_score=0.5)[0].memory
        assert (first.text, first.valid_from) == ("the parcel came yesterday", JUNE_10), query


def test_relative_dates_in_a_query_count_from_now(ana):
    meals = {0: "I cooked risotto", 7: "I cooked goulash", 60: "I cooked paella"}
    for days, text in meals.items():
        ana.add_messages([{"content": text, "at": JUNE_10 + timedelta(days)}], session=text)

    for when, days_later, meal in [
        ("yesterday", 1, 0),
        ("yesterday", 8, 7),
        ("last week", 7, 0),
        ("last week", 66, 60),
        ("two weeks ago", 21, 7),
        ("in August", 300, 60),
    ]:
        hits = ana.recall(f"What did I cook {when}?", now=JUNE_10 + timedelta(days_later))
        assert texts(hits)[0] == meals[meal], when


@pytest.mark.parametrize("size", [1, 3, 6])
def test_threshold_keeps_the_relevant_note_of_a_few_and_no_other(ana, size):
    notes = list(NOTES)[:size]
    ana.remember_many(notes)
    for note, query in NOTES.items():
        assert texts(ana.recall(query, min_score=0.5)) == [note] * (note in notes), query
    for query in OFF_TOPIC:
        assert ana.recall(query, min_score=0.5) == []
    assert ana.recall("Who services the boiler?")[0].score > 0.7


def test_identifier_deep_in_a_long_note_passes_the_threshold(ana):
    lease = "The lease repeats the usual terms. " * 100 + "Its reference is QX-77."
    ana.remember_many([*NOTES, lease])
    assert texts(ana.recall("QX-77", min_score=0.5)) == [lease]


def test_notes_among_messages_pass_the_threshold(group):
    group.remember_many(list(NOTES))
    for note, query in NOTES.items():
        assert texts(group.recall(query, min_score=0.5))[0] == note


def test_score_does_not_depend_on_the_limit(group):
    group.remember_many(f"Office rule {number}: keep desk {number} tidy" for number in range(40))
    hits = [(hit.memory.id, hit.score) for hit in group.recall("office", limit=45)]
    for limit in (1, 10, 25):
        assert [(hit.memory.id, hit.score) for hit in group.recall("office", limit=limit)] == hits[:limit]


def test_keywords_find_irregular_forms_and_ignore_contractions(without_embedder):
    notes = ["She bought two kites", "Don won the raffle", "We don't think they'll come", "It will rain"]
    without_embedder.remember_many([*notes, "Will has the van"])
    assert texts(without_embedder.recall("buy")) == [notes[0]]
    assert texts(without_embedder.recall("Don")) == texts(without_embedder.recall("win")) == [notes[1]]
    assert texts(without_embedder.recall("Where is Will?")) == ["Will has the van"]
    assert without_embedder.recall("I'll skate") == []
