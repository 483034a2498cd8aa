"""Erasure, merging users and legal holds, where memories have named audiences or chats have newcomers."""

import json
from datetime import timedelta

import pytest

from reticent import Conflict, InvalidInput, NotFound
from tests.privacy.test_no_trace import dumped
from tests.support import texts

# No other test may use it: the whole of a shared database is searched for it.
DANA = "wqzdana"


def read(store, **scope):
    return sorted(texts(store.scope(**scope).memories()))


def erase(store, **subject):
    erasure = store.privacy.erase(immediately=True, **subject)
    assert store.privacy.receipt(erasure.id).complete
    assert store.debug.drift(full=True).findings == []
    return erasure


def answer_with_a_purged_source(store, clock, user, source, **scope):
    reply = {"role": "assistant", "content": "Noted, thanks", "derived_from": [source.id]}
    store.scope(user=user, **scope).add_messages([{"content": "Anything new?"}, reply])
    store.scope(user=source.user).forget(source.id)
    clock.advance(days=31)
    store.jobs.run("expire")


@pytest.fixture
def office(store):
    for user in ("ana", "eva", "raj"):
        store.users.put(user, role="employee")
    store.groups.put("hr", members=["eva"])
    return store


@pytest.mark.slow
def test_erased_user_is_in_no_audience_and_the_others_keep_reading(office, clock):
    office.users.put(DANA, role="employee")
    office.groups.add("hr", DANA)
    office.chats.put("old", participants=["ana", DANA])
    office.scope(user="ana", chat="old").remember("From the old chat")
    office.chats.remove("old", DANA)
    ana, both = office.scope(user="ana"), {"users": [DANA, "raj"]}
    answer_with_a_purged_source(office, clock, "raj", ana.remember("The gate code is 4417", audience=both))
    note = ana.remember("Version one", audience=both)
    ana.revise(note.id, "Version two")
    office.scope(user="raj").remember("Derived", derived_from=[note.id])
    ana.remember("For HR", audience={"groups": ["hr"]})
    forgotten = ana.remember("Forgotten", audience=both)
    ana.forget(forgotten.id)
    office.scope(user=DANA).remember("Her own", audience={"users": ["raj"]})

    receipt = office.privacy.receipt(erase(office, user=DANA).id)

    assert [receipt.found[name] for name in ("audiences", "group_members", "former_participants")] == [
        3,
        1,
        1,
    ]
    assert DANA not in dumped(clock.url)
    assert read(office, user="raj") == ["Anything new?", "Derived", "Noted, thanks", "Version two"]
    assert texts(office.scope(user="raj").history(note.id)) == ["Version one", "Version two"]
    assert office.scope(user="raj").recall("version two")[0].memory.id == note.id
    ana.restore(forgotten.id)
    assert ana.get(forgotten.id).audience["users"] == ["raj"]
    office.users.put(DANA, role="employee")
    office.chats.add("old", DANA)
    assert read(office, user=DANA) == []


def test_erasure_that_makes_two_audiences_equal_ends_neither_note(office):
    office.users.put("dana")
    ana = office.scope(user="ana")
    ana.remember("The usual plan", key="plan", audience={"staff": True})
    ana.remember("The gold plan", key="plan", audience={"staff": True, "users": ["dana"]})
    erase(office, user="dana")
    assert read(office, user="raj") == ["The gold plan", "The usual plan"]
    ana.remember("The new plan", key="plan", audience={"staff": True})
    assert read(office, user="raj") == ["The new plan"]


def test_note_that_only_the_erased_user_could_read_is_a_mention(office):
    office.users.put("dana")
    note = office.scope().remember("Your results are in", audience={"users": ["dana"]})
    erasure = erase(office, user="dana")
    assert erasure.mentions == [note.id]
    office.privacy.erase_mentions(erasure.id, erasure.mentions, immediately=True)
    assert office.privacy.receipt(erasure.id).mentions_remaining == 0


