"""Upgrades, downgrades and backups keep who may read a chat's history and a named audience."""

import pytest

from reticent import Reticent, ReticentError, database_admin
from reticent.backups import commands
from tests.release.releases import RELEASES, STORED
from tests.support import postgres, texts


def read(store, **scope):
    return sorted(texts(store.scope(**scope).memories()))


@pytest.mark.slow
def test_participants_of_a_released_store_keep_its_history_and_newcomers_do_not_get_it(url):
    with postgres.hosted_database(url) as restored:
        commands.restore(STORED / "0.1.0.backup", database_url=restored)
        with Reticent(restored) as store:
            chats = store.chats.list()
            before = {chat.id: read(store, chat=chat.id) for chat in chats}
            assert "The shed needs paint" in before["owners"]
            assert any(chat.strangers and "The gutter leaks" in before[chat.id] for chat in chats)
            store.projects.add("villa", "cat")
            for chat in chats:
                store.chats.add(chat.id, "cat")
                assert "chat" not in {one.visibility for one in store.scope(chat=chat.id).memories()}
            assert "The shed needs paint" in read(store, user="ana", project="villa")
            assert "The shed needs paint" not in read(store, user="cat", project="villa")
            for chat in chats:
                store.chats.remove(chat.id, "cat")
            assert {chat.id: read(store, chat=chat.id) for chat in chats} == before


@pytest.mark.slow
def test_backup_keeps_periods_groups_audiences_and_holds(empty_database, url, tmp_path):
    def seen(store):
        people = {user: read(store, user=user) for user in ("ana", "ben", "cat", "eva")}
        return people, read(store, chat="room"), store.groups.list(), store.chats.list()

    with Reticent(empty_database) as store:
        store.groups.put("hr", members=["eva", "dana"])
        room = store.scope(user="ana", chat="room")
        for people, strangers, text in ((["ben", "dana"], False, "Early"), (["cat"], True, "Late")):
            store.chats.put("room", participants=["ana", *people], strangers=strangers)
            room.remember(text)
        store.users.put("ana", role="employee")
        note = store.scope(user="ana").remember("For HR", audience={"groups": ["hr"], "users": ["dana"]})
        commands.back_up(tmp_path / "backup", database_url=empty_database)
        store.privacy.erase(user="dana", immediately=True)
        store.privacy.hold(group="hr", reason="Case 7")
        commands.export_log(tmp_path / "log", database_url=empty_database)
        store.chats.add("room", "ben")
        expected = seen(store)

    with postgres.hosted_database(url) as restored:
        commands.restore(tmp_path / "backup", tmp_path / "log", database_url=restored)
        with Reticent(restored) as store:
            store.chats.add("room", "ben")
            assert seen(store) == expected
            assert expected[0]["ben"] == ["Early"]
            assert store.scope(user="ana").get(note.id).audience["users"] == []
            assert [(hold.subject_kind, hold.subject) for hold in store.privacy.holds()] == [("group", "hr")]
            assert store.debug.drift(full=True).findings == []


CLOSINGS = {
    "newcomer": lambda store: store.chats.add("room", "cat"),
    "stranger": lambda store: store.chats.put("room", strangers=True),
    "audience": lambda store: store.scope(user="ana").remember("For staff", audience={"staff": True}),
}


@pytest.mark.slow
@pytest.mark.parametrize("closing", CLOSINGS)
def test_going_back_is_refused_while_it_would_open_a_memory(url, monkeypatch, closing):
    with postgres.hosted_database(url) as own:
        monkeypatch.setenv("RETICENT_DATABASE_URL", own)
        with Reticent(own) as store:
            store.chats.put("room", participants=["ana", "ben"])
            store.scope(user="ben", chat="room").remember("Early")
            CLOSINGS[closing](store)
        with pytest.raises(ReticentError, match="more readers"):
            database_admin.migrate_to(RELEASES[0].schema_version)
        with Reticent(own, auto_migrate=False) as store:
            assert read(store, user="ben") == ["Early"]
            store.chats.put("room", history="shared")
            store.privacy.erase(user="ana", immediately=True)
        database_admin.migrate_to(RELEASES[0].schema_version)
        with Reticent(own) as store:
            assert read(store, chat="room") == ["Early"]
            assert store.debug.drift(full=True).findings == []
