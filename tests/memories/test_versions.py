from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from reticent import Conflict, Forbidden, InvalidInput, NotFound
from tests.support import texts


@pytest.mark.parametrize("order", [1, -1])
def test_desk_follows_its_dates_in_whichever_order_they_are_learnt(ana, order):
    for floor, day in [(2, "2020-01-01"), (5, "2020-06-01")][::order]:
        ana.remember(f"The desk is on floor {floor}", key="desk", valid_from=day)
    assert texts(ana.recall("desk")) == ["The desk is on floor 5"]
    assert texts(ana.recall("desk", as_of="2020-03-01")) == ["The desk is on floor 2"]
    assert texts(ana.recall("desk", as_of="2020-06-01")) == ["The desk is on floor 5"]
    ana.remember("The desk is on floor 2", key="desk")
    assert texts(ana.recall("desk")) == ["The desk is on floor 2"]


def test_likeness_alone_never_retires_a_fact(store, ana):
    ana.remember_many(["The shop sells tea", "The shop sells bread"])
    store.jobs.run("consolidate")
    assert texts(ana.memories()) == ["The shop sells tea", "The shop sells bread"]


def test_correction_leaves_the_old_text_to_known_at_and_history(ana):
    first = ana.remember("Rent is 900", valid_from="2020-01-01")
    ana.revise(first.id, "Rent is 950", valid_from="2020-01-01")
    assert ana.get(first.id, as_of="2020-02-01").text == "Rent is 950"
    assert ana.get(first.id, as_of="2020-02-01", known_at=first.recorded_at).text == "Rent is 900"
    assert [(one.version, one.text) for one in ana.history(first.id)] == [
        (1, "Rent is 900"),
        (2, "Rent is 950"),
    ]
    ana.revert(first.id)
    assert ana.get(first.id, as_of="2020-02-01").text == "Rent is 900"


def test_revert_undoes_the_last_revision_from_now(ana):
    note = ana.remember("Rent is 900")
    with pytest.raises(Conflict, match="no earlier version"):
        ana.revert(note.id)
    second = ana.revise(note.id, "Rent is 950")
    assert (ana.revert(note.id).version, texts(ana.recall("rent"))) == (3, ["Rent is 900"])
    assert ana.get(note.id, as_of=second.valid_from).text == "Rent is 950"
    with pytest.raises(NotFound, match="version 9"):
        ana.revert(note.id, version=9)


def test_forgetting_never_revives_the_note_before(ana):
    ana.remember("Floor 2", key="desk", valid_from="2020-01-01")
    ana.forget(ana.remember("Floor 5", key="desk", valid_from="2020-06-01").id)
    assert texts(ana.memories()) == texts(ana.memories(as_of="2020-07-01")) == []
    assert texts(ana.memories(as_of="2020-02-01")) == ["Floor 2"]


def test_tagging_a_dead_decision_does_not_revive_it_but_a_new_text_does(ana):
    old = ana.remember("Use MySQL", type="decision", valid_from="2020-01-01")
    ana.remember("Use PostgreSQL", type="decision", valid_from="2020-06-01", supersedes=old.id)
    tagged = ana.revise(old.id, tags=["databases"])
    assert (tagged.status, tagged.valid_until) == ("superseded", datetime(2020, 6, 1, tzinfo=UTC))
    assert texts(ana.memories()) == ["Use PostgreSQL"]
    ana.revise(old.id, "Use MySQL for the blog")
    assert sorted(texts(ana.memories())) == ["Use MySQL for the blog", "Use PostgreSQL"]


def test_tagging_a_note_does_not_bring_its_date_forward(ana):
    note = ana.remember("The office closes", valid_from="2999-01-01")
    assert ana.revise(note.id, tags=["office"]).valid_from == note.valid_from
    assert texts(ana.memories()) == []


def test_note_cannot_supersede_its_own_successor(ana):
    later = ana.remember("Floor 5", key="desk", valid_from="2020-06-01")
    with pytest.raises(InvalidInput, match="begins later"):
        ana.remember("Floor 2", key="desk", valid_from="2020-01-01", supersedes=later.id)
    assert texts(ana.memories()) == ["Floor 5"]


def assert_unbroken(versions):
    ordered = sorted(versions, key=lambda one: one.valid_from)
    assert [one.valid_until for one in ordered] == [
        *(later.valid_from for _, later in pairwise(ordered)),
        None,
    ]


def colleagues(villa):
    return [villa.scope(user=user, project="villa") for user in ("ana", "eli", "max")]


def test_concurrent_revisions_leave_one_current_version_and_no_gap(villa):
    staff = colleagues(villa)
    note = staff[0].remember("Draft", visibility="team")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: staff[n % 3].revise(note.id, f"Draft {n}"), range(18)))
    versions = staff[0].history(note.id)
    assert [one.version for one in versions] == list(range(1, 20))
    assert_unbroken(versions)
    assert texts(staff[1].recall("draft")) == [versions[-1].text]


def test_concurrent_keyed_writes_by_colleagues_take_turns(villa):
    staff = colleagues(villa)
    with ThreadPoolExecutor(6) as pool:
        notes = list(
            pool.map(lambda n: staff[n % 3].remember(f"Plan {n}", key="k", visibility="team"), range(18))
        )
    assert_unbroken([staff[0].get(note.id) for note in notes])
    assert len(staff[0].recall("plan")) == 1


def test_only_one_of_those_who_expect_a_version_gets_it(ana):
    note = ana.remember("Draft")

    def revise(n):
        try:
            return ana.revise(note.id, f"Draft {n}", expected_version=1).version
        except Conflict as error:
            return str(error)[:33]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(revise, range(6)), key=str) == [2, *["The memory is at version 2, not 1"] * 5]


