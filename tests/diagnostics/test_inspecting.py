"""What debugging shows, and to whom."""

import asyncio
from datetime import timedelta

import psycopg
import pytest
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from reticent import AsyncReticent, Forbidden, InvalidInput, NotFound
from reticent.diagnostics.inspection_models import Hidden
from reticent.redaction import Redactor
from reticent.redaction.user_names import UserNames
from tests.support import clock, interfaces, postgres

CANARY = "zebrafish"


def keyed(store, *rights, **bound):
    return store.authenticate(store.keys.create("k", rights=list(rights), **bound).secret)


def ids(page):
    return {memory.id for memory in page.items}


def everything(debug, id):
    why = debug.why(id, "anything", user="ana")
    return [
        debug.list(),
        debug.inspect(id),
        debug.stats(),
        debug.decay(),
        debug.access_log(),
        why,
        debug.drift(),
    ]


def test_no_free_text_of_a_private_memory_is_shown(store, ana):
    note = ana.remember(
        CANARY,
        tags=[CANARY],
        metadata={CANARY: 1},
        key=CANARY,
        source=CANARY,
        rationale=CANARY,
        options=[CANARY],
    )
    ana.revise(note.id, f"{CANARY} é")
    call = {"id": CANARY, "type": "function", "function": {"name": CANARY, "arguments": "{}"}}
    ana.add_messages(
        [
            {"content": CANARY, "role": "assistant", "speaker": CANARY, "ref": CANARY, "tool_calls": [call]},
            {"content": CANARY, "role": "tool", "tool_call_id": CANARY},
        ],
        session=CANARY,
    )

    shown = to_json(everything(store.debug, note.id)).decode()

    assert CANARY not in shown
    assert '"ana"' not in shown
    found = store.debug.inspect(note.id)
    assert found.memory.text.size == len(CANARY) + 3
    assert found.memory.details.keys() == {"tags", "metadata", "key", "source", "rationale", "options"}
    assert [version.version for version in found.versions.items] == [2, 1]
    assert store.audit.identify(found.memory.user) == "ana"


def test_hash_is_equal_only_for_one_users_equal_texts(store, open_store, tenant):
    def hashed(store, user, **options):
        return store.debug.inspect(store.scope(user=user).remember("same", **options).id).memory.text.hash

    assert hashed(store, "ana") == hashed(store, "ana", type="task")
    other = open_store(tenant=f"{tenant}-other")
    assert len({hashed(store, "ana"), hashed(store, "ben"), hashed(other, "ana")}) == 3


def test_text_is_shown_just_where_the_credential_itself_may_read_it(villa, open_store):
    ana = villa.scope(user="ana", project="villa")
    ana.remember("private")
    ana.remember("team", visibility="team")
    ana.remember("payroll", visibility="team", tags=["payroll"])
    ana.forget(ana.remember("forgotten", visibility="public").id)

    def shown(store):
        return {memory.text for memory in store.debug.list().items if not isinstance(memory.text, Hidden)}

    assert shown(villa) == shown(keyed(villa, "debug", "read")) == {"team"}
    assert shown(keyed(villa, "debug", "read", user="ana")) == {"private", "team", "payroll"}
    assert shown(keyed(villa, "debug")) == shown(open_store(require_user=True)) == set()
    assert len(villa.debug.list().items) == 4
    assert "debug.list" in [reading.operation for reading in ana.readers()]


@pytest.mark.slow
def test_bound_keys_and_other_tenants_see_nothing_beyond_their_reach(villa, open_store, tenant):
    anas = villa.scope(user="ana", project="villa", agent="clerk").remember("Ana's").id
    bens = villa.scope(user="ben", agent="cook").remember("Ben's").id
    farm = villa.scope(project="farm", agent="cook").remember("The farm's").id
    other = open_store(tenant=f"{tenant}-other")

    for store, reach in (
        (keyed(villa, "debug", user="ben"), {bens}),
        (keyed(villa, "debug", agent="clerk"), {anas}),
        (keyed(villa, "debug", project="farm"), {farm}),
        (other, set()),
    ):
        debug = store.debug
        assert ids(debug.list()) == reach
        assert debug.stats().memories == debug.stats().storage.versions == len(reach)
        assert debug.decay()[0].memories == debug.stats().total.calls == len(reach)
        assert {id for entry in debug.access_log().items for id in entry.memory_ids} == reach
        for id in {anas, bens, farm} - reach:
            with pytest.raises(NotFound):
                debug.inspect(id)
            with pytest.raises(NotFound):
                debug.why(id, "x")

    ben = keyed(villa, "debug", "admin", user="ben").debug
    assert ben.list(user="ana").items == ben.stats().tables == []
    for call in (ben.drift, ben.doctor, ben.repair, lambda: ben.why(bens, "x", user="ana")):
        with pytest.raises(Forbidden, match="bound to"):
            call()


