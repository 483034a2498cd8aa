"""`Hit.updated_by`, and the order of a statement and the one that changes it."""

from datetime import UTC, datetime, timedelta

import pytest

from reticent.search import database_search
from reticent.search.updates.conflicts import likely_conflicts
from tests.support import texts

NOW = "2025-12-30T12:00:00Z"
INTRO = "I'm Noor, I live in Leicester and I work as an actuary at Aviva"
VEGAN = "looking for lunch ideas. I'm vegan by the way"
BIRTHDAY, CORRECTION = "my dad's birthday is on 9 April", "oh wait no, it's the 19th"
JOB = "huge news, I accepted an offer from Klarna and start in July"
MOVE = "we've just moved to Malmö! the van took two days"
MEAT = "had meatballs and herring. I'm eating meat again after six years"
DAYS = [
    [
        INTRO,
        "Nice to meet you! How do you like living in Leicester?",
        "it's fine, good curry",
        "It is known for it.",
    ],
    [VEGAN, "Try a lentil salad.", "careful, I'm allergic to sesame", "Noted, no sesame."],
    [BIRTHDAY, "Noted.", CORRECTION, "Got it, the 19th.", "what should I get him", "A book, perhaps."],
    [
        "work is a grind this week",
        "That sounds tiring.",
        "how do I merge cells in excel",
        "Use Merge & Center.",
    ],
    ["if I won the lottery I'd move to Nice", "Good choice.", "is it expensive to live in Nice", "Fairly."],
    ["my sister Hana moved to Perth", "That is far!", "any films for tonight", "Try Arrival."],
    [JOB, "Congratulations!", "gave my notice this afternoon", "How did it go?"],
    [MOVE, "Welcome to Malmö!", "the flat is in Davidshall, third floor", "Sounds central."],
    [MEAT, "Sweden will do that.", "how long do I boil potatoes", "About 20 minutes."],
    ["my laptop won't charge", "Try another cable.", "that worked!", "Great."],
]


def add_year(scope):
    stored = scope.add_messages(
        {
            "content": text,
            "role": ("user", "assistant")[turn % 2],
            "session": f"day {month}",
            "at": datetime(2025, month, 10, 18, turn, tzinfo=UTC),
        }
        for month, day in enumerate(DAYS, 1)
        for turn, text in enumerate(day)
    )
    return {memory.text: memory.id for memory in stored}


@pytest.fixture
def ids(ana):
    return add_year(ana)


def marks(hits):
    return {hit.memory.text: hit.updated_by for hit in hits if hit.updated_by}


def say(scope, *messages, gap=timedelta(days=20)):
    """A message may be a pair of a speaker and a text."""
    pairs = [message if isinstance(message, tuple) else (None, message) for message in messages]
    start = datetime(2025, 1, 1, tzinfo=UTC)
    return scope.add_messages(
        {"content": text, "at": start + gap * turn, "session": "s"}
        | ({"speaker": speaker} if speaker else {})
        for turn, (speaker, text) in enumerate(pairs)
    )


@pytest.mark.parametrize("whole_scope", [database_search.WHOLE_SCOPE, 5], ids=["small", "large"])
def test_latest_statement_answers_a_question_about_the_present(ana, ids, monkeypatch, whole_scope):
    monkeypatch.setattr(database_search, "WHOLE_SCOPE", whole_scope)
    for question, new, old in (
        ("Where do I work?", JOB, INTRO),
        ("Where do I live?", MOVE, INTRO),
        ("Am I vegan?", MEAT, VEGAN),
        ("When is my dad's birthday?", CORRECTION, BIRTHDAY),
    ):
        hits = ana.recall(question, now=NOW)
        assert hits[0].memory.text == new
        assert ids[new] in marks(hits)[old]
        assert marks(hits).keys() <= {INTRO, VEGAN, BIRTHDAY}


def test_change_unlike_the_question_is_found_among_many_nearer_memories(ana, ids, monkeypatch):
    monkeypatch.setattr(database_search, "WHOLE_SCOPE", 5)
    ana.add_messages(
        {
            "content": f"where does the {thing} go, and does it work with {other}?",
            "session": f"{thing} {other}",
        }
        for thing in ("cable", "filter", "script", "plugin", "sensor", "valve", "router", "macro", "driver")
        for other in ("mine", "Linux", "batteries", "the app", "my desk", "this setup", "the office", "it")
    )
    assert JOB in texts(ana.recall("Where do I work?", now=NOW))[:3]


def test_question_about_the_past_gets_the_old_statement_first(ana, ids):
    for question, new in (("where did I work before?", JOB), ("Where did I live in January?", MOVE)):
        found = texts(ana.recall(question, now=NOW))
        assert found.index(INTRO) < found.index(new)
    then = ana.recall("Where do I live?", as_of="2025-03-01")
    assert (INTRO in texts(then), MOVE in texts(then), marks(then)) == (True, False, {})


def test_correction_brings_what_it_corrects(ana, ids):
    assert texts(ana.recall(CORRECTION, limit=2)) == [CORRECTION, BIRTHDAY]


