"""A database that a release made is upgraded in place, and nothing of it is lost."""

import json
import subprocess

import pytest

from reticent import Reticent
from reticent.backups import commands
from reticent.db import private
from reticent.db.schema import script
from tests.release import everything
from tests.release.releases import RELEASES
from tests.support import interfaces, office_files, postgres, texts

# It runs in the release, with the release's own statement of "every feature".
FILL = """
import json, pathlib, sys
from reticent import Reticent
from reticent.client import backups
from tests.release import everything

url = sys.argv[1]
key = everything.fill(url)
with Reticent(url) as store:
    login = store.keys.create_login("upgraded").secret
    pathlib.Path("ben.jsonl").write_bytes(b"".join(store.privacy.export(user="ben", format="jsonl")))
backups.back_up(pathlib.Path("backup"), database_url=url)
print(json.dumps({"key": key, "login": login, "seen": everything.read(url)}))
"""
INGEST = """
import sys
from reticent import Reticent

with Reticent(sys.argv[1]) as store:
    ana = store.scope(user="ana")
    for name in sys.argv[2:]:
        ana.ingest(name)
    for chunk in list(ana.memories()):
        if "zqxwombat" in chunk.text and chunk.document != "late.pdf":
            ana.forget(chunk.id)
"""
# One of each kind of object that a worker of 0.1.0 installed for its queue library.
JOB_QUEUE = """
SET search_path = reticent;
CREATE TYPE procrastinate_job_status AS ENUM ('todo', 'doing');
CREATE TYPE procrastinate_job_to_defer_v1 AS (task_name text);
CREATE TABLE procrastinate_jobs (id bigserial PRIMARY KEY, status procrastinate_job_status DEFAULT 'todo');
CREATE TABLE procrastinate_events (job_id bigint REFERENCES procrastinate_jobs);
CREATE FUNCTION procrastinate_notify_v1() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER procrastinate_notify AFTER INSERT ON procrastinate_jobs EXECUTE FUNCTION procrastinate_notify_v1();
CALL _seal();
"""


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.version)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def installed(release, tmp_path_factory):
    return release.install(tmp_path_factory.mktemp("release"))


@pytest.mark.slow
@pytest.mark.parametrize("way_up", ["opening", "psql"])
def test_upgraded_database_has_the_schema_of_a_fresh_one(release, empty_database, url, way_up):
    postgres.psql(empty_database, release.sql())
    postgres.psql(empty_database, JOB_QUEUE)
    if way_up == "opening":
        Reticent(empty_database).close()
    else:
        postgres.psql(empty_database, script.for_psql(release.schema_version))

    with postgres.database(url) as fresh:
        Reticent(fresh).close()
        assert postgres.schema(empty_database) == postgres.schema(fresh)
    Reticent(empty_database, auto_migrate=False).close()
    assert postgres.value(empty_database, "SELECT count(*) FROM reticent.keys WHERE is_gateway") == 1


@pytest.mark.slow
def test_stored_sql_is_the_releases(release, installed):
    assert installed.run("-m", "reticent", "db", "sql").stdout == release.sql()


