"""Who the SQL functions take their caller for, on a database laid out as Supabase's is."""

import json
import subprocess
from functools import partial

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from reticent import Reticent
from reticent.db import private
from reticent.db.schema import script
from tests.support import postgres
from tests.support.postgres import call

FUNCTIONS = {
    "remember",
    "recall",
    "add_message",
    "add_document",
    "messages",
    "forget",
    "forget_about",
    "restore",
    "profile",
}


@pytest.fixture(scope="module")
def supabase(url):
    """It is installed by psql alone, under default privileges that hand everything to PostgREST's roles."""
    with postgres.hosted_database(url) as hosted:
        for kind in ("TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"):
            postgres.query(
                hosted, f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO anon, authenticated, service_role"
            )
        psql = [private.binaries() / "psql", "-qX", "-v", "ON_ERROR_STOP=1", hosted]
        subprocess.run(psql, input=script.for_psql(0), text=True, check=True, stdout=subprocess.DEVNULL)
        with psycopg.connect(hosted) as owner:
            for user in ("ana", "ben"):
                call(owner, "remember", text=f"secret of {user}", user_id=user)
        with Reticent(hosted) as store:
            yield store


def secrets(connection, **scope):
    return [row["text"] for row in call(connection, "recall", query="secret", **scope)]


def request(connection, role, /, **claims):
    """What PostgREST does before it runs a request."""
    connection.execute(
        "SELECT set_config('role', %s, false), set_config('request.jwt.claims', %s, false)",
        [role, json.dumps(claims)],
    )
    return connection


def test_db_sql_prints_the_migrations(cli):
    assert cli("db", "sql").strip() == script.for_psql(0)


@pytest.mark.slow
def test_postgrest_vouches_for_its_users_and_anon_gets_nothing(supabase, connect):
    gateway = partial(request, connect(make_conninfo(supabase.database_url, user="authenticator")))
    assert secrets(gateway("authenticated", sub="ana", role="service_role")) == ["secret of ana"]
    assert secrets(gateway("service_role"), user_id="ben") == ["secret of ben"]
    for role, claims, cause in [
        ("authenticated", {"sub": "ana"}, "bound to the user"),
        ("authenticated", {}, "names no user"),
        ("anon", {"sub": "ben"}, "permission denied"),
        ("none", {"sub": "ben"}, "permission denied"),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            secrets(gateway(role, **claims), user_id="ben")


def test_no_role_has_more_than_the_public_functions(supabase):
    granted = """
        SELECT proname::text FROM pg_proc WHERE pronamespace = 'reticent'::regnamespace
            AND has_function_privilege(%(role)s, oid, 'EXECUTE')
        UNION SELECT relname FROM pg_class WHERE relnamespace = 'reticent'::regnamespace AND CASE relkind
            WHEN 'S' THEN has_sequence_privilege(%(role)s, oid, 'USAGE, SELECT, UPDATE')
            ELSE has_table_privilege(%(role)s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER') END
        UNION SELECT 'schema' WHERE has_schema_privilege(%(role)s, 'reticent', 'CREATE')"""
    for role in ("anon", "authenticated", "service_role", supabase.keys.create_login("k").login):
        found = {name for (name,) in postgres.query(supabase.database_url, granted, {"role": role})}
        assert found == (set() if role == "anon" else FUNCTIONS), role


@pytest.mark.slow
def test_login_cannot_widen_its_reach(supabase, connect):
    url = supabase.database_url
    login = connect(supabase.keys.create_login("k", user="ana").secret)
    every_space = postgres.value(url, "SELECT array_agg(id)::text FROM reticent.spaces")
    login.execute(f"""
        SET request.jwt.claims = '{{"sub": "ben"}}'; SET reticent.tenant = 'other';
        SET reticent.readable = '{every_space}';
        SET reticent.actor = '(default,ben,,,,admin,{{}},,,,)'; SET search_path = pg_temp, reticent;
        CREATE TEMP TABLE keys (); CREATE TEMP TABLE spaces (); CREATE TEMP TABLE aliases (); CREATE TEMP TABLE text ();
        CREATE FUNCTION pg_temp._caller(pg_catalog.text, jsonb) RETURNS jsonb
            RETURN '{{"tenant": "default", "user": "ben"}}'::jsonb""")
    assert secrets(login) == ["secret of ana"]
    roles = [
        *postgres.query(url, "SELECT current_user, reticent._scope_role()")[0],
        "authenticated",
        "service_role",
    ]
    for statement in [
        *(f"SET ROLE {role}" for role in roles),
        "SET SESSION AUTHORIZATION authenticator",
        "SELECT reticent._enter('{}')",
        *(f"SELECT FROM reticent.{table}" for table in postgres.tables(url)),
    ]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            login.execute(statement)
    login.execute("SET default_transaction_isolation = 'repeatable read'")
    with pytest.raises(psycopg.Error, match="READ COMMITTED"):
        secrets(login)


def test_logins_statements_have_a_time_limit_and_end_with_their_client(supabase):
    login = supabase.keys.create_login("k").secret
    assert postgres.value(login, "SHOW statement_timeout") == "1min"
    assert postgres.value(login, "SHOW client_connection_check_interval") == "1s"


def test_postgrest_is_refused_a_revoked_token(supabase, connect):
    gateway = partial(
        request, connect(make_conninfo(supabase.database_url, user="authenticator")), "authenticated"
    )
    supabase.users.put("cy")
    supabase.keys.revoke_tokens("cy")
    assert secrets(gateway(sub="cy", iat=2**33)) == []
    with pytest.raises(psycopg.Error, match="revoked"):
        secrets(gateway(sub="cy", iat=1))


def test_login_has_its_keys_rights_and_life(supabase, connect):
    key = supabase.keys.create_login("k", rights=["read"])
    login = connect(key.secret)
    assert secrets(login, user_id="ana") == ["secret of ana"]
    with pytest.raises(psycopg.Error, match="needs the right write"):
        call(login, "remember", text="x")
    supabase.keys.revoke(key.id)
    with pytest.raises(psycopg.Error, match=r"permission denied|revoked"):
        secrets(login, user_id="ana")
    with pytest.raises(psycopg.Error, match="expired"):
        secrets(connect(supabase.keys.create_login("k", expires_at="2020-01-01").secret))


def test_commands_make_a_bound_login_and_trust_another_gateway(cli, connect, url, tenant):
    login = connect(cli("db", "login", "n8n", "--user", "ana").strip())
    assert call(login, "remember", text="secret")[0]["user_id"] == "ana"
    assert "serves a tenant already" in cli.run("db", "trust-postgrest").err

    postgres.query(url, f'CREATE ROLE "{tenant}" LOGIN NOINHERIT IN ROLE authenticated')
    gateway = request(connect(make_conninfo(url, user=tenant)), "authenticated", sub="ana")
    with pytest.raises(psycopg.Error, match="unknown to Reticent"):
        secrets(gateway)
    cli("db", "trust-postgrest", "--login", tenant)
    assert secrets(gateway) == ["secret"]


def test_owner_can_run_upkeep(supabase):
    assert postgres.query(supabase.database_url, "SELECT * FROM reticent.upkeep()") == [("default", 0, 0)]