def test_each_call_needs_its_right_and_is_logged(store, ana):
    id = ana.remember("x").id
    names = ["list", "inspect", "stats", "decay", "access_log", "why", "drift", "doctor"]
    arguments = {"inspect": [id], "why": [id, "x"]}
    without, debug = keyed(store, "read", "write", "admin", "compliance").debug, keyed(store, "debug").debug
    for name in names:
        with pytest.raises(Forbidden, match="needs the right debug"):
            getattr(without, name)(*arguments.get(name, ()))
        getattr(debug, name)(*arguments.get(name, ()))
        assert [row.outcome for row in store.audit.log(operation=f"debug.{name}").items] == [
            "ok",
            "Forbidden",
        ]
    with pytest.raises(Forbidden, match="needs the right admin"):
        debug.repair()


@pytest.mark.parametrize("database", ["url", "hosted_url"])
def test_queries_run_as_a_role_that_cannot_change_anything(database, request, open_store, connect, tenant):
    url = request.getfixturevalue(database)
    store = open_store(url)
    id = store.scope(user="ana").remember("x").id
    assert everything(store.debug, id)[-1].findings == []
    role = postgres.value(url, "SELECT reticent._debug_role()")
    functions = "FROM pg_proc WHERE pronamespace = 'reticent'::regnamespace AND"
    owners = f"SELECT DISTINCT pg_get_userbyid(proowner), prosecdef {functions} proname ~ '^_(debug_(?!role)|drift)'"
    assert postgres.query(url, owners) == [(role, True)]
    # PostgreSQL lets only a volatile function write.
    writers = f"""SELECT proname {functions} provolatile = 'v' AND proname LIKE '\\_%%'
                  AND has_function_privilege(%s, oid, 'EXECUTE')"""
    assert postgres.query(url, writers, [role]) == []

    connection = connect(url)
    connection.execute(f"SET ROLE {role}; SET search_path = reticent")
    assert connection.execute("SELECT count(*) FROM reticent.memories").fetchone() == (0,)
    statements = [f"DELETE FROM reticent.{table}" for table in postgres.tables(url)]
    statements += ["UPDATE reticent.memories SET forgotten_at = now()", "SELECT FROM reticent.hash_secret"]
    for statement in [*statements, "INSERT INTO reticent.memories SELECT * FROM reticent.memories"]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege), connection.transaction():  # noqa: PT012
            connection.execute("SELECT reticent._begin_debug(%s)", [Jsonb({"tenant": tenant})])
            connection.execute(statement)


def test_list_gives_each_status_and_pages_through_all(store, ana):
    source = ana.remember("source")
    made = {
        "superseded": ana.remember("old", key="k"),
        "active": ana.remember("new", key="k"),
        "future": ana.remember("later", valid_from="2999-01-01"),
        "ended": ana.remember("earlier", valid_from="2020-01-01", valid_until="2021-01-01"),
        "expired": ana.remember("lapsed", expires_at="2020-01-01"),
        "source_gone": ana.remember("derived", derived_from=[source.id]),
        "forgotten": source,
    }
    ana.forget(source.id)
    for status, memory in made.items():
        assert ids(store.debug.list(status=status, user="ana")) == {memory.id}, status
    first = store.debug.list(limit=4)
    second = store.debug.list(limit=4, cursor=first.next)
    assert (len(ids(first) | ids(second)), second.next) == (7, None)
    assert ids(store.debug.list(user=first.items[0].user)) == ids(first) | ids(second)
    with pytest.raises(InvalidInput, match="cursor"):
        store.debug.list(cursor="nonsense")


def test_inspect_shows_ageing_and_pages_versions(store, ana):
    id = ana.remember("gate", confidence=0.8, type="task").id
    ana.revise(id, "gate two")
    ana.recall("gate", use=True)
    found, read = store.debug.inspect(id, limit=1), ana.get(id)
    memory = found.memory
    assert (memory.type, memory.original_confidence, memory.confidence, memory.versions) == (
        "task",
        0.8,
        0.82,
        2,
    )
    for name in ("current_confidence", "uses", "last_used_at", "value", "tier", "expires_at"):
        assert getattr(memory, name) == getattr(read, name)
    assert memory.decay_rate == pytest.approx(0.01 / 1.30103)
    assert [one.version for one in store.debug.inspect(id, cursor=found.versions.next).versions.items] == [1]