def test_wording_that_comes_back_reaches_no_new_reader(office):
    office.users.put("ben")
    ana = office.scope(user="ana")
    note = ana.remember("Our floor is 900", visibility="team")
    office.scope(user="raj").revise(note.id, "The price is 1200")
    ana.revise(note.id, audience={"users": ["ben", "eva"]})
    office.users.put("max", role="employee")
    erasure = office.privacy.erase(user="raj")
    assert [read(office, user=user) for user in ("eva", "ben", "max")] == [["Our floor is 900"], [], []]
    office.privacy.restore(erasure.id)
    assert read(office, user="ben") == ["The price is 1200"]


@pytest.mark.parametrize("had_strangers", [False, True])
def test_stranger_takes_over_the_erased_members_presence(office, had_strangers):
    office.chats.put("room", participants=["ana"], strangers=True)
    room = office.scope(user="ana", chat="room")
    room.remember("Before")
    office.chats.put("room", participants=["ana", "dana"], strangers=had_strangers)
    room.remember("During")
    assert erase(office, user="dana").stranger_chats == ([] if had_strangers else ["room"])
    room.remember("After")
    assert read(office, chat="room") == ["After", "During"]
    office.chats.put("room", strangers=False)
    assert read(office, chat="room") == ["After", "Before", "During"]


def test_caller_is_told_which_chats_get_a_stranger(office):
    office.chats.put("room", participants=["ana", "raj"])
    office.chats.put("own", participants=["raj"])
    office.scope(user="raj", chat="own").remember("Mine")
    assert office.privacy.preview(user="raj").stranger_chats == ["room"]
    assert office.privacy.preview(user="raj", types=["task"]).stranger_chats == []
    erasure = office.privacy.erase(user="raj")
    assert erasure.stranger_chats == ["room"]
    office.chats.put("later", participants=["eva", "raj"])
    assert office.privacy.execute(erasure.id, immediately=True).stranger_chats == ["later", "room"]
    assert [chat.id for chat in office.chats.list() if chat.strangers] == ["later", "room"]
    erase(office, chat="room")
    assert office.privacy.get(erasure.id).stranger_chats == ["later"]


def test_command_line_names_the_chats_that_get_a_stranger(open_store, cli):
    store = open_store()
    store.chats.put("<room>", participants=["ana", "raj"])
    assert "purge gives these chats a stranger" in cli("privacy", "preview", "--user", "raj")
    assert "\n  <room>\n" in cli("privacy", "erase", "--user", "raj", "--immediately")
    cli("chats", "put", "<room>", "--no-strangers")
    assert not store.chats.get("<room>").strangers


@pytest.mark.parametrize("subject", [{"chat": "room"}, {"project": "villa"}, {"agent": "bot"}])
def test_other_subjects_take_their_periods_and_audiences_along(office, subject):
    office.projects.put("villa", members=["ana", "eva", "raj"])
    office.chats.put("room", participants=["ana", "raj"], project="villa")
    room = office.scope(user="ana", chat="room", agent="bot")
    room.remember("Early")
    office.chats.remove("room", "raj")
    room.remember("Late")
    room.remember("For HR", audience={"groups": ["hr"]})
    office.scope(user="ana").remember("Elsewhere", audience={"groups": ["hr"]})
    assert erase(office, **subject).memories == 3
    assert texts(office.scope(user="eva").memories(projects="*")) == ["Elsewhere"]


