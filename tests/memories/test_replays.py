"""A replayed write or a repeated import undoes no forgetting and no erasure."""

import io
import json
from datetime import UTC, datetime

import psycopg
import pytest

from reticent import Conflict, Forbidden
from tests.support import postgres
from tests.support.platforms import everything

OLD = "2024-01-13T09:00:00Z"
CHAT = "13/01/2024, 09:00 - {0}: The code is zqxwombat\n13/01/2024, 09:01 - Ana: Thanks a lot\n"
FILES = {
    "notes.csv": "text\nThe code is zqxwombat\nThanks a lot\n",
    "messages.csv": "speaker,text\nBen,The code is zqxwombat\nAna,Thanks a lot\n",
    "WhatsApp Chat with Ben.txt": CHAT.format("Ben"),
    "mem0.json": json.dumps(
        [
            {"id": str(id), "memory": text, "user_id": "ana", "created_at": OLD}
            for id, text in enumerate(["The code is zqxwombat", "Thanks a lot"])
        ]
    ),
}
MANUAL = "# House\n\n## Safe\n\nThe code is zqxwombat.\n\n## Pool\n\nIt opens at 8."

before_and_after_purge = pytest.mark.parametrize("is_purged", [False, True])


def imported(scope, name, content=None, **options):
    return scope.import_file(io.BytesIO((content or FILES[name]).encode()), name=name, **options)


def ingested(scope, content=MANUAL, **options):
    return scope.ingest(io.BytesIO(content.encode()), name="house.md", **options)


def texts(scope):
    return sorted(memory.text.rpartition("\n")[2] for memory in scope.memories())


@pytest.fixture
def purge(store, url, tenant):
    def purge_forgotten():
        earlier = (
            "UPDATE reticent.memories SET forgotten_at = forgotten_at - interval '31 days' WHERE tenant = %s"
        )
        postgres.query(url, earlier, [tenant])
        store.jobs.run("expire")
        assert "zqxwombat" not in everything(url, tenant)

    return purge_forgotten


@pytest.fixture
def forget_code(purge):
    def forget(scope, is_purged=False):
        [memory] = [memory for memory in scope.memories() if "zqxwombat" in memory.text]
        scope.forget(memory.id)
        if is_purged:
            purge()
        return memory

    return forget


@before_and_after_purge
@pytest.mark.parametrize("name", FILES)
def test_forgotten_record_is_skipped_until_the_caller_brings_it_back(ana, forget_code, name, is_purged):
    imported(ana, name)
    forget_code(ana, is_purged)
    for dry_run in (True, False):
        report = imported(ana, name, dry_run=dry_run)
        assert (report.found, report.added, report.unchanged, report.skipped) == (1, 0, 1, {"forgotten": 1})
    assert imported(ana, name, bring_back="forgotten", dry_run=True).added == 1
    assert texts(ana) == ["Thanks a lot"]

    report = imported(ana, name, bring_back="forgotten")
    assert (report.added, report.unchanged, report.skipped) == (1, 1, {})
    assert "zqxwombat" in ana.recall("the code")[0].memory.text
    assert imported(ana, name).unchanged == 2


@before_and_after_purge
def test_renamed_contact_does_not_bring_a_forgotten_message_back(ana, forget_code, is_purged):
    imported(ana, "WhatsApp Chat with Ben.txt")
    forget_code(ana, is_purged)
    report = imported(ana, "WhatsApp Chat with Benjamin.txt", CHAT.format("Benjamin"))
    assert report.skipped == {"forgotten": 1}
    assert set(texts(ana)) == {"Thanks a lot"}


def test_forgotten_note_stays_out_in_every_version_and_under_other_options(ana, store):
    store.users.put("ana", role="employee")
    imported(ana, "notes.csv")
    note = next(one for one in ana.memories() if "zqxwombat" in one.text)
    ana.forget(ana.revise(note.id, "The code is 9900").id)
    assert imported(ana, "notes.csv", visibility="team", tags=["x"]).skipped == {"forgotten": 1}


def test_forgotten_mem0_memory_stays_out_when_a_later_export_rewords_it(ana, forget_code):
    imported(ana, "mem0.json")
    forget_code(ana)
    assert imported(ana, "mem0.json", FILES["mem0.json"].replace("is zqxwombat", "was zqxwombat")).added == 0


def test_note_forgotten_while_its_import_runs_stays_forgotten(ana, forget_code, monkeypatch):
    monkeypatch.setattr("reticent.imports.importing._BATCH_DRAFTS", 1)
    rows = "text\nThe code is zqxwombat\nThanks a lot\nThe code is zqxwombat\n"
    report = imported(ana, "notes.csv", rows, progress=lambda done, total: done == 1 and forget_code(ana))
    assert (texts(ana), report.skipped) == (["Thanks a lot"], {"forgotten": 1})


