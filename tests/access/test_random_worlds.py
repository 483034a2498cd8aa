"""Every read path, against a separate statement of the rule: nothing more, and nothing less."""

import copy
from dataclasses import replace

import psycopg
import pytest
from psycopg.types.json import Jsonb
from psycopg.types.string import TextLoader

from reticent import InvalidInput, NotFound
from tests.support import clock, postgres, texts
from tests.support.lifecycles import LifecycleBuilder
from tests.support.worlds import CHATS, PROJECTS, SESSIONS, TAGS, Builder, expect


def ids(found):
    return sorted(str(getattr(item, "memory", item).id) for item in found)


def check_reads(builder, foreign_id, in_time, scope=None):
    world, scope = builder.world, scope or builder.scope()
    projects = builder.random.choice([None, None, "*", sorted(builder.some(PROJECTS))])
    reader = builder.store.scope(**scope)
    if errors := world.refusal(scope):
        expect(errors, lambda: reader.recall("shared"))
        expect(errors, lambda: list(reader.memories()))
        expect(errors, lambda: reader.messages("s1"))
        expect(errors, lambda: reader.get(world.items[0].id))
        return 0

    if isinstance(projects, list) and (known := world.nameable(scope, projects)) != projects:
        expect(NotFound, lambda: reader.page(projects=projects))
        projects = known
    if world.nameable_chats(scope, [chat := builder.random.choice(CHATS[:-1])]) == []:
        expect(NotFound if "user" in scope else InvalidInput, lambda: reader.page(chats=[chat]))
    read = {"projects": projects, "chats": builder.chats_to_search(scope)}
    readable = world.readable(scope, **read)
    assert ids(reader.memories(**read)) == ids(readable), (scope, read)
    assert ids(reader.recall("shared", limit=200, **read)) == ids(readable), (scope, read)
    for item in builder.random.sample(world.items, 4):
        expect(() if item in readable else NotFound, lambda item=item: reader.get(item.id, **read))
    expect(NotFound, lambda: reader.get(foreign_id, projects="*", chats="*"))
    builder.count_cases(scope, readable)
    session = builder.random.choice(SESSIONS)
    said = [item.id for item in world.messages(scope, session)]
    assert [message.id for message in reader.messages(session, limit=200)] == said, scope
    if in_time:
        assert set(ids(reader.context("shared", **read).hits)) <= set(ids(readable)), (scope, read)
        check_timeline(builder, reader, scope, read)
    return len(readable)


def check_timeline(builder, reader, scope, read):
    world, readable = builder.world, builder.world.readable(scope, **read)
    assert ids(reader.memories(as_of="2999-01-01", **read)) == ids(readable), scope
    hits = reader.recall("shared", limit=200, known_at="2999-01-01", neighbours=20, **read)
    assert ids(hits) == ids(readable), scope
    by_id = {item.id: item for item in readable}
    for hit in hits:
        item = by_id[hit.memory.id]
        beside = [other for other in readable if item.session and thread(other) == thread(item)]
        assert ids([hit, *hit.neighbours]) == ids(beside or [item]), scope

    # What was forgotten still has its events, but no text, for those who could read it.
    events = reader.changes("2000-01-01", **read)
    assert {event.memory_id for event in events} == set(ids(as_if_remembered(world, scope, **read))), scope
    told = {(event.memory_id, text) for event in events for text in (event.before, event.after) if text}
    assert told == {(item.id, item.text) for item in readable}, scope

    links = {pair for pair in builder.links if set(pair) <= by_id.keys()}
    item = builder.random.choice(readable if readable and builder.random.random() < 0.7 else world.items)
    if item.id in by_id:
        versions = [one.version for one in world.versions(scope, **read) if one.id == item.id]
        assert [one.version for one in reader.history(item.id, **read)] == versions, scope
        found = {(link.source, link.target) for link in reader.links(item.id, **read)}
        assert found == {pair for pair in links if item.id in pair}, scope
        reached = {item.id}
        while more := {source for source, target in links if target in reached} - reached:
            reached |= more
        assert ids(reader.dependents(item.id, **read)) == sorted(reached - {item.id}), scope
    else:
        for call in (reader.history, reader.links, reader.dependents):
            expect(NotFound, lambda call=call: call(item.id, **read))

    anywhere = set(ids(world.readable(scope, "*")))
    reviews = [ids(review.memories) for review in reader.reviews(limit=200).items]
    assert sorted(reviews) == sorted(pair for pair in builder.reviews if set(pair) <= anywhere), scope


def thread(item):
    return item.session, item.chat, None if item.chat else item.user


