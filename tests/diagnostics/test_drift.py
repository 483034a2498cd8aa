"""Each kind of drift is planted, found and repaired."""

import pytest

from reticent.store import application_of
from tests.support import clock, postgres, texts
from tests.support.embedders import Wrapped

ITS = "entry = (SELECT entry FROM memories WHERE id = %(id)s)"
OTHER = "entry = (SELECT entry FROM memories WHERE id = %(other)s)"
GATE = "The gate opens at nine"

PLANTS = {
    "inflated uses": ("UPDATE usage SET uses = 40 WHERE id = %(id)s", {"uses"}),
    "lost usage": ("DELETE FROM usage WHERE id = %(id)s", {"uses"}),
    "moved confidence": ("UPDATE usage SET confidence = 0.2 WHERE id = %(id)s", {"confidence"}),
    "lost postings": (f"DELETE FROM postings WHERE {ITS}", {"postings"}),
    "stray posting": (
        f"INSERT INTO postings SELECT space, entry, 7, 1, 3 FROM entries WHERE {ITS}",
        {"postings"},
    ),
    "lost entry": (f"DELETE FROM entries WHERE {ITS}", {"postings", "tallies"}),
    "entry that ends early": (f"UPDATE entries SET live_until = now() WHERE {ITS}", {"postings"}),
    "wrong tally": (f"INSERT INTO tallies SELECT space, 5, 0 FROM entries WHERE {ITS}", {"tallies"}),
    "lost vector": (f"DELETE FROM vectors WHERE {ITS}", {"vectors"}),
    "vector of another size": (f"UPDATE vectors SET embedding = '[1,0]' WHERE {ITS}", {"vectors"}),
    "vector of another model": (f"UPDATE vectors SET model = -1 WHERE {ITS}", {"vectors"}),
    "vector in another space": (f"UPDATE vectors SET space = -space WHERE {ITS}", {"vectors"}),
    "vector of another text": (
        f"UPDATE vectors SET embedding = (SELECT embedding FROM vectors WHERE {OTHER}) WHERE {ITS}",
        {"vectors"},
    ),
}


@pytest.fixture
def planted(store, ana, url, connect):
    """Runs a statement about a memory that has been used, rated and linked."""
    other, gate = ana.remember_many(["Soup is served cold", {"text": GATE, "confidence": 0.7}])
    ana.recall("gate", limit=1, use=True)
    ana.rate(gate.id, 1)
    ana.link(gate.id, "cites", other.id)
    connection = connect(url)
    connection.execute("SET search_path = reticent, public")

    def plant(statement):
        connection.execute(statement, {"id": gate.id, "other": other.id, "tenant": store.tenant})
        return gate.id

    return plant


def kinds(drift):
    return {finding.kind for finding in drift.findings}


def check_repair(store, expected):
    found = store.debug.drift()
    assert kinds(found) == expected
    assert store.debug.repair(dry_run=True) == found == store.debug.drift()
    repaired = store.debug.repair()
    assert kinds(repaired) == expected
    assert all(finding.repaired for finding in repaired.findings)
    assert store.debug.drift().findings == []
    return found


@pytest.mark.parametrize("name", PLANTS)
def test_drift_is_found_and_repaired(store, ana, planted, name):
    before = [(hit.memory.text, round(hit.score, 1)) for hit in ana.recall("gate")]
    statement, expected = PLANTS[name]
    id = planted(statement)

    found = check_repair(store, expected)

    assert found.findings[0].examples == ([] if expected == {"tallies"} else [id])
    assert [(hit.memory.text, round(hit.score, 1)) for hit in ana.recall("gate")] == before
    assert (ana.get(id).uses, ana.get(id).confidence) == (1, 0.69)


def test_text_changed_behind_the_indexs_back(store, ana, planted):
    planted("UPDATE memories SET text = 'My puppy hates thunder' WHERE id = %(id)s")
    check_repair(store, {"postings", "vectors"})
    assert texts(ana.recall("dog", limit=1)) == ["My puppy hates thunder"]


def test_orphans_are_found_in_every_table(store, ana, planted):
    planted(
        "INSERT INTO reviews (tenant, kind, memory_ids) VALUES (%(tenant)s, 'lookalike', ARRAY[%(id)s::uuid])"
    )
    planted(f"INSERT INTO unembedded SELECT entry, model, now() FROM vectors WHERE {ITS}")
    planted("DELETE FROM memories WHERE id = %(id)s")
    tables = {finding.table for finding in check_repair(store, {"orphans"}).findings}
    assert tables == {"entries", "postings", "vectors", "unembedded", "events", "usage", "links", "reviews"}
    assert texts(ana.recall("soup")) == ["Soup is served cold"]


