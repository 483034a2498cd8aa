from datetime import timedelta

import pytest

from reticent import Conflict, Forbidden, LimitExceeded, NotFound
from tests.support import postgres, texts


@pytest.fixture
def clerk(store):
    return store.scope(user="ana", agent="clerk")


def purged(store):
    return store.jobs.run("expire")["expire"]["purged"]


def test_nothing_expires_unless_someone_asked(store, clerk, clock):
    clerk.remember("The roof is slate", confidence=0.01)
    clerk.add_messages([{"content": "Hello"}])
    clock.advance(days=4000)
    assert (purged(store), texts(clerk.memories())) == (0, ["The roof is slate", "Hello"])


def test_expired_memory_leaves_every_read_at_once_and_can_be_restored_for_a_week(store, ana, clock):
    ends = clock.now() + timedelta(days=1)
    saved, lost = (ana.remember(text, expires_at=ends) for text in ("The code is 4411", "The code was 1234"))
    ana.remember("There is a code", derived_from=[lost.id])
    clock.advance(days=1)
    assert list(ana.memories()) == ana.recall("code") == ana.recall("code", as_of=lost.valid_from) == []
    assert [event.after for event in ana.changes("2000-01-01")] == [None] * 3
    clock.advance(days=6.9)
    assert store.jobs.run("expire") == {"expire": {"expired": 3, "purged": 0}}
    ana.restore(saved.id)
    clock.advance(days=0.2)
    with pytest.raises(NotFound):
        ana.restore(lost.id)
    assert purged(store) == 2
    assert texts(ana.recall([1.0] * 384)) == [saved.text]


def test_time_to_live_slides_with_each_message(ana, clock):
    ana.add_messages([{"content": "One"}], session="s")
    ana.add_messages([{"content": "Other"}], session="t")
    assert ana.set_session_ttl("s", timedelta(hours=2)) == 1
    clock.advance(hours=1.5)
    ana.add_messages([{"content": "Two"}], session="s")
    clock.advance(hours=1.5)
    assert texts(ana.messages("s")) == ["One", "Two"]
    clock.advance(hours=1)
    assert texts(ana.memories()) == ["Other"]


def test_expired_session_stays_expired_when_its_name_is_used_again(store, clerk, clock):
    clerk.add_messages([{"content": "One"}], session="s")
    clerk.set_session_ttl("s", 3600)
    clock.advance(hours=2)
    clerk.add_messages([{"content": "Two"}], session="s")
    store.agents.put("clerk", retention_days=500)
    assert texts(clerk.messages("s")) == ["Two"]


def test_participant_cannot_put_an_end_to_a_groups_session(villa):
    with pytest.raises(Forbidden, match="admin"):
        villa.scope(user="ben", chat="owners").set_session_ttl("s", 60)


@pytest.mark.parametrize(
    ("setting", "days", "grace"),
    [
        ({"retention_days": 10}, 10, 7),
        ({"confidence_floor": 0.386}, 90.06, 7),
        ({"retention_tier": "auto"}, 30, 0),
        ({"retention_tier": "temporary"}, 90, 14),
        ({"retention_tier": "standard"}, 730, 7),
    ],
)
def test_agents_retention_ends_its_memories_and_grace_follows(store, ana, clerk, clock, setting, days, grace):
    store.agents.put("clerk", **setting)
    clerk.remember("The clerk's")
    ana.remember("Nobody's")
    clock.advance(days=days - 0.1)
    assert len(list(ana.memories())) == 2
    clock.advance(days=0.2)
    assert texts(ana.memories()) == ["Nobody's"]
    if grace:
        clock.advance(days=grace - 0.2)
        assert purged(store) == 0
        clock.advance(days=0.2)
    assert purged(store) == 1


def test_uses_lengthen_a_life_under_automatic_tiers(store, ana, clerk, clock, use):
    store.agents.put("clerk", retention_tier="auto")
    notes = [
        use(clerk.remember(text), n) for text, n in (("Roof", 1), ("Door", 11), ("Wall", 31), ("Gate", 71))
    ]
    assert [note.expires_at and (note.expires_at - note.recorded_at).days for note in notes] == [
        30,
        90,
        730,
        None,
    ]


def test_retention_shows_what_would_go_before_it_is_switched_on(villa, clock):
    ana = villa.scope(user="ana", project="villa")
    note = ana.remember("Old")
    ana.add_messages([{"content": "One"}, {"content": "Two"}])
    clock.advance(days=200)
    ana.remember("New")
    with pytest.raises(Conflict, match="expire 2 messages, 1 note at once"):
        villa.projects.put("villa", retention_tier="temporary")
    assert (villa.projects.get("villa").retention_tier, len(list(ana.memories()))) == (None, 4)

    villa.projects.put("villa", retention_tier="temporary", confirm=True)
    assert (texts(ana.memories()), purged(villa)) == (["New"], 0)
    ana.restore(note.id)
    assert texts(ana.memories()) == ["Old", "New"]
    villa.projects.put("villa", retention_tier=None)
    assert len(ana.recall("one", limit=9)) == 4


def test_full_quota_refuses_the_write_and_evicts_nothing(store, clerk):
    store.agents.put("clerk", quota=2)
    first, _ = clerk.remember_many(["One", "Two"])
    with pytest.raises(LimitExceeded, match="quota of 2"):
        clerk.remember("Three")
    clerk.revise(first.id, "One again")
    assert sorted(texts(clerk.memories())) == ["One again", "Two"]


@pytest.mark.slow
def test_nothing_of_a_purged_memory_stays_in_any_table(villa, clock, use):
    ana = villa.scope(user="ana", project="villa")

    def sizes():
        names = (
            "memories",
            "entries",
            "postings",
            "vectors",
            "unembedded",
            "events",
            "links",
            "usage",
            "reviews",
        )
        return {name: postgres.value(clock.url, f"SELECT count(*) FROM reticent.{name}") for name in names}

    kept = ana.remember("The roof is slate")
    before = sizes()
    note = ana.remember("The password is zyzzyva", key="password")
    twin = ana.remember("the password is Zyzzyva!")
    ana.revise(note.id, "The password is zyzzyva too")
    ana.remember("Zyzzyva is a weevil", derived_from=[note.id])
    ana.link(kept.id, "cites", note.id)
    ana.link(note.id, "cites", url="https://example.org/zyzzyva")
    ana.rate(note.id, 5)
    ana.create_branch("b")
    villa.scope(user="ana", project="villa", branch="b").revise(note.id, "Zyzzyva in a branch")
    assert villa.jobs.run("consolidate")["consolidate"]["lookalikes"]
    for one in (note, twin):
        ana.forget(one.id)
    clock.advance(days=29.9)
    assert purged(villa) == 0
    clock.advance(days=0.2)
    assert purged(villa) == 4

    assert sizes() == before
    for table in postgres.tables(clock.url):
        found = f"SELECT count(*) FROM reticent.{table} r WHERE r::text ILIKE '%%zyzzyva%%'"
        assert postgres.value(clock.url, found) == 0, table


def test_upkeep_in_sql_expires_and_purges(store, ana, clock):
    ana.remember("The code is 4411", expires_at=clock.now() + timedelta(days=1))
    clock.advance(days=9)
    assert (store.tenant, 1, 1) in postgres.query(clock.url, "SELECT * FROM reticent.upkeep()")
