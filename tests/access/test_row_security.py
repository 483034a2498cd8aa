"""What PostgreSQL itself guarantees, whatever Python does."""

import psycopg
import pytest
from psycopg.types.json import Jsonb

from tests.support import postgres


@pytest.fixture
def as_scope(url, tenant):
    with psycopg.connect(url) as connection:

        def enter(**scope):
            connection.rollback()
            connection.execute(f"SET LOCAL ROLE {postgres.value(url, 'SELECT reticent._scope_role()')}")
            connection.execute("SELECT reticent._enter(%s)", [Jsonb({**scope, "tenant": tenant})])
            return connection

        yield enter
        connection.rollback()


def test_every_table_forces_row_level_security(url):
    unforced = """SELECT relname FROM pg_class WHERE relnamespace = 'reticent'::regnamespace
                  AND relkind IN ('r', 'p') AND NOT (relrowsecurity AND relforcerowsecurity)"""
    assert postgres.query(url, unforced) == []


def test_restricted_role_cannot_bypass_or_log_in(url):
    powers = "SELECT rolsuper, rolbypassrls, rolcanlogin FROM pg_roles WHERE rolname = reticent._scope_role()"
    assert postgres.query(url, powers) == [(False, False, False)]


def test_no_function_is_public_and_each_definer_pins_its_path(url):
    loose = """SELECT proname FROM pg_proc p WHERE pronamespace = 'reticent'::regnamespace
               AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
               AND (has_function_privilege('public', oid, 'EXECUTE')
                    OR prosecdef AND NOT coalesce(proconfig::text LIKE '%search_path=%', false))"""
    assert postgres.query(url, loose) == []


def test_update_without_where_reaches_only_what_the_scope_may_forget(villa, as_scope):
    villa.scope(user="ana").remember("public", visibility="public")
    villa.scope(user="ana", chat="owners").remember("Ana's, in the chat")
    villa.scope(user="ben", chat="owners").remember("Ben's")

    changed = as_scope(user="ben", chat="owners").execute("UPDATE reticent.memories SET forgotten_at = now()")

    assert changed.rowcount == 1


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM reticent.memories",
        "UPDATE reticent.memories SET visibility = 'public'",
        "UPDATE reticent.users SET role = 'admin'",
        "DELETE FROM reticent.postings",
    ],
)
def test_scope_cannot_rewrite_tables(villa, as_scope, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        as_scope(user="ben").execute(statement)


def test_policy_refuses_a_clients_insert_into_a_public_space(villa, as_scope):
    villa.scope(user="ana").remember("public", visibility="public")
    columns = (
        "space, confidence, valid_from, hidden_from, tenant, kind, visibility, tags, derived_from, metadata"
    )

    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="row-level security"):
        as_scope(user="ben").execute(
            f"""INSERT INTO reticent.memories (id, user_id, text, {columns})
                SELECT gen_random_uuid(), 'ben', 'forged', {columns} FROM reticent.memories"""
        )
