"""Imports under named audiences and chat history."""

import pytest

from reticent import InvalidInput
from tests.documents.test_audiences import BEN, BOTH, CAT, readers
from tests.imports.test_importing import LINES, as_json, chat
from tests.imports.test_reimport import mem0, table
from tests.support import texts

FILES = pytest.mark.parametrize(("file", "name", "count"), [(chat, "_chat.txt", 5), (table, "notes.csv", 2)])


def count_for(store, user):
    return len(list(store.scope(user=user).memories(projects="*")))


@FILES
@pytest.mark.parametrize("owner", ["ana", None])
def test_import_for_an_audience_is_stored_once_narrowed_and_never_widened(villa, file, name, count, owner):
    writer = villa.scope(user=owner) if owner else villa.scope()
    report = writer.import_file(file(), name=name, audience=BOTH)
    assert report.added == writer.import_file(file(), name=name, audience=BOTH).unchanged == count
    assert readers(villa) == {"ben", "cat", owner} - {None}

    assert writer.import_file(file(), name=name, audience=CAT).narrowed == count
    assert "fewer readers" in writer.import_file(file(), name=name, audience=BOTH).warnings[0]
    assert writer.import_file(file(), name=name, visibility="team").skipped["other audience"] == count
    assert (readers(villa), count_for(villa, "cat")) == ({"cat", owner} - {None}, count)
    assert not villa.debug.drift().findings

    assert writer.forget_import(report.id) == count
    assert writer.import_file(file(), name=name, audience=CAT).skipped["forgotten"] == count
    assert readers(villa) == set()


def test_two_audiences_each_get_their_own_notes(villa):
    villa.scope().import_file(table(), name="prices.csv", audience=CAT)
    report = villa.scope().import_file(table(), name="prices.csv", audience=BEN)
    assert (report.added, count_for(villa, "cat"), count_for(villa, "ben")) == (2, 2, 2)
    assert "or other ones" in report.warnings[0]


def test_import_is_narrowed_only_to_present_readers(villa, open_remote):
    villa.groups.put("hr", members=["eli", "max"])
    ana = open_remote(villa).scope(user="ana")
    id = ana.import_file(chat(), name="_chat.txt", audience={"staff": True}).id
    with pytest.raises(InvalidInput, match="do not have now"):
        ana.narrow_import(id, audience=CAT)
    assert ana.narrow_import(id, audience={"groups": ["hr"]}) == 5
    assert ana.narrow_import(id, audience={"users": ["eli"]}) == 5
    with pytest.raises(InvalidInput, match="fewer readers"):
        ana.narrow_import(id, visibility="team")
    assert (readers(villa), ana.imports()[0].visibilities) == ({"ana", "eli"}, ["shared"])
    assert ana.narrow_import(id, visibility="private") == 5
    assert readers(villa) == {"ana"}


def test_chats_import_is_not_narrowed_to_a_newcomer(villa):
    room = villa.scope(user="ana", chat="staff")
    id = room.import_file(chat(), name="_chat.txt").id
    villa.chats.add("staff", "ben")
    with pytest.raises(InvalidInput, match="do not have now"):
        room.narrow_import(id, audience=BEN)
    assert room.narrow_import(id, audience={"users": ["eli"]}) == 5


@FILES
@pytest.mark.parametrize("first", [{}, {"visibility": "team"}])
@pytest.mark.parametrize("user", ["ana", None])
def test_importing_again_after_a_join_neither_doubles_nor_opens(villa, file, name, count, first, user):
    room = villa.scope(user=user, chat="staff")
    room.import_file(file(), name=name, **first)
    villa.chats.add("staff", "ben")
    assert room.import_file(file(), name=name).added == 0
    assert (readers(villa), count_for(villa, "eli")) == ({"ana", "eli"}, count)


@pytest.mark.parametrize("user", ["eli", "ben", None])
def test_later_export_from_someone_else_adds_only_what_is_new(villa, user):
    villa.scope(user="ana", chat="staff").import_file(chat(LINES[:4]), name="_chat.txt")
    villa.chats.add("staff", "ben")
    report = villa.scope(user=user, chat="staff").import_file(chat(), name="_chat.txt")
    assert (report.added, report.unchanged, report.skipped.get("other audience")) == (2, 3, None)
    assert "before someone joined" in report.warnings[-1]
    assert (count_for(villa, "ben"), count_for(villa, "eli")) == (2, 5)


def test_later_edit_keeps_the_audience_of_a_message_with_no_owner(villa):
    def export(text, **more):
        said = {"id": 1, "type": "message", "date": "2024-01-13T09:00:00", "from": "Ben", "from_id": "user1"}
        return as_json(
            {"name": "Deal", "type": "private_group", "id": 7, "messages": [said | {"text": text} | more]}
        )

    villa.scope().import_file(export("It is 800"), name="result.json", audience=CAT)
    villa.scope().import_file(export("It is 900", edited="2024-01-14T09:00:00"), name="result.json")
    assert (readers(villa), texts(villa.scope(user="cat").memories())) == ({"cat"}, ["It is 900"])


def test_memory_that_names_its_owner_stays_private_and_the_report_says_so(villa):
    report = villa.scope().import_file(mem0("Likes tea", "2024-01-02T00:00:00Z"), format="mem0", audience=CAT)
    assert (readers(villa), "stay private" in report.warnings[0]) == ({"ana"}, True)
