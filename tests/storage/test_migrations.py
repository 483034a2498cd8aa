import re
import subprocess
from pathlib import Path

import pytest

from reticent import Conflict, Reticent
from reticent.db import private
from reticent.db.database import Database
from reticent.db.schema.migrations import migrations
from reticent.db.schema.runner import migrate
from tests.support import clusters, faces, postgres, texts

LATEST = len(migrations())


def schema(url):
    dump = subprocess.check_output([private.binaries() / "pg_dump", "--schema-only", url], text=True)
    return re.sub(r"(?m)^\\(un)?restrict .*$", "", dump)


def test_migrations_are_numbered_without_a_gap():
    assert [migration.version for migration in migrations()] == list(range(1, LATEST + 1))


@pytest.mark.slow
def test_each_reverse_restores_the_schema_before(empty_database):
    database = Database(empty_database, Path(), 1)
    before = []
    for version in range(LATEST):
        before.append(schema(empty_database))
        migrate(database, version + 1)
    for version in reversed(range(LATEST)):
        migrate(database, version)
        assert schema(empty_database) == before[version], version
    assert migrate(database) == (0, LATEST)
    assert migrate(database) == (LATEST, LATEST)


def test_processes_that_migrate_at_once_all_succeed(empty_database, monkeypatch):
    monkeypatch.setenv("RETICENT_DATABASE_URL", empty_database)
    processes = [
        subprocess.Popen([*faces.RETICENT, "db", "migrate"], stdout=subprocess.PIPE) for _ in range(3)
    ]

    said = [process.communicate()[0].decode() for process in processes]

    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sum("it was at 0" in text for text in said) == 1


def test_database_of_a_newer_release_is_refused_by_name(empty_database):
    Reticent(empty_database).close()
    postgres.query(empty_database, "INSERT INTO reticent.migrations VALUES (999, 'future', '9.1.0')")
    with pytest.raises(Conflict, match=r"newer release, Reticent 9\.1\.0.*Upgrade"):
        Reticent(empty_database)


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