def test_private_keys_are_each_users_own(store):
    for user in ("ana", "ben"):
        store.scope(user=user).remember(f"{user} sits here", key="desk")
    assert texts(store.scope(user="ana").memories()) == ["ana sits here"]


def test_narrowing_hides_the_past(villa):
    ana, eli, _ = colleagues(villa)
    note = ana.remember("The margin is 30%", visibility="team", valid_from="2020-01-01")
    ana.revise(note.id, visibility="private")
    assert not eli.recall("margin", as_of="2020-02-01")
    assert not eli.changes("2000-01-01")
    with pytest.raises(NotFound):
        eli.history(note.id)
    assert len(ana.history(note.id)) == 2


def test_widening_does_not_open_the_past(villa):
    ana, eli, _ = colleagues(villa)
    note = ana.remember("The margin is 30%", metadata={"cost": 70}, valid_from="2020-01-01")
    ana.revise(note.id, "There is a margin", visibility="team", metadata={})
    assert texts(eli.history(note.id)) == ["There is a margin"]
    assert [(event.before, event.after) for event in eli.changes("2000-01-01")] == [
        (None, "There is a margin")
    ]
    with pytest.raises(Conflict):
        eli.revert(note.id)
    with pytest.raises(InvalidInput, match="smaller audience"):
        ana.revise(note.id, tags=["money"], valid_from="2020-02-01")
    assert not eli.recall("margin", as_of="2020-03-01")
    ana.revise(note.id, "A margin is planned", valid_from="2020-02-01")
    assert eli.get(note.id, as_of="2020-03-01").metadata == {}


def test_who_may_revise_and_supersede(villa):
    ana, eli, _ = colleagues(villa)
    ben = villa.scope(user="ben", project="villa")
    public, private = ana.remember("Roofers on 3 May", visibility="public"), ana.remember("My own")
    assert eli.revise(public.id, "Roofers on 4 May").user == "ana"
    for refusal, call in [
        (Forbidden, lambda: ben.revise(public.id, "Never")),
        (Forbidden, lambda: ben.revert(public.id)),
        (Forbidden, lambda: ben.remember("Never", supersedes=public.id)),
        (Forbidden, lambda: eli.revise(public.id, visibility="private")),
        (Forbidden, lambda: eli.remember("Never", visibility="team", supersedes=public.id)),
        (NotFound, lambda: eli.revise(private.id, "Never")),
        (NotFound, lambda: eli.remember("Never", supersedes=private.id)),
        (InvalidInput, lambda: ana.revise(public.id)),
    ]:
        with pytest.raises(refusal):
            call()
    eli.remember("Roofers on 5 May", visibility="public", supersedes=public.id)
    assert texts(ben.memories()) == ["Roofers on 5 May"]


def test_only_a_person_detaches_a_memory_from_its_sources(villa):
    ana, eli, _ = colleagues(villa)
    ben, service = villa.scope(user="ben", project="villa"), villa.scope(project="villa")
    source = ana.remember("The margin is 30%", visibility="team")
    derived = ana.remember("The quote is fair", visibility="public", derived_from=[source.id])
    with pytest.raises(Forbidden, match="Only a person"):
        service.revise(derived.id, detach=True)
    assert texts(ben.memories()) == []
    eli.revise(derived.id, detach=True)
    assert texts(ben.history(derived.id)) == ["The quote is fair"]


def test_decision_carries_its_status_rationale_and_options(ana):
    made = ana.remember("Use slate", status="proposed", rationale="It lasts", options=["slate", "tile"])
    assert (made.type, made.rationale, made.options) == ("decision", "It lasts", ["slate", "tile"])
    assert not ana.recall("slate", statuses=["accepted"])
    ana.revise(made.id, status="accepted")
    assert [hit.memory.rationale for hit in ana.recall("slate", statuses=["accepted"])] == ["It lasts"]
    later = ana.remember("Use tile", type="decision", supersedes=made.id)
    assert (ana.get(made.id).status, later.status) == ("superseded", "accepted")
    assert ana.get(made.id, as_of=made.valid_from).status == "proposed"


def test_versions_over_http(api):
    who = {"user": "ana"}
    note = api.post("/v1/memories", json={"text": "Rent is 900", "valid_from": "2020-01-01", **who}).json()
    path = f"/v1/memories/{note['id']}"
    assert api.patch(path, json={"text": "Rent is 950", **who}).json()["version"] == 2
    assert api.patch(path, json={"text": "No", "expected_version": 1, **who}).status_code == 409
    assert api.get(path, params={"as_of": "2020-02-01", **who}).json()["text"] == "Rent is 900"
    assert api.post(f"{path}/revert", json=who).json()["text"] == "Rent is 900"
    assert api.post(f"{path}/rate", json={"stars": 1, **who}).json()["confidence"] == 0.92
    assert [one["version"] for one in api.get(f"{path}/history", params=who).json()["items"]] == [1, 2, 3]
    assert api.get(f"{path}/history", params={"user": "ben"}).status_code == 404


@pytest.mark.slow
def test_versions_on_the_command_line(cli):
    id = cli.json("remember", "Rent is 900", "--valid-from", "2020-01-01")["id"]
    assert "v2" in cli("revise", id, "Rent is 950")
    assert "version 2, not 1" in cli.run("revise", id, "No", "--expected-version", 1).err
    assert "Rent is 900" in cli("recall", "rent", "--as-of", "3 days ago")
    assert "Rent is 900" in cli("revert", id)
    assert "Rent is 950" in cli("history", id)
    assert "0.99" in cli("rate", id, 5)
