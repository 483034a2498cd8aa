"""Memories for named people and groups."""

import pytest

from reticent import Conflict, Forbidden, InvalidInput, NotFound

PEOPLE = {
    "ana": "employee",
    "raj": "employee",
    "eva": "employee",
    "boss": "admin",
    "cy": "client",
    "di": "client",
}


@pytest.fixture(autouse=True)
def team(store):
    store.apply(
        {
            "users": {name: {"role": role} for name, role in PEOPLE.items()},
            "groups": {"hr": {"members": ["eva"]}},
        }
    )


def readers(store, memory):
    return {name for name in PEOPLE if memory.id in {found.id for found in store.scope(user=name).memories()}}


@pytest.mark.parametrize(
    ("audience", "expected"),
    [
        ({"users": ["raj"]}, {"ana", "raj"}),
        ({"groups": ["hr"]}, {"ana", "eva"}),
        ({"users": ["cy"], "staff": True}, {"ana", "raj", "eva", "boss", "cy"}),
        ({}, {"ana"}),
    ],
)
def test_an_audience_admits_the_owner_and_those_named(store, audience, expected):
    note = store.scope(user="ana").remember("A note", audience=audience)
    assert note.visibility == "shared"
    assert readers(store, note) == expected
    assert bool(store.scope().recall("note")) == audience.get("staff", False)


def test_groups_are_read_at_each_call(store):
    note = store.scope(user="cy").remember("A complaint", audience={"groups": ["hr"]})
    store.groups.add("hr", "raj")
    assert store.groups.remove("hr", "eva").members == ["raj"]
    assert readers(store, note) == {"cy", "raj"}


def test_each_person_in_a_room_may_be_admitted_by_another_part(store):
    store.scope(user="ana").remember("The ticket", audience={"users": ["cy"], "groups": ["hr"]})
    store.chats.put("room", participants=["ana", "cy", "eva"])
    room = store.scope(chat="room")
    assert room.recall("ticket")
    store.chats.put("room", strangers=True)
    assert not room.recall("ticket")
    store.chats.put("room", strangers=False, participants=["ana", "cy", "eva", "raj"])
    assert not room.recall("ticket")


def test_staff_are_told_of_an_unknown_name(store):
    with pytest.raises(NotFound, match="user 'rja'"):
        store.scope(user="ana").remember("A note", audience={"users": ["rja"]})
    with pytest.raises(NotFound, match="group 'rh'"):
        store.scope(user="ana").remember("A note", audience={"groups": ["rh"]})


def test_a_client_learns_nothing_about_who_exists(store):
    client, errors = store.scope(user="cy"), set()
    for name in ("di", "nobody"):
        with pytest.raises(Forbidden) as refusal:
            client.remember("Hello", audience={"users": [name]})
        errors.add(str(refusal.value).replace(f"'{name}'", ""))
    assert len(errors) == 1
    notice = store.scope(user="ana").remember("A notice", audience={"users": ["cy", "di"]})
    assert client.get(notice.id).audience["users"] == ["cy"]
    store.chats.put("pair", participants=["cy", "di"])
    assert readers(store, client.remember("Hello", audience={"users": ["di"]})) == {"cy", "di"}


@pytest.mark.parametrize(
    "fields",
    [
        {"visibility": "shared"},
        {"visibility": "team", "audience": {"staff": True}},
        {"audience": {"user": ["raj"]}},
    ],
)
def test_an_audience_that_makes_no_sense_is_refused(store, fields):
    with pytest.raises(InvalidInput, match="audience"):
        store.scope(user="ana").remember("A note", **fields)


def test_only_the_owner_widens_and_that_is_logged(store):
    ana = store.scope(user="ana")
    note = ana.remember("A note", audience={"users": ["raj", "eva"]})
    with pytest.raises(Forbidden):
        store.scope(user="raj").revise(note.id, visibility="team")
    assert ana.revise(note.id, "A new text").audience == note.audience
    ana.revise(note.id, audience={"users": ["raj"]})
    assert readers(store, note) == {"ana", "raj"}
    assert ana.revise(note.id, visibility="team").audience is None
    logged = [entry.details for entry in store.audit.compliance_log().items if entry.action == "memory.widen"]
    assert logged == [{"from": "shared", "to": "team", "version": 4}]


def test_keys_supersedes_and_duplicates_stay_within_an_audience(store):
    ana = store.scope(user="ana")
    first = ana.remember("Open", key="state", audience={"users": ["raj"]})
    assert ana.remember("Open", key="state", audience={"users": ["raj"]}).id == first.id
    other = ana.remember("Open", key="state", audience={"users": ["eva"]})
    closed = ana.remember("Closed", key="state", audience={"users": ["raj"]})
    assert {note.id for note in ana.memories()} == {other.id, closed.id}
    with pytest.raises(Forbidden, match="same audience"):
        ana.remember("Reopened", supersedes=closed.id, audience={"users": ["eva"]})


def test_messages_take_readers_for_the_call_and_one_by_one(store):
    messages = [
        {"content": "For HR", "ref": "1"},
        {"content": "For me", "visibility": "private", "tags": ["b"]},
    ]
    ana = store.scope(user="ana")
    for_hr, for_me = ana.add_messages(messages, audience={"groups": ["hr"]}, tags=["a"])
    assert (readers(store, for_hr), readers(store, for_me), for_me.tags) == (
        {"ana", "eva"},
        {"ana"},
        ["a", "b"],
    )
    assert ana.add_messages(messages[:1], audience={"groups": ["hr"]}) == [for_hr]
    with pytest.raises(Conflict, match="another audience"):
        ana.add_messages(messages[:1], visibility="private")


def test_a_service_can_forget_what_it_wrote_for_an_audience(store):
    note = store.scope().remember("For Raj", audience={"users": ["raj"]})
    assert readers(store, note) == {"raj"}
    assert not store.scope().recall("Raj")
    store.scope().forget(note.id)
    assert readers(store, note) == set()
