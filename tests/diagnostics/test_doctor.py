"""Each fault that `doctor` knows is made, found, and mended by its own fix."""

import json
import shutil
import socket
from collections import namedtuple

import pytest

from reticent import Reticent
from tests.support import clock, postgres


def checks(store):
    return {check.name: check for check in store.debug.doctor()}


def printed(cli):
    ran = cli.run("debug", "doctor", "--json")
    return ran.status, {check["name"]: check for check in json.loads(ran.out)["items"]}


@pytest.mark.parametrize("database", ["url", "hosted_url"])
def test_healthy_store_passes(database, request, open_store):
    store = open_store(request.getfixturevalue(database))
    store.scope(user="ana").remember("x")
    assert [check.status for check in store.debug.doctor()] == [*["ok"] * 6, "skipped"]


def test_database_that_is_down_is_a_finding(cli, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "RETICENT_DATABASE_URL", f"postgresql://a:hunter2@127.0.0.1:{closed.getsockname()[1]}/x"
        )
        status, found = printed(cli)
    assert (status, found["database"]["status"], found["model"]["status"]) == (1, "failed", "ok")
    assert "RETICENT_DATABASE_URL" in found["database"]["fix"]
    assert "hunter2" not in str(found)


@pytest.mark.slow
def test_schema_that_is_behind_is_reported_and_left_alone(cli, monkeypatch, empty_database):
    monkeypatch.setenv("RETICENT_DATABASE_URL", empty_database)
    assert printed(cli)[1]["extension"]["status"] == "failed"
    cli("db", "migrate", "--to", 10, "--yes")
    status, found = printed(cli)
    assert (status, found["migrations"]["fix"]) == (1, "Run: reticent db migrate")
    assert postgres.value(empty_database, "SELECT max(version) FROM reticent.migrations") == 10
    cli("db", "migrate")
    assert printed(cli)[0] == 0
    postgres.query(empty_database, "INSERT INTO reticent.migrations VALUES (999, 'future', '9.1.0')")
    assert printed(cli)[1]["migrations"]["fix"] == "Upgrade Reticent."


@pytest.mark.slow
def test_row_security_that_is_not_in_force_is_found(url):
    with postgres.hosted_database(url) as hosted, Reticent(hosted) as store:
        store.scope(user="ana").remember("x")
        superuser = postgres.as_superuser(hosted)
        scope, debug = postgres.query(hosted, "SELECT reticent._scope_role(), reticent._debug_role()")[0]
        for fault in (
            "ALTER TABLE reticent.memories DISABLE ROW LEVEL SECURITY",
            f"ALTER ROLE {scope} BYPASSRLS",
            "ALTER FUNCTION reticent._fetch OWNER TO postgres",
            f"GRANT UPDATE (text) ON reticent.memories TO {debug}",
        ):
            postgres.query(superuser, fault)
            check = checks(store)["row_security"]
            assert check.status == "failed", fault
            postgres.query(superuser, check.fix.removeprefix("Run as a superuser: "))
            assert checks(store)["row_security"].status == "ok", fault
        postgres.query(hosted, "CREATE POLICY handy ON reticent.memories USING (true)")
        assert "can read memories" in checks(store)["row_security"].finding


@pytest.mark.slow
def test_model_and_job_faults_are_found(empty_database, open_store):
    with clock.injected(empty_database) as time:
        store = open_store(empty_database)
        store.scope().remember("x")
        time.advance(days=2)
        assert "overdue: erase, expire" in checks(store)["jobs"].finding
        store.jobs.run()
        assert checks(store)["jobs"].status == "ok"
        postgres.query(
            empty_database, "UPDATE reticent.job_runs SET failures = 2, error = 'No' WHERE job = 'expire'"
        )
        assert checks(store)["jobs"].fix.endswith("reticent jobs run expire")
        postgres.query(empty_database, "UPDATE reticent.models SET name = 'older'")
        assert (checks(store)["model"].status, "reembed" in checks(store)["model"].fix) == ("failed", True)


@pytest.mark.parametrize(("free", "status"), [(5000, "ok"), (500, "warning"), (50, "failed")])
def test_private_servers_disk_is_checked(open_store, monkeypatch, free, status):
    store = open_store(None)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(free * 2**20))
    assert checks(store)["disk"].status == status
