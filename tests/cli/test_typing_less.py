"""The list of commands, and shortened ids."""

from itertools import pairwise

import pytest

from reticent import Reticent


def test_help_lists_every_command_under_a_task(cli):
    shown = cli("--help")
    assert "forget-about" in shown.partition("Correct and forget:")[2].partition("\n\n")[0]
    assert "Other commands" not in shown


@pytest.mark.slow
def test_a_memory_is_found_forgotten_and_restored_by_the_start_of_its_id(cli, ana):
    note = ana.remember("I drink oolong.")
    assert "oolong" in cli("get", note.id[:6].upper(), "--user", "ana")
    cli("forget", note.id[:9], "--user", "ana")
    assert not ana.recall("oolong")
    cli("restore", note.id[:10], "--user", "ana")
    cli("remember", "I drink sencha.", "--supersedes", note.id[:8], "--user", "ana")
    assert [memory.text for memory in ana.memories()] == ["I drink sencha."]


def test_keys_and_imports_are_found_by_the_start_of_their_ids(cli, store, ana, tmp_path):
    key = store.keys.create("old")
    cli("keys", "revoke", key.id[:8])
    assert all(one.revoked_at for one in store.keys.list())
    (tmp_path / "chat.txt").write_text("13/01/2024, 09:00 - Ben: The key is under the mat\n")
    cli("imports", "forget", ana.import_file(tmp_path / "chat.txt").id[:8], "--user", "ana")
    assert not list(ana.memories())


def test_a_short_id_gives_no_more_access_than_the_whole_one(cli, ana, url):
    note = ana.remember("I drink oolong.")
    assert "NotFound" in cli.run("get", note.id[:8], "--user", "ben").err
    with Reticent(url, tenant=f"other-{note.id}") as other:
        foreign = other.scope(user="ana").remember("I drink mate.")
    assert "No id starts with" in cli.run("get", foreign.id[:13], "--user", "ana").err


@pytest.mark.slow
def test_a_start_that_two_ids_share_changes_nothing(cli, ana):
    ids = []
    while not (shared := [a[:4] for a, b in pairwise(sorted(ids)) if a[:4] == b[:4]]):
        ids += [memory.id for memory in ana.add_messages([{"content": "ok"}] * 100)]
    assert "More than one id" in cli.run("forget", shared[0], "--user", "ana").err
    assert len(list(ana.memories())) == len(ids)
