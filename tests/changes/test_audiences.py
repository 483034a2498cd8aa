"""Changes, links and history under chat history, named audiences and `chats`."""

import pytest

from reticent import NotFound
from tests.changes.test_changes import EVER
from tests.support import texts


def afters(events):
    return [event.after for event in events]


def test_newcomer_sees_no_earlier_change_link_or_version(villa):
    room = villa.scope(user="ana", chat="staff")
    floor = room.remember("The floor is 80", key="floor")
    villa.chats.add("staff", "ben")
    later = room.remember("The floor is private", key="floor")
    ana = villa.scope(user="ana", project="villa")
    ana.link(later.id, "cites", floor.id)
    ana.revise(floor.id, metadata={"checked": True}, valid_from=floor.valid_from)

    assert [(event.change, event.before, event.after) for event in room.changes(EVER)] == [
        ("created", None, "The floor is private")
    ]
    assert (room.links(later.id), len(ana.links(later.id))) == ([], 1)
    with pytest.raises(NotFound):
        room.history(floor.id)


def test_changes_of_a_shared_memory_reach_its_audience_only(villa):
    villa.scope(user="ana").remember("For Cat", audience={"users": ["cat"]})
    assert [afters(villa.scope(user=user).changes(EVER)) for user in ("cat", "eli")] == [["For Cat"], []]


@pytest.mark.parametrize("chats", [["deal"], "*"])
def test_chats_opens_another_chat_to_every_read_that_takes_projects(villa, tmp_path, chats):
    villa.chats.put("deal", participants=["ana", "eli", "cat"])
    deal, room = villa.scope(user="cat", chat="deal"), villa.scope(user="ana", chat="staff")
    budget, plan = deal.remember_many(["The budget is 9,000", "Build in May"])
    deal.link(plan.id, "depends_on", budget.id)
    assert room.changes(EVER) == []
    assert afters(room.changes(EVER, chats=chats)) == [budget.text, plan.text]
    assert afters(room.changes(EVER, query="budget", chats=chats))[0] == budget.text
    assert next(room.follow(since=EVER, chats=chats)).after == budget.text
    assert len(room.links(plan.id, chats=chats)) == len(room.history(plan.id, chats=chats)) == 1
    assert texts(room.dependents(budget.id, chats=chats)) == [plan.text]

    (tmp_path / "brief.md").write_text("Two floors.")
    deal.ingest(tmp_path / "brief.md")
    assert (room.documents(), len(room.documents(chats=chats))) == ([], 1)
    assert room.read_document("brief.md", chats=chats) == "Two floors."
