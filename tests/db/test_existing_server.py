"""A PostgreSQL that someone else runs."""

import re
import socket

import pytest
from psycopg.conninfo import make_conninfo

from reticent import Reticent, Unavailable
from tests.support import postgres, texts

OUTSIDE = """
SELECT 'class', oid::regclass::text, relacl::text FROM pg_class
WHERE relnamespace::regnamespace::text NOT IN ('reticent', 'pg_toast')
UNION ALL SELECT 'function', oid::regprocedure::text, proacl::text FROM pg_proc
WHERE pronamespace::regnamespace::text <> 'reticent'
UNION ALL SELECT 'schema', nspname, nspacl::text FROM pg_namespace WHERE nspname <> 'reticent'
UNION ALL SELECT 'database', datname, datacl::text FROM pg_database WHERE datname = current_database()
UNION ALL SELECT 'setting', setrole::text, setconfig::text FROM pg_db_role_setting
ORDER BY 1, 2"""


def works(url):
    with Reticent(url) as store:
        store.scope(user="ana").remember("My puppy hates thunder")
        return len(store.scope(user="ana").recall("dog")) == 1 and not store.scope(user="ben").recall("dog")


@pytest.mark.slow
def test_owner_who_is_no_superuser_touches_nothing_outside_the_schema(url):
    with postgres.hosted_database(url) as hosted:
        postgres.query(hosted, "CREATE TABLE memories (mine text)")
        before = postgres.query(hosted, OUTSIDE)
        assert works(hosted)
        assert postgres.query(hosted, OUTSIDE) == before


@pytest.mark.slow
def test_each_refusal_gives_a_statement_that_mends_it(url):
    with postgres.owned_database(url, rights="") as owned:
        for cause in ("pgvector is not enabled", "restricted role"):
            with pytest.raises(Unavailable, match=cause) as refused:
                Reticent(owned)
            assert postgres.value(owned, "SELECT to_regnamespace('reticent')") is None
            postgres.query(postgres.as_superuser(owned), re.search("superuser: (.*)", str(refused.value))[1])
        assert works(owned)


def test_old_pgvector_is_refused_with_the_fix(empty_database):
    postgres.query(empty_database, "CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '0.7.4'")
    with pytest.raises(Unavailable, match=r"pgvector 0\.7\.4.*ALTER EXTENSION vector UPDATE"):
        Reticent(empty_database)


def test_other_encoding_is_refused_with_the_fix(url):
    with (
        postgres.database(url, "ENCODING LATIN1 LOCALE_PROVIDER libc LOCALE 'C'") as latin,
        pytest.raises(Unavailable, match="ENCODING UTF8"),
    ):
        Reticent(latin)


@pytest.mark.slow
@pytest.mark.parametrize("listening", [False, True])
def test_server_that_refuses_or_never_answers_is_unavailable(listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        with pytest.raises(Unavailable, match="Cannot reach the database") as refused:
            Reticent(f"postgresql://ana:hunter2@127.0.0.1:{silent.getsockname()[1]}/x")
    assert "hunter2" not in str(refused.value)


def test_cut_connections_are_replaced_without_an_error(open_store, url, tenant):
    ana = open_store(make_conninfo(url, application_name=tenant)).scope(user="ana")
    ana.remember("before")
    postgres.query(
        url,
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = %s",
        [tenant],
    )
    assert texts(ana.recall("before")) == ["before"]


@pytest.mark.slow
def test_database_that_goes_away_is_unavailable_and_comes_back(empty_database, url):
    name = postgres.value(empty_database, "SELECT current_database()")
    with Reticent(empty_database) as store:
        store.scope().remember("kept")
        postgres.query(url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.query(
            url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        with pytest.raises(Unavailable, match="not currently accepting connections"):
            store.scope().recall("kept")
        postgres.query(url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert texts(store.scope().recall("kept")) == ["kept"]