def test_forgetting_affects_neither_other_users_nor_a_new_statement(store, ana, forget_code):
    imported(ana, "notes.csv")
    forget_code(ana)
    assert imported(store.scope(user="ben"), "notes.csv").added == 2
    assert ana.remember("The code is zqxwombat", source="csv").version == 1


def test_restoring_a_memory_removes_its_marks(ana, forget_code, url, tenant):
    imported(ana, "notes.csv")
    ana.restore(forget_code(ana).id)
    assert imported(ana, "notes.csv").unchanged == 2
    assert postgres.value(url, "SELECT count(*) FROM reticent.replay_marks WHERE tenant = %s", [tenant]) == 0


def test_marks_follow_a_merged_user(store, ana, forget_code):
    imported(ana, "notes.csv")
    forget_code(ana, is_purged=True)
    store.users.put("anabela")
    store.users.merge("ana", into="anabela")
    assert imported(store.scope(user="anabela"), "notes.csv").skipped == {"forgotten": 1}


def test_member_cannot_bring_back_what_another_forgot(villa, forget_code):
    ana, ben = (villa.scope(user=user, chat="owners") for user in ("ana", "ben"))
    imported(ana, "messages.csv")
    forget_code(ana)
    assert imported(ben, "messages.csv", bring_back="forgotten").skipped == {"forgotten": 1}


@before_and_after_purge
@pytest.mark.parametrize("known_by", [{"ref": "m1"}, {"at": OLD}, {"ref": "m1", "at": OLD}])
def test_replayed_forgotten_message_is_left_out_and_the_rest_is_stored(ana, forget_code, known_by, is_purged):
    message = {"content": "The code is zqxwombat", **known_by}
    ana.add_messages([message])
    forget_code(ana, is_purged)
    results = ana.add_messages([message, {"content": "Good morning"}])
    assert [one.version for one in results] == [0, 1]
    assert texts(ana) == ["Good morning"]


@before_and_after_purge
def test_forgotten_chunk_stays_out_of_later_versions(ana, forget_code, is_purged):
    ingested(ana)
    forget_code(ana, is_purged)
    report = ingested(ana)
    assert (report.unchanged, report.skipped) == (["house.md"], {"house.md": 1})
    assert ingested(ana, MANUAL.replace("House", "Villa").replace("8", "9")).changed == ["house.md"]
    assert texts(ana) == ["It opens at 9."]
    assert ingested(ana, bring_back="forgotten").skipped == {}
    assert texts(ana) == ["It opens at 8.", "The code is zqxwombat."]


@before_and_after_purge
def test_forgotten_shared_document_stays_out_for_colleagues_too(villa, purge, is_purged):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    ingested(ana, visibility="team")
    ana.forget_document("house.md")
    if is_purged:
        purge()
    for scope in (ana, eli):
        report = ingested(scope, visibility="team")
        assert (report.new, report.unchanged, report.added, report.skipped) == ([], [], 0, {"house.md": 2})
    assert ana.documents() == []
    assert ingested(eli, visibility="team", bring_back="forgotten").new == ["house.md"]


def test_pruned_file_returns_and_a_forgotten_one_does_not(ana, tmp_path):
    (file := tmp_path / "house.md").write_text(MANUAL)
    (tmp_path / "other.md").write_text("No dogs.")
    ana.ingest(tmp_path, name="docs")
    ana.forget_document("docs/other.md")
    file.unlink()
    assert ana.ingest(tmp_path, name="docs", prune=True).forgotten == ["docs/house.md"]
    file.write_text(MANUAL)
    report = ana.ingest(tmp_path, name="docs", prune=True)
    assert (report.new, report.skipped) == (["docs/house.md"], {"docs/other.md": 1})


@before_and_after_purge
@pytest.mark.parametrize("chat", [None, "owners"])
def test_replay_of_erased_messages_is_refused_and_new_ones_are_stored(villa, url, tenant, chat, is_purged):
    service = villa.scope(chat=chat) if chat else villa.scope()
    villa.users.put("ben", aliases=["phone:1"])
    said = [
        {"user": "ben", "content": "The code is zqxwombat", "ref": "m1", "at": OLD},
        {"user": "phone:1", "content": "It was zqxwombat", "at": OLD},
        {"role": "assistant", "content": "Noted: zqxwombat", "ref": "m2"},
    ]
    service.add_messages(said)
    villa.privacy.erase(user="ben", immediately=is_purged)
    for message in (*said, said[0] | {"content": "Edited: zqxwombat"}):
        with pytest.raises(Conflict, match=r"messages\[1\]: This was erased"):
            service.add_messages([{"user": "ana", "content": "Hello", "session": "other"}, message])
    if is_purged:
        assert "zqxwombat" not in everything(url, tenant)
        assert "ben" not in [user.id for user in villa.users.list()]
    ben = villa.scope(user="ben")
    ben.add_messages([{"content": "I am back", "ref": "m3", "at": datetime.now(UTC)}])
    assert texts(ben) == ["I am back"]


