"""Databases and roles made for a test."""

import re
import subprocess
import uuid
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from reticent.db import private


def query(url, statement, arguments=None):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, arguments)
        return cursor.fetchall() if cursor.description else None


def value(url, statement, arguments=None):
    return query(url, statement, arguments)[0][0]


def psql(url, script):
    command = [private.binaries() / "psql", "-qX", "-v", "ON_ERROR_STOP=1", url]
    done = subprocess.run(command, input=script, text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def schema(url):
    dump = subprocess.check_output([private.binaries() / "pg_dump", "--schema-only", url], text=True)
    return re.sub(r"(?m)^\\(un)?restrict .*$", "", dump)


def tables(url):
    found = (
        "SELECT relname FROM pg_class WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p')"
    )
    return [name for (name,) in query(url, found)]


def as_superuser(url):
    return make_conninfo(url, user="postgres")


@contextmanager
def database(url, options=""):
    name = f"test_{uuid.uuid4().hex}"
    query(url, f"CREATE DATABASE {name} TEMPLATE template0 {options}")
    try:
        yield make_conninfo(url, dbname=name)
    finally:
        query(url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def owned_database(url, rights="CREATEROLE"):
    owner = f"owner_{uuid.uuid4().hex}"
    query(url, f"CREATE ROLE {owner} LOGIN {rights}")
    with database(url, f"OWNER {owner}") as fresh:
        yield make_conninfo(fresh, user=owner)


@contextmanager
def hosted_database(url):
    with owned_database(url) as owned:
        query(
            as_superuser(owned),
            "CREATE SCHEMA extensions; CREATE EXTENSION vector WITH SCHEMA extensions;"
            f"GRANT USAGE ON SCHEMA extensions TO {value(owned, 'SELECT current_user')}",
        )
        yield owned


@contextmanager
def tenants_locked(url, *tenants, alone=True):
    """Holds up these tenants' writes, or else acts as a slow write. Gives a count of the connections that wait."""
    with psycopg.connect(url) as connection:
        for tenant in tenants:
            connection.execute("SELECT reticent._lock_tenant(%s, %s)", [tenant, alone])
        waiting = "SELECT count(*) FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
        yield lambda: value(url, waiting, [connection.info.backend_pid])


def make_supabase_roles(url):
    """Roles belong to the whole server, and the migrations look for these, so make them before any test."""
    query(
        url,
        "CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE service_role BYPASSRLS;"
        "CREATE ROLE authenticator LOGIN NOINHERIT IN ROLE anon, authenticated, service_role",
    )


def call(connection, function, **arguments):
    """Call one of the public SQL functions with named arguments, and return its rows as dicts."""
    named = ", ".join(f"{name} => %({name})s" for name in arguments)
    values = {name: Jsonb(one) if isinstance(one, dict) else one for name, one in arguments.items()}
    with psycopg.ClientCursor(connection, row_factory=dict_row) as cursor:
        return cursor.execute(f"SELECT * FROM reticent.{function}({named})", values).fetchall()


def copy_index_rows(url, tenant, copies):
    """Make a tenant's one memory look like this many to search, faster than they could be written."""
    entry, last = query(
        url,
        "SELECT entry, (SELECT max(entry) FROM reticent.entries) FROM reticent.memories WHERE tenant = %s",
        [tenant],
    )[0]
    for table, rest in {
        "entries": "space, thread, live_from, live_until, arrived_at, length, traits, terms",
        "postings": "space, term, frequency, length",
        "vectors": "space, model, part, embedding",
    }.items():
        query(
            url,
            f"""INSERT INTO reticent.{table} (entry, {rest}) SELECT copy, {rest} FROM reticent.{table},
                generate_series({last + 1000}, {last + 999 + copies}) copy WHERE entry = {entry}""",
        )
    query(url, "ANALYZE")