def test_stats_and_the_log_add_up_what_happened(open_store):
    store = open_store(result_cache=True)
    clerk = store.scope(user="ana", agent="clerk", workflow="intake", request_id="one run")
    gate = clerk.remember("The gate opens at 9")
    scores = [hit.score for _ in range(2) for hit in clerk.recall("gate", use=True)]
    store.scope(user="ben", agent="clerk").recall("gate")
    with pytest.raises(NotFound):
        store.scope(agent="clerk", chat="unknown").recall("gate")
    store.scope(agent="cook").remember("Soup")

    stats = store.debug.stats()

    assert (stats.memories, stats.kinds, stats.storage.vectors, stats.storage.unindexed) == (
        2,
        {"note": 2},
        2,
        0,
    )
    busiest, cook = stats.agents
    assert (busiest.name, busiest.memories, busiest.attempts, busiest.failures) == ("clerk", 1, 4, 1)
    assert (busiest.cache_hits, busiest.runs, busiest.memory_share) == (1, 3, 1 / 3)
    assert busiest.mean_score == pytest.approx(sum(scores) / 2)
    assert 0 < busiest.median_ms <= busiest.p95_ms
    assert (cook.calls, cook.memory_share) == (1, None)
    assert [one.memory_share for one in stats.workflows if one.name == "intake"] == [1]
    assert store.debug.stats(limit=1).more_agents == 1
    assert store.debug.stats(until="2020-01-01").total.calls == 0

    report = store.debug.access_log(user="ana", limit=2)
    assert (report.operations, report.reads, report.uses) == ({"recall": 2, "remember": 1}, 2, 2)
    assert [(one.id, one.reads) for one in report.most_read] == [(gate.id, 2)]
    assert [row.operation for row in store.debug.access_log(user="ana", cursor=report.next).items] == [
        "remember"
    ]
    assert store.debug.access_log(memory=gate.id).calls == 3
    assert store.debug.access_log(agent="clerk").failures == 1


@pytest.mark.slow
def test_decay_sorts_memories_into_cohorts_by_whole_days(empty_database, open_store):
    with clock.injected(empty_database) as time:
        store, made, before = open_store(empty_database), {}, 181
        for age in (181, 180, 91, 90, 31, 30, 8, 7):
            time.advance(days=before - age)
            made[age], before = store.scope().remember(f"{age} days old").id, age
        time.advance(days=7)
        expiring = store.scope().remember("soon gone", expires_at=time.now() + timedelta(days=29))

        cohorts = store.debug.decay()

        assert [(one.first_day, one.memories) for one in cohorts] == [
            (0, 2),
            (8, 2),
            (31, 2),
            (91, 2),
            (181, 1),
        ]
        assert [one.at_risk for one in cohorts] == [1, 0, 0, 1, 1]
        assert cohorts[4].mean_current_confidence == pytest.approx(0.1555, abs=1e-3)
        assert ids(store.debug.list(at_risk=True)) == {made[181], made[180], expiring.id}


def test_free_text_and_errors_pass_through_the_redactor(store, monkeypatch):
    class Marking(Redactor):
        def text(self, text):
            return text.replace(CANARY, "[gone]")

        def value(self, value):
            return "[gone]" if CANARY in str(value) else value

    monkeypatch.setattr(UserNames, "redactor", lambda *_: Marking())
    id = store.scope(workflow=CANARY).remember(CANARY, type=CANARY, metadata={"a": [CANARY]}).id
    shown = to_json([everything(store.debug, id), store.debug.why(id, "x", chat=CANARY)]).decode()
    assert CANARY not in shown
    assert "[gone]" in shown
    with pytest.raises(NotFound, match=r"\[gone\]"):
        store.debug.inspect(CANARY)


@pytest.mark.slow
def test_the_command_line_http_and_asyncio_agree(store, ana, cli, server, url, tenant):
    id = ana.remember(CANARY).id
    commands = {
        "memories": ["list"],
        f"memories/{id}": ["inspect", id],
        "stats": ["stats"],
        "decay": ["decay"],
        "access-log": ["access-log"],
        "drift": ["drift"],
        "doctor": ["doctor"],
    }
    with interfaces.client(server, store.keys.create("k", rights=["read", "debug", "admin"]).secret) as api:
        for path, command in commands.items():
            assert CANARY not in cli("debug", *command)
            assert api.get(f"/v1/debug/{path}").json().keys() == cli.json("debug", *command).keys()
        why = api.post(f"/v1/debug/memories/{id}/why", json={"query": "x", "user": "ben"}).json()
        assert why == cli.json("debug", "why", id, "x", "--user", "ben")
        assert "rule, visibility (ben)" in cli("debug", "why", id, "x", "--user", "ben")
        assert api.post("/v1/repair").json() == cli.json("repair", "--dry-run")
        assert api.get("/v1/debug/memories", params={"status": "odd"}).json()["error"] == "InvalidInput"
        assert "/v1/debug/stats" in api.get("/openapi.json").json()["paths"]

    async def listed():
        async with AsyncReticent(url, tenant=tenant) as twin:
            return await twin.debug.list()

    assert ids(asyncio.run(listed())) == {id}