@pytest.mark.slow
def test_expired_memories_are_drift_only_once_the_job_is_overdue(empty_database, open_store):
    with clock.injected(empty_database) as time:
        store = open_store(empty_database)
        store.agents.put("clerk", retention_days=1)
        store.scope(agent="clerk").remember("brief")
        store.scope().forget(store.scope().remember("forgotten").id)
        time.advance(hours=30)
        assert store.debug.drift().findings == []
        time.advance(days=2)
        assert [one.table for one in check_repair(store, {"expired"}).findings] == ["entries"]
        assert len(store.debug.list().items) == 2
        time.advance(days=30)
        assert [(one.table, one.count) for one in check_repair(store, {"expired"}).findings] == [
            ("memories", 2)
        ]
        assert store.debug.list().items == []


def test_another_models_vectors_are_left_to_reembed(store, planted, cli):
    planted("UPDATE models SET name = 'older' WHERE tenant = %(tenant)s")
    found = store.debug.repair()
    assert [(one.kind, one.repaired) for one in found.findings] == [("model", False)]
    assert "reticent reembed" in cli.run("debug", "drift").out
    store.reembed()
    assert store.debug.drift().findings == []


def test_an_embedder_that_is_down_is_reported_and_loses_nothing(open_store, url):
    embedder = Wrapped()
    store = open_store(embedder=embedder)
    id = store.scope().remember(GATE).id
    postgres.query(
        url,
        "DELETE FROM reticent.vectors WHERE entry = (SELECT entry FROM reticent.memories WHERE id = %s)",
        [id],
    )
    store.scope().remember("Soup")
    embedder.down = True
    found = store.debug.repair()
    assert "not compared" in found.unchecked
    assert [(one.kind, one.repaired) for one in found.findings] == [("vectors", False)]
    assert store.debug.stats().storage.waiting_for_vectors == 1
    assert store.debug.drift().findings == []


@pytest.mark.slow
def test_a_healthy_store_has_no_drift(villa, sql):
    ana = villa.scope(user="ana", project="villa")
    note = ana.remember("The roof is tiled", visibility="team", key="roof", tags=["site"])
    ana.remember("The roof is slate", visibility="team", key="roof")
    long = ana.remember("A long story of the garden and its pond. " * 60, expires_at="2999-01-01")
    ana.remember("Drawn from it", derived_from=[long.id])
    room = villa.scope(user="ben", chat="owners")
    for content in ("Hello", "Hello again", "Hello there"):
        room.add_messages(
            [{"content": content, "ref": "1", "speaker": "Ben Ode"}, {"content": "?", "role": "assistant"}]
        )
    for stars in (5, 5, 1, 4):
        ana.rate(long.id, stars)
        ana.context("roof and garden")
    ana.revise(note.id, tags=["other"])
    ana.revert(note.id)
    ana.forget(long.id)
    ana.restore(long.id)
    ana.forget(ana.remember("Mistake").id)
    for name in ("kept", "dropped"):
        ana.create_branch(name)
        branch = villa.scope(user="ana", project="villa", branch=name)
        branch.revise(long.id, f"The pond is {name}")
        branch.remember(f"Plan {name}")
        branch.recall("pond", use=True)
    assert villa.debug.drift(full=True).findings == []
    ana.drop_branch("dropped")
    ana.merge_branch("kept")
    villa.tags.restrict("site")
    villa.users.merge("ben", into="cat")
    villa.projects.move("villa", to="farm")
    embedding = application_of(villa).embeddings.model
    sql(
        "add_message",
        content="Yes",
        speaker="Eli",
        user_id="eli",
        embedding=str(embedding.texts(["Yes"])[0].tolist()),
    )
    sql("remember", text="It waits for its vector", user_id="eli")
    sql("recall", query="vector", user_id="eli")
    assert villa.debug.drift(full=True).findings == []
    villa.jobs.run()

    found = villa.debug.drift(full=True)

    assert (found.findings, found.unchecked) == ([], None)
    assert found.sampled == found.versions > villa.debug.drift(sample=3).sampled == 3


@pytest.mark.slow
def test_command_exits_non_zero_until_it_is_repaired(planted, cli, open_store, tenant):
    assert cli("debug", "drift") == "No drift.\n"
    id = planted(PLANTS["inflated uses"][0])
    assert open_store(tenant=f"{tenant}-other").debug.repair().findings == []
    for command in (["debug", "drift"], ["repair", "--dry-run"], ["debug", "drift", "--json"]):
        ran = cli.run(*command)
        assert (ran.status, id in ran.out) == (1, True)
    assert "Repaired." in cli("repair")
    assert cli.json("debug", "drift")["findings"] == []
