"""The log and a user's list of readers name who really read."""

import json
import re
from contextlib import ExitStack, closing

import pytest

from reticent import Reticent
from reticent.core.credentials import RIGHTS
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.db.schema.migrations import migrations
from reticent.store import with_caller
from tests.support import interfaces, postgres


@pytest.fixture
def store(open_store):
    """The server uses the shared database, unlike this folder's other tests."""
    return open_store()


@pytest.fixture
def note(ana):
    return ana.remember("I am allergic to nuts")


@pytest.fixture
def sign_in(server):
    with ExitStack() as stack:

        def client_for(key):
            client = stack.enter_context(interfaces.client(server))
            client.post("/ui/sign-in", data={"key": key.secret})
            return client

        yield client_for


def words(response):
    assert response.status_code == 200
    return " ".join(re.sub(r"<[^>]+>", "", response.text).split())


@pytest.mark.parametrize("page", ["/ui/memories?q=nuts&", "/ui/mine?", "/ui/room?q=nuts&"])
def test_view_as_names_the_key_and_not_the_owner(store, ana, note, sign_in, page):
    key = store.keys.create("max", rights=RIGHTS)
    admin = sign_in(key)
    assert note.text in words(admin.get(f"{page}as=ana"))

    readings = ana.readers(note.id)
    assert {(one.user, one.credential, one.key_name, one.viewed_as) for one in readings} == {
        (None, key.id, "max", "ana")
    }
    row = store.audit.log(viewed_as="ana", memory=note.id).items[0]
    assert (row.user, row.key_name, store.audit.identify(row.viewed_as)) == (None, "max", "ana")
    assert key.id not in {row.credential for row in store.audit.log(user="ana").items}
    assert f"The key max, viewing as {row.viewed_as}" in words(admin.get("/ui/audit"))
    own = sign_in(store.keys.create("phone", user="ana"))
    for path in ("/ui/mine/readers", f"/ui/memories/one?id={note.id}"):
        assert "The holder of the key max, viewing as you" in words(own.get(path))


def test_own_dashboard_key_reads_as_its_user(store, ana, note, sign_in):
    own = sign_in(store.keys.create("phone", user="ana"))
    own.get("/ui/mine")
    assert {(one.user, one.key_name, one.viewed_as) for one in ana.readers(note.id)} == {
        ("ana", "phone", None)
    }
    assert "You (with the key phone)" in words(own.get("/ui/mine/readers?own=yes"))


def test_export_is_a_reading_by_the_key_that_made_it(store, ana, note, server):
    key = store.keys.create("dpo", rights=["compliance"])
    officer = store.authenticate(key.secret)
    b"".join(officer.privacy.export(user="ana"))
    with interfaces.client(server) as anyone:
        assert note.text in anyone.get(officer.privacy.export_link(user="ana").path).text

    assert [(one.operation, one.user, one.key_name, one.memory_ids) for one in ana.readers()] == 2 * [
        ("privacy.export", None, "dpo", [note.id])
    ]
    assert store.audit.log(memory=note.id).items[0].key_name == "dpo"
    accesses = json.loads(b"".join(store.privacy.export(user="ana", with_access=True)))["access"]
    assert [one["reader"]["key_name"] for one in accesses].count("dpo") == 2


def test_export_of_a_chat_is_told_to_each_owner(villa):
    for user in ("ana", "ben"):
        villa.scope(user=user, chat="owners").remember(f"From {user}")
    b"".join(villa.privacy.export(chat="owners"))
    for user in ("ana", "ben"):
        [reading] = villa.scope(user=user).readers()
        assert (reading.operation, reading.credential, len(reading.memory_ids)) == (
            "privacy.export",
            "database",
            1,
        )


def test_whoever_names_a_user_is_shown_beside_them(store, ana, note, cli):
    store.authenticate(store.keys.create("backend").secret).scope(user="ana").get(note.id)
    cli("recall", "nuts", "--user", "ana")
    assert [(one.user, one.key_name, one.source) for one in ana.readers()] == [
        ("ana", None, "cli"),
        ("ana", "backend", "library"),
    ]


def test_rating_and_revising_anothers_note_are_readings(villa, ana):
    note = ana.remember("The gate opens at 9", visibility="team")
    ana.revise(note.id, "The gate opens at 8")
    eli = villa.authenticate(villa.keys.create("eli's secret project", user="eli").secret).scope()
    eli.rate(note.id, 5)
    eli.revise(note.id, tags=["gate"])
    assert [(one.operation, one.user, one.key_name) for one in ana.readers()] == [
        ("revise", "eli", None),
        ("rate", "eli", None),
    ]


def test_debugging_a_users_recall_names_them_as_its_subject(store, note):
    store.debug.why(note.id, "nuts", user="ana")
    [row] = store.audit.log(operation="debug.why").items
    assert (row.user, store.audit.identify(row.subject)) == (None, "ana")


@pytest.mark.slow
def test_upgrade_corrects_the_rows_of_earlier_releases(empty_database, tmp_path):
    with Reticent(empty_database) as store:
        ana = store.scope(user="ana")
        note = ana.remember("I am allergic to nuts")
        admin = with_caller(store.authenticate(store.keys.create("max").secret), interface="dashboard")
        admin.scope(user="ana").get(note.id)
        app = store.authenticate(store.keys.create("backend").secret)
        app.scope(user="ana").recall("nuts", policy="default", source="dashboard")
        b"".join(store.privacy.export(user="ana"))

    [version] = [one.version for one in migrations() if one.name == "viewed_as"]
    with closing(Pool(empty_database, tmp_path, 1)) as database:
        runner.migrate(database, version - 1)
    postgres.query(
        empty_database,
        "UPDATE reticent.access_log SET owners = '{}', memory_ids = '{}' WHERE operation = 'privacy.export'",
    )

    with Reticent(empty_database) as store:
        ana = store.scope(user="ana")
        assert [(one.operation, one.user, one.key_name, one.viewed_as) for one in ana.readers()] == [
            ("privacy.export", None, None, None),
            ("recall", "ana", "backend", None),
            ("get", None, "max", "ana"),
        ]
