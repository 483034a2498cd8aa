"""Every read path, against a separate statement of the rule: nothing more, and nothing less."""

import psycopg
import pytest
from psycopg.types.json import Jsonb
from psycopg.types.string import TextLoader

from reticent import NotFound
from tests.support import postgres
from tests.support.worlds import PROJECTS, SESSIONS, Builder, expect


def ids(found):
    return sorted(str(getattr(item, "memory", item).id) for item in found)


def check_reads(builder, foreign_id):
    world, scope = builder.world, builder.scope()
    projects = builder.random.choice([None, None, "*", sorted(builder.some(PROJECTS))])
    reader = builder.store.scope(**scope)
    if errors := world.refusal(scope):
        expect(errors, lambda: reader.recall("shared"))
        expect(errors, lambda: list(reader.memories()))
        expect(errors, lambda: reader.messages("s1"))
        expect(errors, lambda: reader.get(world.items[0].id))
        return 0

    readable = world.readable(scope, projects)
    assert ids(reader.memories(projects=projects)) == ids(readable), scope
    assert ids(reader.recall("shared", limit=200, projects=projects)) == ids(readable), scope
    for item in builder.random.sample(world.items, 4):
        expect(() if item in readable else NotFound, lambda item=item: reader.get(item.id, projects=projects))
    expect(NotFound, lambda: reader.get(foreign_id, projects="*"))
    session = builder.random.choice(SESSIONS)
    local = [
        item
        for item in world.readable(scope)
        if (item.session, item.chat) == (session, scope.get("chat"))
        and (item.chat or item.user == scope.get("user"))
    ]
    assert [message.id for message in reader.messages(session, limit=200)] == [item.id for item in local], (
        scope
    )
    return len(readable)


@pytest.mark.parametrize("seed", range(6))
def test_each_read_gives_exactly_what_the_rule_allows(open_store, url, hosted_url, tenant, seed):
    database = hosted_url if seed % 2 else url
    twins = [Builder(open_store(database, tenant=f"{tenant}-{side}"), f"{seed}{side}") for side in "ab"]
    for builder in twins:
        while len(builder.world.items) < 25:
            builder.write()
    seen = 0
    for step in range(70):
        builder, other = twins[step % 2], twins[1 - step % 2]
        builder.write()
        builder.change()
        seen += sum(check_reads(builder, other.world.items[0].id) for _ in range(3))
    assert seen > 300


@pytest.mark.parametrize("hosted", [False, True])
def test_bare_select_as_the_restricted_role_sees_only_the_scope(open_store, url, hosted_url, tenant, hosted):
    database = hosted_url if hosted else url
    builder, neighbour = (
        Builder(open_store(database), 7),
        Builder(open_store(database, tenant=f"{tenant}-b"), 7),
    )
    for step in range(120):
        for each in (builder, neighbour):
            each.write()
            if step > 60 and step % 3 == 0:
                each.change()
    role = postgres.value(database, "SELECT reticent._scope_role()")
    entries = dict(postgres.query(database, "SELECT id::text, entry FROM reticent.memories"))
    scopes = [scope for scope in (builder.scope() for _ in range(25)) if not builder.world.refusal(scope)]
    seen = set()

    with psycopg.connect(database, autocommit=True, row_factory=psycopg.rows.dict_row) as connection:
        connection.adapters.register_loader("timestamptz", TextLoader)
        connection.execute(f"SET ROLE {role}")
        for scope in [None, *scopes, None]:
            allowed = (
                {entries[item.id] for item in builder.world.readable(scope)} if scope is not None else set()
            )
            with connection.transaction():
                if scope is not None:
                    connection.execute("SELECT reticent._enter(%s)", [Jsonb({**scope, "tenant": tenant})])
                for table in postgres.tables(database):
                    try:
                        with connection.transaction():
                            rows = connection.execute(f"SELECT * FROM reticent.{table}").fetchall()
                    except psycopg.errors.InsufficientPrivilege:
                        continue
                    seen |= {table} if rows else set()
                    if table == "tallies":
                        assert sum(row["entries"] for row in rows) == len(allowed)
                    else:
                        assert {row["entry"] for row in rows} == allowed, (table, scope)
    assert seen == {"memories", "entries", "postings", "vectors", "tallies"}
