import pytest

from reticent import InvalidInput
from tests.imports.test_importing import as_json, chat
from tests.support import texts

EXPORT = [
    {"id": "1", "memory": "Likes tea", "user_id": "ana", "run_id": "run-1"},
    {"id": "2", "memory": "Her card ends in 4242", "run_id": "run-2"},
    {"id": "3", "memory": "Refunds need approval", "agent_id": "billing"},
]


def test_mem0_memory_with_no_user_is_skipped_until_its_owner_is_named(store, ana):
    report = store.scope().import_file(as_json(EXPORT))
    assert (report.added, report.skipped) == (1, {"no owner": 2})
    assert "'billing', 'run-2'" in report.warnings[0]
    assert list(store.scope().memories()) == []

    report = store.scope().import_file(as_json(EXPORT), users={"run-2": "ben"})
    assert (report.added, report.skipped) == (1, {"no owner": 1})
    assert [(one.text, one.visibility) for one in store.scope(user="ben").memories()] == [
        ("Her card ends in 4242", "private")
    ]
    assert texts(ana.memories()) == ["Likes tea"]


def test_memories_with_no_user_are_shared_only_on_request(store):
    with pytest.raises(InvalidInput, match="2 of its records name no owner"):
        store.scope().import_file(as_json(EXPORT[1:]))
    store.scope().import_file(as_json(EXPORT), visibility="team")
    assert sorted(texts(store.scope().memories())) == ["Her card ends in 4242", "Refunds need approval"]


def test_memory_with_no_user_belongs_to_the_user_who_imports_it(ana):
    assert ana.import_file(as_json(EXPORT)).added == 3
    assert {one.visibility for one in ana.memories()} == {"private"}


def test_speaker_left_out_of_the_map_does_not_reach_the_team(store):
    report = store.scope().import_file(chat(), users={"Ben": "ben"})
    assert (report.added, report.skipped["no owner"]) == (3, 2)
    assert "'Ana'" in report.warnings[0]
    assert list(store.scope().memories()) == []
