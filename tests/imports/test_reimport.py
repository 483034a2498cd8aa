import io

import pytest

from tests.imports.test_importing import LINES, as_json, chat, greeted
from tests.support import texts

ROWS = ["text,date,team", "The margin is 30%,2024-01-13,a", "Tiles cost 5,,b"]


def table():
    return io.BytesIO("\n".join(ROWS).encode())


def mem0(text, updated_at, **more):
    memory = {"id": "m1", "memory": text, "user_id": "ana", "created_at": "2024-01-01T00:00:00Z"}
    return as_json([memory | {"updated_at": updated_at} | more])


@pytest.mark.parametrize(("file", "name", "count"), [(chat, "_chat.txt", 5), (table, "notes.csv", 2)])
@pytest.mark.parametrize(
    "narrower", [{"visibility": "private"}, {}, {"visibility": "team", "tags": ["payroll"]}]
)
def test_import_with_a_narrower_audience_narrows_what_is_stored(villa, file, name, count, narrower):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    ana.import_file(file(), name=name, visibility="team")
    before = [(one.id, one.valid_from) for one in eli.memories()]

    preview = ana.import_file(file(), name=name, dry_run=True, **narrower)
    assert (preview.added, preview.narrowed, len(list(eli.memories()))) == (0, count, count)
    report = ana.import_file(file(), name=name, **narrower)

    assert (report.added, report.updated, report.narrowed, report.unchanged) == (0, count, count, 0)
    assert [
        *eli.memories(),
        *eli.recall("margin parcel"),
        *eli.memories(known_at=max(at for _, at in before)),
    ] == []
    assert [(one.id, one.valid_from) for one in ana.memories()] == before
    assert ana.import_file(file(), name=name, **narrower).unchanged == count
    assert not villa.debug.drift().findings


@pytest.mark.parametrize(("file", "name"), [(chat, "_chat.txt"), (table, "notes.csv")])
def test_import_never_widens_and_says_so(villa, file, name):
    ana = villa.scope(user="ana")
    ana.import_file(file(), name=name)
    report = ana.import_file(file(), name=name, visibility="team")
    assert (report.added, list(villa.scope(user="eli").memories())) == (0, [])
    assert "already here for fewer readers" in report.warnings[0]


def test_service_finds_its_restricted_notes_again(villa):
    added = [
        villa.scope().import_file(table(), name="a.csv", tags=tags).added
        for tags in (["payroll"], ["payroll"], [])
    ]
    assert (added, list(villa.scope(user="eli").memories())) == ([2, 0, 0], [])


def test_forgotten_message_is_narrowed_too(villa):
    ana = villa.scope(user="ana")
    ana.import_file(chat(), visibility="team")
    ana.forget(first := next(ana.memories()).id)
    ana.import_file(chat(), visibility="private")
    ana.restore(first)
    assert list(villa.scope(user="eli").memories()) == []


def test_default_keeps_the_visibility_that_one_message_was_given(villa):
    ana = villa.scope(user="ana")
    ana.import_file(chat())
    ana.revise(next(ana.memories()).id, visibility="team")
    assert ana.import_file(chat()).narrowed == 0
    assert texts(villa.scope(user="eli").memories()) == ["The parcel came yesterday"]


def test_chat_that_went_to_the_team_for_want_of_a_user_moves_to_its_owner(villa):
    ana = villa.scope(user="ana")
    villa.scope().import_file(chat())
    assert ana.import_file(chat(), dry_run=True).added == 0
    report = ana.import_file(chat())
    assert (report.added, report.narrowed, list(villa.scope(user="eli").memories())) == (0, 5, [])
    assert len(ana.messages(next(ana.memories()).session)) == 4


def test_client_and_colleague_take_nothing_from_another_import(villa):
    villa.scope().import_file(chat())
    assert villa.scope(user="ben").import_file(chat()).warnings == []
    villa.scope().import_file(table(), name="a.csv")
    report = villa.scope(user="eli").import_file(table(), name="a.csv")
    assert "from another import, for more readers" in report.warnings[0]
    assert len(list(villa.scope().memories())) == 7


