"""expirationDays, and DELETE /memories/expired."""

from datetime import timedelta

import pytest

from reticent import NotFound
from tests.support import postgres


@pytest.fixture
def store(open_store, clock):
    return open_store(clock.url)


@pytest.fixture
def data(store):
    return store.scope(agent="data")


def texts(scope):
    return sorted(memory.text for memory in scope.memories(projects="*"))


@pytest.mark.slow
def test_a_repeat_only_moves_the_expiry_later(crew, data, clock):
    first = crew.write("Use tabs", expirationDays=10)["memoryId"]
    for days, left in [(5, 10), ("30", 30), (None, 30), (1, 30)]:
        assert crew.write("Use tabs", expirationDays=days)["memoryId"] == first
        assert round((data.get(first).expires_at - clock.now()) / timedelta(days=1)) == left
    clock.advance(days=29)
    assert crew.read("Use tabs")["memoriesCount"] == 1
    clock.advance(days=2)
    assert crew.read("Use tabs")["memoriesCount"] == 0
    assert crew.write("Use tabs")["memoryId"] != first


@pytest.mark.slow
def test_a_repeat_gives_no_expiry_to_what_had_none(crew, data):
    first = crew.write("Use tabs")["memoryId"]
    assert crew.write("Use tabs", expirationDays=1)["memoryId"] == first
    assert data.get(first).expires_at is None


@pytest.mark.slow
def test_clearing_takes_the_agents_expired_memories_once_and_recoverably(crew, data, clock):
    gone = crew.write("Short", expirationDays=1)["memoryId"]
    crew.write("Long", expirationDays=9)
    crew.write("Lasting")
    crew.write("Another's", crewId="worf", expirationDays=1)
    clock.advance(days=2)

    preview = crew.clear(dryRun="true")
    assert preview["spaceBytesFreed"] > 384 * 2
    expected = {"success": True, "deletedCount": 1, "estimatedCostSaved": 0}
    assert preview == {**expected, "spaceBytesFreed": preview["spaceBytesFreed"], "dryRun": True}
    assert crew.clear(maxAgeDays="", dryRun="false") == {**preview, "dryRun": False}
    assert crew.clear() == {**expected, "deletedCount": 0, "spaceBytesFreed": 0, "dryRun": False}
    assert texts(data) == ["Lasting", "Long"]
    assert crew.clear(crewId="worf")["deletedCount"] == 1

    data.restore(gone)
    assert crew.read("Short")["memories"][0]["id"] == gone


@pytest.mark.slow
def test_max_age_takes_only_older_shared_notes(crew, store, data, clock):
    old = crew.write("Team")["memoryId"]
    data.remember("Public", visibility="public")
    data.add_messages([{"content": "Message"}])
    ana = store.scope(user="ana", agent="data")
    private = ana.remember("Private")
    store.scope().remember("No agent's")
    clock.advance(days=40)
    crew.write("New")

    assert crew.clear()["deletedCount"] == 0
    assert crew.clear(maxAgeDays=30, dryRun=True)["deletedCount"] == 2
    assert len(texts(data)) == 5
    assert crew.clear(maxAgeDays="30")["deletedCount"] == 2
    assert texts(data) == ["Message", "New", "No agent's"]
    assert ana.get(private.id) == private
    with pytest.raises(NotFound):
        data.get(old)
    clock.advance(days=20)
    store.jobs.run("expire")
    data.restore(old)
    assert data.get(old).text == "Team"


@pytest.mark.slow
def test_what_is_eternal_or_held_is_spared_with_its_sources(crew, store, data, clock):
    source = crew.write("Source")["memoryId"]
    valued = data.remember("Valued", derived_from=[source])
    boost = "SELECT reticent._boost(%s, ARRAY[%s::uuid], NULL, reticent._now()) FROM generate_series(1, 100)"
    postgres.query(clock.url, boost, [store.tenant, valued.id])
    store.projects.put("archive", retention_tier="eternal")
    crew.write("Archived", projectId="archive")
    crew.write("Held", projectId="suit")
    crew.write("Expired before the hold", projectId="suit", expirationDays=1)
    crew.write("Plain")
    clock.advance(days=3)
    hold = store.privacy.hold(project="suit", reason="A dispute")

    assert crew.clear(maxAgeDays=1)["deletedCount"] == 1
    assert texts(data) == ["Archived", "Held", "Source", "Valued"]
    store.privacy.release(hold.id)
    assert crew.clear(maxAgeDays=1)["deletedCount"] == 2


@pytest.mark.slow
def test_fields_come_in_the_body_or_the_query_string(crew, clock):
    crew.write("Old")
    clock.advance(days=2)

    def clear(query, body=None):
        return crew.client.request("DELETE", f"/memories/expired?{query}", json=body)

    assert clear("crewId=data&maxAgeDays=1&dryRun=true").json()["deletedCount"] == 1
    assert clear("crewId=data&maxAgeDays=&dryRun=").json()["deletedCount"] == 0
    assert clear("dryRun=true", {"crewId": "data", "maxAgeDays": 1}).json()["dryRun"] is True
    for query, body in [
        ("", None),
        ("crewId=", None),
        ("crewId=data&maxAgeDays=0", None),
        ("crewId=data&maxAgeDays=1&dryrun=true", None),
        ("crewId=data&maxAgeDays=1&dryRun=perhaps", None),
        ("dryRun=true", {"crewId": "data", "maxAgeDays": 1, "dryRun": False}),
    ]:
        assert clear(query, body).status_code == 400, query
    assert clear("crewId=data&maxAgeDays=1").json()["deletedCount"] == 1


@pytest.mark.slow
def test_clearing_takes_an_admin_key_and_stays_within_its_binding(crew, routes_of, store, data, clock):
    for project in ("a", "b", None):
        crew.write(f"In {project}", projectId=project)
    store.users.put("ana", role="admin")
    clock.advance(days=2)
    routes_of(store, ["read", "write"]).clear(403, maxAgeDays=1)
    routes_of(store, agent="worf").clear(403, maxAgeDays=1)
    routes_of(store, user="ana").clear(403, maxAgeDays=1)
    assert routes_of(store, project="a").clear(maxAgeDays=1)["deletedCount"] == 1
    assert texts(data) == ["In None", "In b"]