def as_if_remembered(world, scope, **read):
    world = copy.deepcopy(world)
    for item in world.items:
        item.forgotten = False
    return world.versions(scope, **read)


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))]
)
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
        for scope in builder.converse() if step % 5 == 0 else ():
            seen += check_reads(builder, other.world.items[0].id, seed < 2, scope)
        if seed < 2:
            builder.link()
        seen += sum(check_reads(builder, other.world.items[0].id, in_time=False) for _ in range(2))
        # The paths that read the past are slower to check, so only two worlds have them.
        if in_time := seed < 2 and step % 3 == 0:
            builder.flag()
        seen += check_reads(builder, other.world.items[0].id, in_time)
    assert seen > 300
    cases = twins[0].seen + twins[1].seen
    assert min(cases[case] for case in Builder.CASES) > 0, cases


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_what_was_forgotten_or_erased_stays_gone_and_nothing_else_goes(empty_database, open_store, seed):
    with clock.injected(empty_database) as injected:
        builder = LifecycleBuilder(open_store(empty_database), seed, injected)
        foreign = open_store(empty_database, tenant="other").scope().remember("Another tenant's")
        for step in range(90):
            builder.add()
            if step > 15:
                builder.disturb(step)
                check_reads(builder, foreign.id, in_time=False)
        for _ in range(25):
            builder.replay()
            check_reads(builder, foreign.id, in_time=False)
        builder.check_what_is_stored()
    assert min(builder.seen[case] for case in LifecycleBuilder.CASES) > 0, builder.seen


@pytest.mark.slow
def test_earlier_version_is_read_only_where_it_and_the_latest_may_be(store):
    builder = Builder(store, "versions")
    world, earlier = builder.world, {}
    while len(world.items) < 30:
        builder.write()
    for item in [item for item in world.items if item.user and not (item.session or item.sources)]:
        scope = {"user": item.user}
        visibility, tags = builder.random.choice(["private", "team", "public"]), builder.some(TAGS, 0.2)
        if item in world.readable(scope, "*") and not world.write_refusal(scope, visibility, tags, []):
            earlier[item.id] = replace(item, sources=[item])
            item.text, item.visibility, item.tags = f"{item.text} again", visibility, tags
            first = store.scope(**scope).get(item.id, projects="*")
            store.scope(**scope).revise(item.id, item.text, visibility=visibility, tags=sorted(tags))
            earlier[item.id].at = first.valid_from
    world.items += earlier.values()
    hidden = shown = 0
    for scope in [scope for scope in (builder.scope() for _ in range(40)) if not world.refusal(scope)]:
        reader, readable = store.scope(**scope), world.readable(scope, "*")
        events = reader.changes("2000-01-01", projects="*")
        assert {text for event in events for text in (event.before, event.after) if text} == set(
            texts(readable)
        )
        for id in {item.id for item in readable} & earlier.keys():
            versions = sorted(item.text for item in readable if item.id == id)
            assert texts(reader.history(id, projects="*")) == versions, scope
            then = reader.recall("shared", as_of=earlier[id].at, projects="*", limit=200)
            assert [hit.memory.text for hit in then if hit.memory.id == id] == versions[:-1], scope
            hidden, shown = hidden + (len(versions) == 1), shown + (len(versions) == 2)
    assert min(hidden, shown) > 3


@pytest.mark.slow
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
                each.change_chat()
                each.link()
                each.flag()
    role = postgres.value(database, "SELECT reticent._scope_role()")
    stored = postgres.query(database, "SELECT id::text, version, entry FROM reticent.memories")
    entries = {(id, version): entry for id, version, entry in stored}
    scopes = [scope for scope in (builder.scope() for _ in range(25)) if not builder.world.refusal(scope)]
    seen = set()

    with psycopg.connect(database, autocommit=True, row_factory=psycopg.rows.dict_row) as connection:
        connection.adapters.register_loader("timestamptz", TextLoader)
        connection.execute(f"SET ROLE {role}")
        for scope in [None, *scopes, None]:
            versions = builder.world.versions(scope) if scope is not None else []
            allowed = {entries[one.id, one.version] for one in versions}
            once = as_if_remembered(builder.world, scope) if scope is not None else []

            def open_among(pairs, versions=versions):
                return sorted(sorted(pair) for pair in pairs if set(pair) <= set(ids(versions)))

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
                    elif table == "events":
                        assert {row["entry"] for row in rows} == {
                            entries[one.id, one.version] for one in once
                        }, scope
                    elif table == "links":
                        ends = sorted(sorted([str(row["source"]), str(row["target"])]) for row in rows)
                        assert ends == open_among(builder.links), scope
                    elif table == "reviews":
                        pairs = sorted(sorted(map(str, row["memory_ids"])) for row in rows)
                        assert pairs == open_among(builder.reviews), scope
                    else:
                        assert {row["entry"] for row in rows} == allowed, (table, scope)
    assert seen == {"memories", "entries", "postings", "vectors", "tallies", "events", "links", "reviews"}
