from pathlib import Path

import pytest

from reticent import Forbidden, InvalidInput, NotFound
from tests.imports.test_importing import MEM0, as_json, chat, greeted
from tests.imports.test_round_trip import exported


def count(scope):
    return len(list(scope.memories()))


def test_import_is_forgotten_and_restored_as_a_whole(ana):
    report = ana.import_file(chat())
    ana.import_file(chat(greeted("Cat")))
    ana.forget(next(ana.memories()).id)

    assert (ana.forget_import(report.id), count(ana)) == (4, 4)
    assert [(one.format, one.memories, one.forgotten) for one in ana.imports()] == [
        ("whatsapp", 4, 0),
        ("whatsapp", 0, 5),
    ]
    assert (ana.restore_import(report.id), count(ana)) == (4, 8)
    assert ana.restore_import(report.id) == 0


def test_import_is_narrowed_as_a_whole_and_never_widened(villa):
    ana, eli, ben = (villa.scope(user=user) for user in ("ana", "eli", "ben"))
    id = ana.import_file(chat(), visibility="public").id
    assert (ana.narrow_import(id, visibility="team"), count(ben), count(eli)) == (5, 0, 5)
    with pytest.raises(Forbidden, match="another user's"):
        eli.narrow_import(id, visibility="private")
    with pytest.raises(Forbidden, match="clearance"):
        eli.narrow_import(id, tags=["payroll"])
    assert (ana.narrow_import(id, tags=["payroll"]), count(eli), count(ana)) == (5, 0, 5)
    with pytest.raises(InvalidInput, match="fewer readers"):
        ana.narrow_import(id, visibility="public")
    with pytest.raises(InvalidInput, match="visibility or tags"):
        ana.narrow_import(id)


def test_import_is_out_of_reach_of_those_who_may_not_forget_its_memories(villa, open_store, tenant):
    id = villa.scope(user="ana").import_file(chat()).id
    for scope in (
        villa.scope(user="max"),
        villa.scope(),
        open_store(tenant=f"{tenant}-other").scope(user="ana"),
    ):
        assert scope.imports() == []
        with pytest.raises(NotFound):
            scope.forget_import(id)
    with pytest.raises(NotFound):
        villa.scope().forget_import("chat.txt")


def test_service_forgets_what_it_imported_for_users(store, ana):
    id = store.scope().import_file(as_json(MEM0)).id
    assert [one.memories for one in ana.imports()] == [1]
    assert (store.scope().forget_import(id), count(ana)) == (2, 0)


def test_own_export_is_narrowed_by_tags_and_forgotten_as_a_whole(villa, open_store, tenant):
    villa.scope(user="ana").remember("Pay rises in May", visibility="team")
    other = open_store(tenant=f"{tenant}-other")
    other.tags.restrict("payroll")
    for project in ("villa", "farm"):
        other.projects.put(project)
    for name in ("owners", "staff"):
        other.chats.put(name, project="villa")
    Path("ana.json").write_bytes(exported(villa))
    other.scope().import_file("ana.json")
    report = other.scope().import_file("ana.json", tags=["payroll"])
    assert (report.narrowed, count(other.scope()), count(other.scope(user="ana"))) == (1, 0, 1)
    assert (other.scope().forget_import(report.id), count(other.scope(user="ana"))) == (1, 0)


@pytest.mark.slow
def test_commands_reach_a_whole_import(villa, cli):
    Path("chat.txt").write_bytes(chat().read())
    shown = cli("import", "chat.txt", "--user", "ana", "--visibility", "team")
    id = villa.scope(user="ana").imports()[0].id
    assert id in shown
    assert id in cli("imports", "list", "--user", "ana")
    assert cli.json("imports", "narrow", id, "--user", "ana", "--visibility", "private") == {"memories": 5}
    assert "Forgotten: 5" in cli("imports", "forget", id, "--user", "ana")
    assert "Restored: 5" in cli("imports", "restore", id, "--user", "ana")


def test_repeated_request_to_forget_an_import_is_not_applied_twice(api, ana):
    id = ana.import_file(chat()).id
    for _ in range(2):
        answer = api.delete(f"/v1/imports/{id}", params={"user": "ana"}, headers={"Idempotency-Key": "k"})
        assert answer.json() == {"memories": 5}
        ana.restore_import(id)
    assert count(ana) == 5
