"""Questions with several parts, about the present, and in other words than their answers."""

import pytest

from reticent.search.question_parts import split_question


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("whats the shed code and when is my daughters birthday", 2),
        ("When's my flight? Where do I park? And what is the hotel called?", 3),
        (
            "Where's the key? Who's the vet? When's the MOT? What's the wifi? How's my knee? Where's my bike?",
            6,
        ),
        ("¿Dónde trabajo yo ahora y cuándo es la boda?", 2),
        ("When did Tom and Ana get married?", 0),
        ("Who is my dentist and where does she work?", 0),
        ("If it rains, what should I wear?", 0),
    ],
)
def test_only_parts_that_stand_alone_are_split_off(question, count):
    assert len(split_question(question)) == count


def test_one_part_does_not_crowd_out_another(ana):
    ana.remember_many(
        f"The garden shed project, step {n}: the shed needs a new code lock and paint" for n in range(30)
    )
    party = ana.remember("Tess turns nine on 9 May, so we throw my girl a party")
    hits = ana.recall("what does the garden shed project need and when is my girl's party", limit=5)
    assert party in [hit.memory for hit in hits]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_question_about_the_present_prefers_the_latest_value(ana):
    amounts = [f"{900 + 70 * day} EUR" for day in range(15)]
    ana.add_messages(
        {"content": f"The fair's budget is {amount}.", "at": f"2026-03-{day + 1:02}"}
        for day, amount in enumerate(amounts)
    )
    assert amounts[-1] in ana.recall("What is the fair's current budget?")[0].memory.text


def test_another_form_of_the_questions_word_scores_well(ana):
    said = ["need dinner ideas", "oh not pad thai, I'm severely allergic to peanuts", "how much rice for two"]
    filler = [f"How do I fix error {number} in my spreadsheet?" for number in range(120)]
    ana.add_messages({"content": text} for text in said + filler)
    best = ana.recall("do I have any allergies?")[0]
    assert (best.memory.text, best.score > 0.5) == (said[1], True)


def test_a_prompt_from_a_small_store_leaves_out_what_matches_nothing(ana):
    topics = ["taxes", "my bicycle chain", "a git rebase", "the boiler", "our passports", "chess openings"]
    chatter = [f"I spent day {day} on {topic}" for day in range(12) for topic in topics]
    ana.add_messages({"content": text, "session": text} for text in ["I loved the Thai restaurant", *chatter])
    hits = ana.context("Book me a restaurant").hits
    assert hits[0].memory.text == "I loved the Thai restaurant"
    assert len(hits) <= 15