def test_message_from_before_an_erasure_that_arrives_late_is_refused(store, ana):
    ana.remember("I have a cat")
    store.privacy.erase(user="ana")
    with pytest.raises(Conflict, match="before an erasure"):
        ana.add_messages([{"content": "Still on its way", "at": OLD}])


def test_restored_erasure_lets_replays_through(store, ana):
    [stored] = ana.add_messages(said := [{"content": "Hello", "ref": "m1", "at": OLD}])
    store.privacy.restore(store.privacy.erase(user="ana").id)
    assert ana.add_messages(said) == [stored]


@before_and_after_purge
@pytest.mark.parametrize("name", FILES)
def test_import_does_not_bring_an_erased_user_back(store, ana, name, is_purged):
    imported(ana, name)
    store.privacy.erase(user="ana", immediately=is_purged)
    for bring_back in (None, "forgotten"):
        report = imported(ana, name, bring_back=bring_back)
        assert (report.added, report.skipped) == (0, {"erased": 2})
    assert [user.id for user in store.users.list()] == ([] if is_purged else ["ana"])
    assert imported(ana, name, bring_back="all").added == (2 if is_purged else 0)


@pytest.mark.parametrize("users", [{"Ben": "ben"}, None])
def test_erased_speaker_stays_out_with_or_without_the_mapping(store, users):
    store.users.put("ben", role="employee")
    name, chat = "WhatsApp Chat with Family.txt", CHAT.format("Ben")
    imported(store.scope(), name, chat, users={"Ben": "ben"}, visibility="team")
    store.privacy.erase(user="ben", immediately=True)
    assert imported(store.scope(), name, chat, users=users, visibility="team").skipped == {"erased": 1}
    assert (store.users.list(), texts(store.scope())) == ([], ["Thanks a lot"])


def test_erased_document_stays_out_for_its_owner_only(villa):
    ingested(villa.scope(user="ana"), visibility="team")
    villa.privacy.erase(user="ana", immediately=True)
    assert ingested(villa.scope(user="ana")).skipped == {"house.md": 2}
    assert "ana" not in [user.id for user in villa.users.list()]
    assert ingested(villa.scope(user="eli"), visibility="team").new == ["house.md"]


@before_and_after_purge
def test_own_export_brings_back_neither_the_erased_nor_their_profile(store, ana, is_purged):
    store.users.put("ana", goal="Learn zqxwombat")
    ana.remember("The code is zqxwombat")
    export = b"".join(store.privacy.export(user="ana")).decode()
    store.privacy.erase(user="ana", immediately=is_purged)
    report = imported(store.scope(), "ana.json", export)
    assert (report.added, report.skipped["erased"]) == (0, 1)
    assert [user.goal for user in store.users.list()] == ([] if is_purged else [None])
    assert imported(store.scope(), "ana.json", export, bring_back="all").added == is_purged


@before_and_after_purge
def test_own_export_does_not_undo_a_forgetting_unless_asked(store, ana, forget_code, is_purged):
    ana.remember("The code is zqxwombat")
    export = b"".join(store.privacy.export(user="ana")).decode()
    forget_code(ana, is_purged)
    assert (imported(ana, "ana.json", export).skipped, texts(ana)) == ({"forgotten": 1}, [])
    assert imported(ana, "ana.json", export, bring_back="forgotten").added == 1
    assert texts(ana) == ["The code is zqxwombat"]


@pytest.mark.slow
def test_option_works_over_http_and_erased_data_needs_the_compliance_right(store, open_remote, forget_code):
    ana = open_remote(store, rights=["read", "write"]).scope(user="ana")
    for bring, name in ((imported, ["notes.csv"]), (ingested, [])):
        bring(ana, *name)
        forget_code(ana)
        assert list(bring(ana, *name).skipped.values()) == [1]
        with pytest.raises(Forbidden, match="compliance"):
            bring(ana, *name, bring_back="all")
        assert bring(ana, *name, bring_back="forgotten").added > 0
        forget_code(ana)


def test_sql_functions_meet_the_same_marks(store, ana, forget_code):
    with psycopg.connect(store.keys.create_login("app", user="ana").secret, autocommit=True) as login:

        def versions(function, **arguments):
            return [row["version"] for row in postgres.call(login, function, **arguments)]

        document = {"name": "house", "chunks": ["The code is zqxwombat", "No dogs"]}
        versions("add_document", **document)
        forget_code(ana)
        assert versions("add_document", **document) == [0, 1]
        assert versions("add_document", **document, bring_back=True) == [1, 1]
        versions("add_message", content="Hello", ref="m1")
        store.privacy.erase(user="ana")
        with pytest.raises(psycopg.Error, match="was erased"):
            versions("add_message", content="Hello", ref="m1")
