import hashlib
import subprocess
from pathlib import Path

import pytest

from reticent import Conflict, InvalidInput, Reticent
from reticent.db.pool import Pool
from reticent.db.schema import script
from reticent.db.schema.migrations import migrations
from reticent.db.schema.runner import migrate
from tests.support import clusters, interfaces, postgres, texts

LATEST = len(migrations())


def checksum(migrations):
    return hashlib.sha256("".join(migration.checksum for migration in migrations).encode()).hexdigest()


def test_new_migrations_are_numbered_without_a_gap_and_can_be_reversed():
    for migration in migrations()[44:]:
        assert migration.up or migration.data, migration.version
        assert bool(migration.up) == bool(migration.down), migration.version


def test_released_migrations_are_not_edited():
    assert checksum(migrations()[:44]) == "034612f1c0e0c1a98f3c253a3430e34985e4688ebfc5df45b98656bc2548a46e"


@pytest.mark.slow
def test_each_reverse_restores_the_schema_before(empty_database):
    database = Pool(empty_database, Path(), 1)
    versions = [0, *(migration.version for migration in migrations() if migration.up)]
    before = {}
    for version in versions[:-1]:
        migrate(database, 0)
        migrate(database, version)
        before[version] = postgres.schema(empty_database)
    migrate(database, 0)
    migrate(database)
    for month in [table for table in postgres.tables(empty_database) if table.startswith("access_log_")]:
        postgres.query(empty_database, f"DROP TABLE reticent.{month}")
    postgres.query(empty_database, "REVOKE ALL ON SCHEMA reticent FROM authenticated, service_role")
    for version in reversed(versions[:-1]):
        migrate(database, version)
        assert postgres.schema(empty_database) == before[version], version
    assert migrate(database) == (0, LATEST)
    assert migrate(database) == (LATEST, LATEST)


@pytest.mark.slow
def test_going_back_restores_the_declared_spelling_of_restricted_tags(empty_database):
    with Reticent(empty_database) as store:
        store.tags.restrict("Payroll")
        store.users.put("ana", role="employee", clearances=["Payroll"])
        store.users.put("eli", role="employee")
        store.scope(user="ana").remember("Eli earns 5000", visibility="team", tags=["Payroll"])

    migrate(Pool(empty_database, Path(), 1), 49)

    held = "SELECT restricted_tags FROM reticent.spaces WHERE id IN (SELECT space FROM reticent.memories)"
    assert postgres.query(empty_database, held) == [(["Payroll"],)]
    with Reticent(empty_database) as store:
        assert [len(list(store.scope(user=user).memories())) for user in ("ana", "eli")] == [1, 0]


def test_data_migration_cannot_be_passed_over(empty_database):
    database = Pool(empty_database, Path(), 1)
    migrate(database, 42)
    with pytest.raises(InvalidInput, match=r"Migration 44.*latest version first"):
        migrate(database, 44)


@pytest.mark.slow
def test_file_for_another_version_fails_and_changes_nothing(empty_database):
    migrate(Pool(empty_database, Path(), 1), 42)
    before = postgres.schema(empty_database)

    with pytest.raises(RuntimeError, match=r"upgrades schema version 43.*is at version 42.*--after 42"):
        postgres.psql(empty_database, script.for_psql(43))

    assert postgres.schema(empty_database) == before
    postgres.psql(empty_database, script.for_psql(42))
    Reticent(empty_database, auto_migrate=False).close()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("DELETE FROM reticent.migrations WHERE version = 43", "skipped migration 43"),
        ("UPDATE reticent.migrations SET checksum = 'other' WHERE version = 3", r"3 \(memories\) was edited"),
    ],
)
def test_skipped_or_edited_migration_is_noticed(empty_database, damage, cause):
    with Reticent(empty_database) as store:
        postgres.query(empty_database, damage)
        (check,) = [check for check in store.debug.doctor() if check.name == "migrations"]
    assert check.status == "failed"
    with pytest.raises(Conflict, match=cause):
        Reticent(empty_database)


@pytest.mark.slow
def test_processes_that_migrate_at_once_all_succeed(empty_database, monkeypatch):
    monkeypatch.setenv("RETICENT_DATABASE_URL", empty_database)
    processes = [
        subprocess.Popen([*interfaces.RETICENT, "db", "migrate"], stdout=subprocess.PIPE) for _ in range(3)
    ]

    said = [process.communicate()[0].decode() for process in processes]

    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sum("it was at 0" in text for text in said) == 1


@pytest.mark.slow
def test_database_of_a_newer_release_is_refused_by_name(empty_database):
    Reticent(empty_database).close()
    postgres.query(empty_database, "INSERT INTO reticent.migrations VALUES (999, 'future', '9.1.0')")
    with pytest.raises(Conflict, match=r"newer release, Reticent 9\.1\.0.*Upgrade"):
        Reticent(empty_database)


@pytest.mark.slow
def test_dump_restores_into_a_working_store(empty_database, url):
    with Reticent(empty_database) as store:
        store.scope(user="ana").remember("My puppy hates thunder")
    dump = subprocess.check_output([clusters.chosen_programs() / "pg_dump", empty_database])
    with postgres.database(url) as copy:
        psql = [clusters.chosen_programs() / "psql", "-qX", "-v", "ON_ERROR_STOP=1", copy]
        subprocess.run(psql, input=dump, check=True, stdout=subprocess.DEVNULL)
        with Reticent(copy) as store:
            assert texts(store.scope(user="ana").recall("dog")) == ["My puppy hates thunder"]
            assert store.scope(user="ben").recall("dog") == []
