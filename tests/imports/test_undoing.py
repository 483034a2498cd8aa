"""Undoing the narrowing of an import."""

import pytest

from reticent import Conflict, Forbidden, NotFound
from reticent.access.removal import remove_record
from reticent.core.client import invoke
from reticent.imports.operations import list_narrowed_imports, undo_narrowing
from tests.imports.test_importing import chat
from tests.imports.test_round_trip import exported, restore


def undo(scope, id):
    return invoke(scope, undo_narrowing, id=id)


def readers(store):
    return [
        user.id
        for user in store.users
        if store.scope(user=user.id).recall("the key", projects="*", chats="*")
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"visibility": "team"},
        {"visibility": "private"},
        {"audience": {"users": ["eli"]}},
        {"tags": ["payroll"]},
    ],
)
@pytest.mark.parametrize("owner", ["ana", None])
def test_undoing_leaves_the_import_as_it_was_and_is_logged(villa, change, owner):
    ana = villa.scope(user="ana")
    id = villa.scope(user=owner, service=not owner).import_file(chat(), visibility="public", tags=["old"]).id
    before, everyone = list(ana.memories()), readers(villa)
    ana.narrow_import(id, **change)
    assert (readers(villa) != everyone, invoke(ana, list_narrowed_imports)) == (True, {id})

    assert undo(ana, id) == 5

    assert (list(ana.memories()), readers(villa), invoke(ana, list_narrowed_imports)) == (
        before,
        everyone,
        set(),
    )
    [entry] = villa.audit.compliance_log(action="memory.widen").items
    assert (entry.reference, entry.details) == (id, {"undoes": "narrowing"})


def test_narrowings_are_undone_one_at_a_time(villa):
    ana = villa.scope(user="ana")
    id = ana.import_file(chat(), visibility="public").id
    ana.import_file(chat(), visibility="team")
    ana.narrow_import(id, visibility="private")
    assert (undo(ana, id), readers(villa)) == (5, ["ana", "eli", "max"])
    assert (undo(ana, id), readers(villa)) == (5, ["ana", "ben", "cat", "eli", "max"])
    with pytest.raises(Conflict, match="no narrowing"):
        undo(ana, id)


def test_export_is_narrowed_by_a_tag_that_its_owner_lacks_and_that_is_undone(store, open_store, tenant):
    store.users.put("ana", role="employee")
    store.scope(user="ana").remember("The key is under the mat", visibility="team")
    other = open_store(tenant=f"{tenant}-other")
    other.tags.restrict("payroll")
    id = restore(other.scope(), exported(store)).id
    assert restore(other.scope(), exported(store), tags=["payroll"]).narrowed == 1
    assert (undo(other.scope(), id), [one.tags for one in other.scope().memories()]) == (1, [[]])


def test_what_was_revised_or_derived_for_the_fewer_readers_stays_narrow(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    id = ana.import_file(chat(), visibility="team").id
    ana.narrow_import(id, visibility="private")
    first, second, *_ = ana.memories()
    ana.revise(first.id, "A secret")
    ana.remember("Another secret", derived_from=[second.id])
    assert (undo(ana, id), ["secret" in one.text for one in eli.memories()]) == (4, [False] * 4)


def test_only_those_who_may_change_the_memories_undo(villa):
    id = villa.scope(user="ana").import_file(chat(), visibility="team").id
    villa.scope(user="ana").narrow_import(id, audience={"users": ["eli", "max"]})
    for user in ("eli", "max", "ben"):
        with pytest.raises((NotFound, Conflict)):
            undo(villa.scope(user=user), id)
    villa.users.put("ana", role="client")
    with pytest.raises(Forbidden, match="client"):
        undo(villa.scope(user="ana"), id)


def test_chat_gets_it_back_without_its_newcomer(villa):
    room = villa.scope(user="ana", chat="staff")
    id = room.import_file(chat()).id
    room.narrow_import(id, visibility="private")
    villa.chats.add("staff", "ben")
    assert (undo(villa.scope(user="ana"), id), readers(villa)) == (5, ["ana", "eli"])


@pytest.mark.parametrize(
    ("leave", "left"),
    [
        (lambda store: store.privacy.erase(user="cat", immediately=True), []),
        (lambda store: invoke(store, remove_record, kind="user", id="cat"), []),
        (lambda store: store.users.merge("cat", "ben"), ["ben"]),
    ],
    ids=["erased", "removed", "merged"],
)
def test_saved_audience_follows_a_user_who_goes(villa, leave, left):
    ana = villa.scope(user="ana")
    id = ana.import_file(chat(), audience={"users": ["cat"]}).id
    ana.narrow_import(id, visibility="private")
    leave(villa)
    undo(ana, id)
    assert [one.audience["users"] for one in ana.memories()] == [left] * 5