def test_order_and_marks_do_not_depend_on_the_limit_and_scores_fall(ana, ids):
    for question in ("Where do I live?", "Am I vegan?", "where did I work before?", "19th", "lunch"):
        longest = ana.recall(question, limit=100, now=NOW)
        scores = [hit.score for hit in longest]
        assert scores == sorted(scores, reverse=True)
        assert sorted(texts(longest)) == sorted(ids)
        for limit in (1, 2, 5, 12):
            assert ana.recall(question, limit=limit, now=NOW) == longest[:limit]


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("The parking permit costs $40 a year", "The parking permit went up to $55", "parking permit price"),
        ("I'm taking 20mg of atorvastatin", "My atorvastatin was increased to 40mg", "What is my dose?"),
        ("My aunt Rosa lives in Seville", "Rosa has moved to Bilbao", "Where does Rosa live?"),
        ("I live in Derby", "I moved to Exeter", "Where do I live?"),
        ("The door code is 4821", "Door code has been reset, use 9034", "What is the door code?"),
        (
            "Bookings: dentist on 3 May at 9:00 AM, and the optician on 8 May at 2:30 PM",
            "Updated bookings: dentist on 3 May at 9:00 AM, and the optician on 8 May at 4:15 PM",
            "When is the optician?",
        ),
        (
            "need lunch ideas. I'm vegetarian btw",
            "confession: had a bacon roll and some prawns. Im eating meat and fish again, it was a good run",
            "Am I vegetarian?",
        ),
        (
            ("Ben", "The audit starts on 3 June"),
            ("Cat", "The audit is postponed to 17 June"),
            "When is the audit?",
        ),
    ],
)
def test_changes_are_marked(ana, old, new, question):
    first, second = say(ana, old, new)
    assert [(hit.memory, hit.updated_by) for hit in ana.recall(question)] == [
        (second, []),
        (first, [second.id]),
    ]


@pytest.mark.parametrize("gap", [timedelta(minutes=1), timedelta(days=20)], ids=["at once", "later"])
def test_what_adds_up_is_no_change(store, gap):
    for number, pair in enumerate(
        [
            ("I play chess", "I've started playing badminton too"),
            ("I spent $18 on groceries today", "I spent $31 on groceries today"),
            ("I live in Derby", "my brother moved to Exeter"),
            ("I live in Derby", "we might move to Exeter"),
            ("I live in Derby", "should I move to Exeter?"),
            ("I live in Derby", 'the man on the bus said "I moved to Exeter"'),
            ("my sister Samira is a vet and lives in Ghent", "my sister Edith is a retired judge"),
            ("I moved to Derby", "I live in Derby now"),
            ("I'm allergic to walnuts", "I'm eating meat again"),
            (("Ben", "I live in Derby"), ("Cat", "I moved to Exeter")),
            ("The scan is on Wednesday at 8:30", "Parents' evening moved to 18:30"),
            (
                "The scan is now at 10:10",
                "Updated recap: the scan remains at 10:10, and lunch is now at 12:30",
            ),
            ("Sertraline 50 mg at night", "Apixaban 5 mg is now the dose"),
            ("The Atlas budget is 30,000 EUR", "The Borealis budget is 45,000 EUR"),
            ("The Monday class starts at 6pm", "The Friday class now starts at 7pm"),
            (
                "Current bookings: dentist on 3 May at 9:00 AM, and the optician on 8 May at 2:30 PM",
                "Current bookings: the optician on 8 May at 2:30 PM, and physio on 14 May at 4:15 PM",
            ),
            (
                "The current deploy key for Osprey is os_live_4F7K-22QD. It differs from the deleted earlier key.",
                "The current channel name for Osprey is war-room-12. This replaces the deleted earlier name.",
            ),
        ]
    ):
        scope = store.scope(user=f"user-{number}")
        first, _ = say(scope, *pair, gap=gap)
        assert marks(scope.recall(first.text)) == {}, pair


def test_latest_of_several_changes_comes_first(ana):
    stored = say(ana, "I live in Derby", "I moved to Exeter", "I've just moved to Dundee")
    hits = ana.recall("Where do I live?")
    assert hits[0].memory == stored[2]
    assert marks(hits) == {stored[0].text: [stored[1].id, stored[2].id], stored[1].text: [stored[2].id]}


def test_room_learns_nothing_of_a_change_that_it_may_not_read(villa):
    ana, room = villa.scope(user="ana", project="villa"), villa.scope(user="ana", chat="owners")
    old = ana.remember("The roof will cost $9,000", visibility="public")
    new = ana.remember("The roof cost went up to $12,000", visibility="team")
    assert marks(ana.recall("roof cost")) == {old.text: [new.id]}
    assert [(hit.memory.id, hit.updated_by) for hit in room.recall("roof cost")] == [(old.id, [])]


def test_filter_keeps_the_change_out_of_the_hits_and_keeps_the_mark(ana, ids):
    hits = ana.recall("Am I vegan?", session="day 2")
    assert (MEAT in texts(hits), marks(hits)) == (False, {VEGAN: [ids[MEAT]]})


