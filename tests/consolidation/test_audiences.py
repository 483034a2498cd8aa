"""What consolidation makes has exactly the readers of its sources."""

import pytest

from reticent import Conflict
from tests.consolidation.test_consolidation import consolidate, summaries
from tests.support import texts

PRICE = [{"content": "Our lowest price is 80 euros."}, {"content": "Never quote under that floor."}]
WELCOME = [{"content": "Welcome to the group, Ben."}, {"content": "The viewing is on Friday."}]


@pytest.mark.slow
def test_each_period_gets_a_summary_and_a_newcomer_reads_only_theirs(villa, clock):
    room = villa.scope(user="ana", chat="staff")
    room.add_messages(PRICE, session="s")
    villa.chats.add("staff", "ben")
    room.add_messages(WELCOME, session="s")
    clock.advance(days=31)
    assert (consolidate(villa), consolidate(villa)) == ({"summaries": 2}, {})

    assert ["80 euros" in text for text in texts(summaries(room))] == [False]
    assert "80 euros" not in room.context("What was the price?").text
    assert len(summaries(villa.scope(user="eli", project="villa"))) == 2
    villa.chats.add("staff", "ben", history=True)
    recent = room.context("Where were we?").text.split("</recent_summary>")[0]
    assert recent.index("80 euros") < recent.index("on Friday")


@pytest.mark.slow
def test_ended_period_of_a_running_session_is_summarised_whole(villa, clock):
    room = villa.scope(user="ana", chat="staff")
    room.add_messages(PRICE)
    villa.chats.add("staff", "ben")
    clock.advance(days=8)
    room.add_messages(WELCOME)
    assert (consolidate(villa), consolidate(villa)) == ({"summaries": 1}, {})
    assert summaries(room) == []


@pytest.mark.parametrize(
    ("readers", "expected"),
    [
        ({"audience": {"users": ["cat"]}}, {"ana", "cat"}),
        ({"audience": {"groups": ["hr"]}}, {"ana", "eli"}),
        ({"visibility": "team", "tags": ["Payroll", "prices"]}, {"ana"}),
    ],
)
def test_summary_has_its_messages_readers_and_is_made_once(villa, clock, readers, expected):
    villa.groups.put("hr", members=["eli"])
    villa.scope(user="ana").add_messages(PRICE, session="s", **readers)
    clock.advance(days=31)
    assert (consolidate(villa), consolidate(villa)) == ({"summaries": 1}, {})
    assert {user for user in ("ana", "ben", "cat", "eli") if summaries(villa.scope(user=user))} == expected


def test_notes_are_merged_and_flagged_only_within_an_audience_and_a_period(villa):
    room, ana = villa.scope(user="ana", chat="staff"), villa.scope(user="ana")
    room.remember_many(["The gate opens at 9.", "the gate opens at 9"])
    villa.chats.add("staff", "ben")
    room.remember("The gate opens at 9!")
    ana.remember_many({"text": f"The rent is {n} euros", "audience": {"users": ["cat"]}} for n in (800, 900))
    ana.remember("the rent is 800 euros.", audience={"users": ["ben"]})

    assert consolidate(villa) == {"merges": 1, "contradictions": 1}
    kinds = {
        user: [review.kind for review in villa.scope(user=user).reviews().items]
        for user in ("ben", "cat", "eli")
    }
    assert kinds == {"ben": [], "cat": ["contradiction"], "eli": ["merge"]}
    assert texts(room.memories()) == ["The gate opens at 9!"]


def test_pattern_is_not_published_once_its_note_has_a_named_audience(villa):
    villa.projects.put("mill", members=["ana"])
    notes = [
        villa.scope(user="ana", project=project).remember("Order tiles six weeks ahead", visibility="team")
        for project in ("villa", "farm", "mill")
    ]
    assert consolidate(villa) == {"patterns": 1}
    ana = villa.scope(user="ana")
    ana.revise(notes[0].id, audience={"users": ["max"]})
    with pytest.raises(Conflict, match="fewer readers"):
        ana.approve(ana.reviews().items[0].id)