def test_mem0_memory_that_is_the_teams_moves_to_the_owner_who_is_named(store):
    export = [{"id": "m1", "memory": "Her card ends in 4242", "run_id": "run-2"}]
    store.scope().import_file(as_json(export), visibility="team")
    assert store.scope().import_file(as_json(export), users={"run-2": "ben"}).narrowed == 1
    assert (list(store.scope().memories()), len(list(store.scope(user="ben").memories()))) == ([], 1)


def test_later_mem0_export_revises_a_memory_and_an_earlier_one_does_not_undo_it(store, ana):
    store.scope().import_file(mem0("Lives in Porto", "2024-01-01T00:00:00Z"))
    (note,) = ana.memories()
    for dry_run in (True, False):
        later = mem0("Lives in Madrid", "2024-06-01T00:00:00Z", expiration_date="2999-01-01")
        report = store.scope().import_file(later, dry_run=dry_run)
        assert (report.added, report.updated) == (0, 1)
    assert store.scope().import_file(mem0("Lives in Porto", "2024-01-01T00:00:00Z")).unchanged == 1

    assert [(one.id, one.text, one.expires_at.year) for one in ana.memories()] == [
        (note.id, "Lives in Madrid", 2999)
    ]
    assert texts(ana.memories(as_of="2024-03-01")) == ["Lives in Porto"]
    assert ana.recall("which city in Spain?")[0].memory.text == "Lives in Madrid"


def test_mem0_export_without_times_revises_once(ana):
    updated = [ana.import_file(mem0(text, None)).updated for text in ("Porto", "Madrid", "Porto")]
    assert (updated, texts(ana.memories())) == ([0, 1, 0], ["Madrid"])


def test_mem0_export_keeps_a_later_correction_made_here(ana):
    ana.import_file(mem0("Lives in Porto", "2024-01-01T00:00:00Z"))
    ana.revise(next(ana.memories()).id, "Lives in Oslo")
    assert ana.import_file(mem0("Lives in Madrid", "2024-06-01T00:00:00Z")).skipped == {"diverged": 1}
    assert texts(ana.memories()) == ["Lives in Oslo"]


def test_mem0_memory_that_was_stored_twice_keeps_only_its_later_text(ana):
    for text, at in (("Lives in Porto", "2024-01-01T00:00:00Z"), ("Lives in Madrid", "2024-06-01T00:00:00Z")):
        ana.remember(
            text, source="mem0", valid_from="2024-01-01", metadata={"mem0_id": "m1", "updated_at": at}
        )
    ana.import_file(mem0("Lives in Madrid", "2024-06-01T00:00:00Z"))
    assert texts(ana.memories()) == ["Lives in Madrid"]


def sessions(scope):
    return sorted(texts(scope.messages(name)) for name in {one.session for one in scope.memories()})


@pytest.mark.parametrize("first_name", ["_chat.txt", "WhatsApp Chat with Ben.txt"])
@pytest.mark.parametrize("first", [greeted("Ben")[1:], greeted("Ben")[:3], greeted("Ben")[1:3]])
def test_nameless_chat_that_begins_with_anothers_message_is_whole_and_apart(ana, first_name, first):
    second = [*greeted("Cat")[1:3], "13/01/2024, 09:06 - Cat: Who is this?"]
    for added in ((len(first), 3), (0, 0)):
        reports = [
            ana.import_file(chat(first), name=first_name),
            ana.import_file(chat(second), name="_chat.txt"),
        ]
        assert tuple(report.added for report in reports) == added
    later = [*second, "13/01/2024, 09:07 - Ana: Ana"]
    assert ana.import_file(chat(later), name="_chat.txt").added == 1
    assert sessions(ana) == sorted([line.rpartition(": ")[2] for line in lines] for lines in (first, later))


def test_nameless_export_that_goes_on_from_a_chats_end_joins_it_and_says_so(ana):
    ana.import_file(chat(LINES[:4]), name="_chat.txt")
    report = ana.import_file(chat(LINES[2:6]), name="_chat.txt")
    assert (report.added, "(2 in all)" in report.warnings[0]) == (1, True)
    assert sessions(ana) == [["The parcel came yesterday", "ok", "ok", "See you"]]
