"""Editing an SQL file changes the database, unless the edit would weaken it."""

import psycopg
import pytest

from reticent import Conflict, NotFound, Reticent, Unavailable
from reticent.db.schema import code, script
from tests.support import postgres, texts


@pytest.fixture(scope="module")
def database(url):
    with postgres.hosted_database(url) as hosted, Reticent(hosted) as store:
        store.scope(user="ana").remember("My PIN is 4411")
        yield hosted


@pytest.fixture
def edit(monkeypatch):
    """Makes this process a build whose SQL differs."""

    def edit_files(old, new):
        files = code.load_packaged().files
        if old is None:
            edited = {**files, "zz_added": new}
        else:
            edited = {name: text.replace(old, new) for name, text in files.items()}
        assert edited != files
        build = code.Code(edited)
        monkeypatch.setattr(code, "load_packaged", lambda: build)

    return edit_files


def applied(url):
    return postgres.value(url, "SELECT count(*) FROM reticent.code_versions")


@pytest.mark.slow
def test_edited_body_is_applied_without_locking_a_table_or_losing_its_role(empty_database, edit, connect):
    with Reticent(empty_database) as store:
        note = store.scope(user="ana").remember("My PIN is 4411")
    edit("PERFORM _no_such_memory(memory_id::text);", "PERFORM _fail('NotFound', 'Edited');")

    with connect(empty_database).transaction() as reading:
        reading.connection.execute("LOCK reticent.memories IN ACCESS SHARE MODE")
        with Reticent(empty_database, tenant="other") as other, pytest.raises(NotFound, match="Edited"):
            other.scope(user="ana").get(note.id)

    Reticent(empty_database).close()
    assert applied(empty_database) == 2


@pytest.mark.slow
def test_changed_signature_leaves_no_old_function_and_keeps_the_callers(empty_database, edit, connect):
    with Reticent(empty_database) as store:
        store.scope(user="ana").remember("My PIN is 4411")
        login = store.keys.create_login("reports").secret
    postgres.query(empty_database, "GRANT EXECUTE ON FUNCTION reticent.upkeep TO pg_monitor")
    edit("FUNCTION upkeep()", "FUNCTION upkeep(added integer DEFAULT 0)")

    Reticent(empty_database).close()

    found = """SELECT pronargs, has_function_privilege('pg_monitor', oid, 'EXECUTE')
               FROM pg_proc WHERE proname = 'upkeep'"""
    assert postgres.query(empty_database, found) == [(1, True)]
    assert len(postgres.call(connect(login), "recall", query="PIN", user_id="ana")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("CALL _set_scope_owner('_get');", "", "_get no longer runs as the scope role"),
        (
            "text LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp",
            "text LANGUAGE sql STABLE SECURITY DEFINER",
            "does not set search_path",
        ),
        (
            "RETURNS SETOF memories LANGUAGE sql STABLE",
            "RETURNS SETOF memories LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp",
            "_versions no longer runs as its caller",
        ),
        ("ON memories FOR SELECT USING (", "ON memories FOR SELECT USING (true OR", "can read memories"),
        (None, "CREATE POLICY open ON users FOR SELECT USING (true);", "open on users does not depend"),
        (None, "CREATE POLICY open ON memories FOR INSERT WITH CHECK (true);", "open on memories does not"),
        (None, "ALTER TABLE memories DISABLE ROW LEVEL SECURITY;", "memories does not force"),
        (None, "GRANT SELECT (text) ON memories TO PUBLIC;", "PUBLIC has SELECT on memories.text"),
        (None, "GRANT CREATE ON SCHEMA reticent TO anon;", "anon has CREATE on the schema"),
        (None, "GRANT EXECUTE ON FUNCTION recall TO anon;", "anon has EXECUTE on recall"),
        (None, "CALL _grant_to_scope('UPDATE ON memories');", "has UPDATE on memories"),
        (None, "DROP TRIGGER no_deletion ON access_log;", "lost its trigger no_deletion"),
    ],
)
def test_edit_that_weakens_security_is_rolled_back(database, edit, old, new, cause):
    edit(old, new)

    with pytest.raises(Conflict, match=f"would weaken.*{cause}"):
        Reticent(database)

    assert applied(database) == 1
    assert postgres.query(database, "SELECT * FROM reticent._leaking_tables()") == []


@pytest.mark.slow
def test_older_release_does_not_replace_a_newer_ones_functions(empty_database, edit, monkeypatch):
    edit("There is no memory %L", "No memory %L")
    monkeypatch.setattr(script, "release", lambda: "0.10.0")
    Reticent(empty_database).close()
    monkeypatch.undo()

    with pytest.raises(Conflict, match=r"newer release, Reticent 0\.10\.0"):
        Reticent(empty_database)
    with pytest.raises(RuntimeError, match="newer release"):
        postgres.psql(empty_database, script.for_psql(script.latest_version()))
    assert applied(empty_database) == 1


@pytest.mark.slow
def test_older_build_of_the_same_release_goes_back_only_when_told_to(empty_database, edit, monkeypatch):
    Reticent(empty_database).close()
    edit("There is no memory %L", "No memory %L")
    Reticent(empty_database).close()
    monkeypatch.undo()

    with pytest.raises(Conflict, match="later build"):
        Reticent(empty_database)
    postgres.psql(empty_database, script.for_psql(script.latest_version()))
    Reticent(empty_database).close()


@pytest.mark.slow
def test_without_automatic_migration_opening_changes_nothing(empty_database, edit, cli, monkeypatch):
    monkeypatch.setenv("RETICENT_DATABASE_URL", empty_database)
    monkeypatch.setenv("RETICENT_AUTO_MIGRATE", "false")
    with pytest.raises(Unavailable, match=r"version 0 of \d+.*reticent db migrate"):
        Reticent()
    assert postgres.value(empty_database, "SELECT to_regnamespace('reticent')") is None

    cli("db", "migrate")
    with Reticent() as store:
        store.scope(user="ana").remember("I keep bees")
        assert texts(store.scope(user="ana").recall("bees")) == ["I keep bees"]

    edit("There is no memory %L", "No memory %L")
    with pytest.raises(Unavailable, match="functions are not this release's"):
        Reticent()


@pytest.mark.slow
def test_upgrade_drops_no_view_of_the_users(empty_database, edit):
    Reticent(empty_database).close()
    postgres.query(
        empty_database, "CREATE VIEW public.mine AS SELECT id FROM reticent.recall(user_id => 'ana')"
    )
    edit(None, "CREATE TYPE _added AS (id uuid);")

    with pytest.raises(Conflict, match=r"view public\.mine depends on.*Drop those objects"):
        Reticent(empty_database)

    with psycopg.connect(empty_database) as connection:
        assert connection.execute("SELECT * FROM mine").fetchall() == []