def test_merge_unites_presence_groups_and_audiences(office, clock):
    office.users.put("eva2", role="employee")
    ana = office.scope(user="ana")
    source = ana.remember("The gate code is 4417", audience={"users": ["eva2", "raj"]})
    answer_with_a_purged_source(office, clock, "eva2", source)
    office.groups.put("legal", members=["eva2"])
    for people, text in ((["eva2"], "First"), ([], "Between"), (["eva"], "Last")):
        office.chats.put("room", participants=["ana", *people])
        office.scope(user="ana", chat="room").remember(text)
    ana.remember("For legal", audience={"groups": ["legal"]})
    ana.remember("Old desk", key="desk", audience={"users": ["eva"]})
    desk = ana.remember("New desk", key="desk", audience={"users": ["eva2"]})
    office.scope(user="eva2").remember("To Raj", audience={"users": ["raj"]})
    before = {user: set(read(office, user=user)) for user in ("eva", "eva2")}

    planned = office.users.merge("eva2", into="eva", dry_run=True)
    merged = office.users.merge("eva2", into="eva")

    after = read(office, user="eva")
    assert after == ["Anything new?", "First", "For legal", "Last", "New desk", "Noted, thanks", "To Raj"]
    ever = {*after, "Old desk"}
    assert merged.gains == planned.gains == {user: len(ever - had) for user, had in before.items()}
    assert ana.get(desk.id).audience["users"] == office.groups.get("legal").members == ["eva"]
    assert read(office, user="raj") == ["To Raj"]
    assert office.debug.drift(full=True).findings == []
    office.chats.remove("room", "eva")
    office.chats.add("room", "eva")
    assert read(office, user="eva") == after


def test_merge_of_two_former_participants_keeps_both_periods(office):
    for people, text in ((["eva"], "First"), (["raj"], "Second"), ([], "Third")):
        office.chats.put("room", participants=["ana", *people])
        office.scope(user="ana", chat="room").remember(text)
    assert office.users.merge("raj", into="eva").gains == {}
    office.chats.add("room", "eva")
    assert read(office, user="eva") == ["First", "Second"]


def test_hold_on_a_group_keeps_what_is_shared_with_it(office, clock):
    ana = office.scope(user="ana")
    soon = clock.now() + timedelta(hours=1)
    ana.remember("A complaint", audience={"groups": ["hr"]}, expires_at=soon)
    ana.remember("Lunch", audience={"users": ["eva"]}, expires_at=soon)
    hold = office.privacy.hold(group="hr", reason="Case 7")
    clock.advance(days=1)
    assert read(office, user="eva") == ["A complaint"]
    with pytest.raises(Conflict, match=hold.id):
        office.privacy.erase(user="ana", immediately=True)
    assert [(one.subject_kind, one.subject) for one in office.audit.report().holds] == [("group", "hr")]
    [entry] = office.audit.compliance_log(action="hold").items
    assert entry.subject.startswith("g_")
    office.privacy.release(hold.id)
    assert read(office, user="eva") == []
    with pytest.raises(NotFound, match="Did you mean 'hr'"):
        office.privacy.hold(group="HR", reason="Case 8")
    with pytest.raises(InvalidInput, match="a chat or a group"):
        office.privacy.hold(group="hr", user="ana", reason="Case 8")


def test_persons_export_has_nothing_that_is_closed_to_them(office):
    office.chats.put("room", participants=["ana", "ben"])
    report = office.scope(user="ana").remember("Raj is under review", audience={"groups": ["hr"]})
    office.scope(user="eva").remember("So Raj is under review", derived_from=[report.id])
    office.scope(user="eva").remember("For Ana", audience={"users": ["ana"]})
    office.scope(user="ben", chat="room").remember("Hello")
    office.chats.remove("room", "ben")
    office.chats.add("room", "raj", history=True)

    def export(user):
        return json.loads(b"".join(office.privacy.export(user=user)))

    assert export("eva")["profile"]["groups"] == ["hr"]
    office.groups.remove("hr", "eva")
    assert [(one["text"], one["audience"]) for one in export("eva")["memories"]] == [
        (None, None),
        ("For Ana", {"users": ["ana"], "groups": [], "staff": False}),
    ]
    assert export("ben")["memories"][0]["readers"] == {"users": ["ana", "ben"], "strangers": False}
    assert export("raj")["memories"] == []