def test_mark_goes_with_a_forgotten_change_even_from_another_process_cache(ana, ids, open_store):
    caching = open_store(result_cache=True).scope(user="ana")

    def recall():
        return caching.recall(VEGAN, limit=1)

    assert marks(recall()) == marks(recall()) == {VEGAN: [ids[MEAT]]}
    assert recall().cached
    ana.forget(ids[MEAT])
    assert marks(recall()) == {}


def test_likely_conflicts_are_what_a_new_note_changes(ana, ids):
    assert texts(likely_conflicts(ana.recall, ana.remember("I collect stamps"))) == []
    ana.remember("The gym locker code is 2214")
    new = ana.remember("The gym locker code is now 8830")
    assert texts(likely_conflicts(ana.recall, new)) == ["The gym locker code is 2214"]


@pytest.mark.slow
def test_http_and_the_command_line_show_the_mark(store, ana, ids, open_remote, cli):
    assert marks(open_remote(store).scope(user="ana").recall("Am I vegan?"))[VEGAN] == [ids[MEAT]]
    assert f"changed later by {ids[MEAT]}" in cli("recall", "Am I vegan?", "--user", "ana")
    shown = cli.json("recall", "Am I vegan?", "--user", "ana")
    assert [hit["updated_by"] for hit in shown["hits"][:2]] == [[], [ids[MEAT]]]


@pytest.mark.parametrize(
    ("old", "new", "present", "past"),
    [
        (
            "I work on the tills at Morrisons",
            "First day at Specsavers done, they gave me a badge and a locker",
            "Where do I work?",
            "Where did I work before?",
        ),
        (
            "my car is a Peugeot 208 and it needs tyres",
            "The old one went for scrap, so I came home in a Yaris",
            "What car do I drive?",
            "What car did I drive before?",
        ),
    ],
)
def test_indirect_later_answer_comes_first_only_for_the_present(ana, old, new, present, past):
    say(ana, old, "how long do I boil an egg", new, "my brother has taken up golf")
    assert texts(ana.recall(present))[:2] == [new, old]
    assert texts(ana.recall(past))[0] == old


def test_later_remark_leaves_a_fact_in_first_place(ana):
    fact = "my sister is called Odile"
    say(ana, fact, "Finally had dinner with my sister, she has started running", "We bought a new sofa")
    assert texts(ana.recall("What is my sister called?"))[0] == fact


def test_a_neighbours_news_does_not_displace_the_askers_own_value(ana):
    own = "my car is a Peugeot 208 and it needs tyres"
    say(ana, own, "how long do I boil an egg", "my neighbour has just bought a new Tesla")
    assert texts(ana.recall("What car do I have?"))[0] == own


@pytest.mark.parametrize(
    ("own", "relatives", "question"),
    [
        ("I can't have sesame, I'm allergic", "my colleague is allergic to wheat", "What am I allergic to?"),
        ("saw my GP, Dr Hughes, about the knee", "Mum's GP is Dr Cole and she's useless", "Who's my GP?"),
        (
            "my landlord Mr Greaves won't fix the tap",
            "my friend's landlord Sue is lovely",
            "Who is my landlord?",
        ),
    ],
)
def test_askers_own_statement_comes_before_a_relatives(ana, own, relatives, question):
    say(ana, own, "how long do I boil an egg", relatives)
    hits = ana.recall(question)
    assert texts(hits)[0] == own
    assert relatives in texts(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert texts(ana.recall(question, limit=1)) == [own]


@pytest.mark.parametrize("question", ["Am I vegan?", "Is my niece vegan?", "Is anyone in my family vegan?"])
def test_unrelated_statement_does_not_pass_a_relatives(ana, question):
    say(ana, "I bought a new sofa", "my niece went vegan", "I need to renew my passport")
    assert texts(ana.recall(question))[0] == "my niece went vegan"


def test_change_in_other_words_is_marked_for_the_question_that_it_answers(ana):
    old, _, new = say(
        ana,
        "my wages go into Santander, how long does a transfer take",
        "how long do I boil an egg",
        "closed that account for good, everything goes through Revolut from this month",
    )
    assert marks(ana.recall("Who do I bank with?")) == {old.text: [new.id]}
    assert "(changed later, see [1]): my wages" in ana.context("Who do I bank with?", session="new").text


@pytest.mark.parametrize(
    ("own", "lookalike", "question"),
    [
        (
            "I drive a Mazda 3, what tyre pressure",
            "the garage lent me a Kia until Friday, how do I open the boot",
            "What car do I drive?",
        ),
        (
            "I'm a teller at Rabobank, help me word an email",
            "ING offered me a job but I turned it down",
            "Where do I work?",
        ),
        ("I was born in Tartu", "We've just moved to Graz", "Where was I born?"),
        (
            "I grew up in Mombasa, right by the old port",
            "Just signed a lease in Leeds",
            "Which city am I from?",
        ),
    ],
)
def test_later_lookalike_neither_marks_nor_displaces_a_value(ana, own, lookalike, question):
    say(ana, own, "how long do I boil an egg", lookalike)
    hits = ana.recall(question)
    assert (texts(hits)[0], marks(hits)) == (own, {})