@pytest.mark.slow
def test_store_of_the_release_is_upgraded_whole(release, installed, url, tmp_path, connect):
    with postgres.hosted_database(url) as old:
        made = json.loads(installed.run("-c", FILL, old).stdout)

        assert everything.as_known(everything.read(old), made["seen"]) == made["seen"]

        with Reticent(old) as store:
            assert (store.audit.verify().problems, store.debug.drift(full=True).findings) == ([], [])
            assert [check for check in store.debug.doctor() if check.status == "failed"] == []
            ana = store.authenticate(made["key"]).scope(project="villa")
            assert "The roofers come on 3 May" in texts(ana.recall("When do the builders arrive?"))
        found = postgres.call(connect(made["login"]), "recall", query="coffee", user_id="ben")
        assert found[0]["text"] == "I take my coffee black"
        assert postgres.value(made["login"], "SHOW statement_timeout") == "1min"
        refused = installed.run("-m", "reticent", "list", database_url=old, check=False)
        assert "newer release" in refused.stderr

    with postgres.hosted_database(url) as restored:
        commands.restore(tmp_path / "backup", database_url=restored)
        assert everything.as_known(everything.read(restored), made["seen"]) == made["seen"]

    with postgres.database(url) as fresh, Reticent(fresh) as store:
        store.projects.put("villa", members=["ben"])
        store.chats.put("owners", participants=["ben"], project="villa")
        store.scope(user="ben").import_file(tmp_path / "ben.jsonl")
        exported = made["seen"]["other"]["scope ben"]["histories"]
        assert {memory.id: memory.text for memory in store.scope(user="ben").memories()} == {
            id: versions[-1]["text"] for id, versions in exported.items()
        }


@pytest.mark.slow
def test_documents_read_again_have_no_doubles_and_stay_forgotten(installed, url, tmp_path):
    (tmp_path / "tank.html").write_text(
        "<h1>Tank</h1><p>The zqxwombat holds 10<sup>3</sup> l.<h1>Fee</h1><p>It is <s>400</s>250."
    )
    (tmp_path / "farm.csv").write_text("field,tonnes\nNorth,12\n\nPrices\ncrop,euros\nzqxwombat,190\nRye,5\n")
    stock = "Item|Ordered|Delivered", "zqxwombat|40|", "Screws||25"
    for name in ("stock.pdf", "late.pdf"):
        (tmp_path / name).write_bytes(office_files.pdf_table(stock))
    names = ["tank.html", "farm.csv", "stock.pdf", "late.pdf"]
    with postgres.hosted_database(url) as old:
        installed.run("-c", INGEST, old, *names)
        with Reticent(old) as store:
            ana = store.scope(user="ana")
            ana.forget_document("late.pdf")
            # The second pass finds the forgotten chunks purged.
            for _ in range(2):
                assert [ana.ingest(name).skipped for name in names] == [{name: 1} for name in names]
                stored = [chunk.text.partition("\n")[2] for chunk in ana.memories()]
                assert sorted(stored) == ["It is 250.", "crop: Rye; euros: 5", "field: North; tonnes: 12"]
                postgres.psql(old, "DELETE FROM reticent.memories WHERE forgotten_at IS NOT NULL")
            assert ana.ingest("stock.pdf", bring_back="forgotten").added == 1


@pytest.mark.slow
def test_demo_starts_on_a_home_of_the_release(installed, tmp_path):
    home = tmp_path / "home"
    try:
        installed.run("-m", "reticent", "remember", "I keep bees", "--user", "ana", home=home)
        command = [*interfaces.RETICENT, "start", "--demo", "--port", "0"]
        with interfaces.running(command, "Ctrl-C", RETICENT_HOME=str(home)) as server:
            assert "Thursday" in server.log.read_text()
        with Reticent(home=home) as store:
            assert texts(store.scope(user="ana").recall("hives")) == ["I keep bees"]
    finally:
        private.stop(home)


@pytest.mark.slow
def test_store_goes_back_to_the_release_through_a_backup(
    release, installed, empty_database, url, monkeypatch
):
    with Reticent(empty_database) as store:
        store.scope(user="ana").remember("I keep bees")
    monkeypatch.setenv("RETICENT_DATABASE_URL", empty_database)
    for command in (["migrate", "--to", str(release.schema_version), "--yes"], ["backup", "old"]):
        subprocess.run([*interfaces.RETICENT, "db", *command], check=True)

    with postgres.database(url) as old:
        installed.run("-m", "reticent", "db", "restore", "old", database_url=old)
        assert (
            "bees"
            in installed.run("-m", "reticent", "recall", "hives", "--user", "ana", database_url=old).stdout
        )
