"""PostgreSQL 16, or the server that TESTS_POSTGRES names."""

import pytest

from reticent import Reticent
from reticent.db.pool import Pool
from reticent.db.schema.migrations import migrations
from reticent.db.schema.runner import migrate
from reticent.search import database_search
from tests.support import clusters, postgres, texts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url():
    """In place of the shared database. Its owner is no superuser, since the rules for roles changed in 16."""
    with clusters.primary(clusters.older_programs()) as cluster:
        assert int(cluster.value("SHOW server_version_num")) < 180000
        postgres.make_supabase_roles(cluster.url)
        with postgres.hosted_database(cluster.url) as hosted:
            yield hosted


def test_migrations_go_up_and_down_and_up_again(url, tmp_path):
    with postgres.hosted_database(postgres.as_superuser(url)) as empty:
        database, latest = Pool(empty, tmp_path, 1), len(migrations())
        assert migrate(database) == (0, latest)
        assert migrate(database, 0) == (latest, 0)
        assert postgres.value(empty, "SELECT to_regnamespace('reticent')") is None
        Reticent(empty).close()


@pytest.mark.parametrize("whole_scope", [1500, 0])
def test_room_hears_only_what_all_may(villa, whole_scope, monkeypatch):
    monkeypatch.setattr(database_search, "WHOLE_SCOPE", whole_scope)
    ana = villa.scope(user="ana", project="villa")
    ana.remember("The roof quote leaves us a 30% margin", visibility="team", metadata={"floor": 2})
    ana.remember("The roofers are paid 900", visibility="team", tags=["payroll"])
    ana.remember("The roofers come on 3 May", visibility="public")

    assert texts(villa.scope(chat="owners").recall("roof")) == ["The roofers come on 3 May"]
    assert len(villa.scope(chat="staff").recall("roof")) == 2
    assert len(ana.recall("roof")) == 3
    assert len(ana.recall("roof", where={"floor": {"$gte": 2}})) == 1


def test_versions_changes_and_forgetting(ana):
    note = ana.remember("I live in Lisbon", valid_from="2020-01-01")
    ana.revise(note.id, "I live in Porto", valid_from="2023-01-01")
    assert texts(ana.recall("home", as_of="2021-01-01")) == ["I live in Lisbon"]
    assert len(ana.history(note.id)) == 2
    assert list(ana.changes("2019-01-01"))
    ana.forget(note.id)
    assert ana.recall("home") == []
    ana.restore(note.id)
    assert texts(ana.recall("home")) == ["I live in Porto"]


def test_messages_and_documents_reach_a_context(ana, tmp_path):
    ana.add_messages([{"content": "My puppy hates thunder"}], session="talk")
    (manual := tmp_path / "manual.md").write_text("# Boiler\n\nThe boiler is reset with the red button.")
    assert ana.ingest(manual).added
    context = ana.context("How do I reset the boiler?", session="talk")
    assert "red button" in context.text
    assert "puppy" in context.text


def test_jobs_run_and_erasure_leaves_nothing(store, ana, url):
    ana.remember("My puppy hates thunder")
    assert {"expire", "consolidate"} <= store.jobs.run().keys()
    store.privacy.erase(user="ana", immediately=True)
    assert not postgres.value(url, "SELECT count(*) FROM reticent.memories WHERE tenant = %s", [store.tenant])


def test_login_for_direct_sql_reads_as_its_user(store, ana, connect):
    ana.remember("mine")
    store.scope(user="ben").remember("his")
    login = connect(store.keys.create_login("tests", user="ana").secret)
    assert [row["text"] for row in postgres.call(login, "recall", query="mine his")] == ["mine"]
