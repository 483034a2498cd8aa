"""`why` against real recalls."""

from datetime import UTC, datetime

import pytest

from reticent import Policy, ReticentError
from reticent.diagnostics.inspection_models import Reason
from tests.support import clock, postgres
from tests.support.rule import STRANGER, Person
from tests.support.worlds import PROJECTS, Builder


def clauses(explanation):
    return [f"{reason.kind}.{reason.clause}" for reason in explanation.reasons]


def holds(reason, item, scope, read, world):
    """Whether a reason is true of this one memory, by the plain model."""
    chat, who, projects = world.chats.get(scope.get("chat"), {}), reason.participant, read["projects"]
    is_in_own_chat = item.visibility == "chat" and item.chat == scope.get("chat")
    is_alone = "user" in scope and (not chat or (len(chat["participants"]) == 1 and not chat["strangers"]))
    restricted = item.tags & world.restricted if item.visibility != "private" else set()
    person = world.person(who) if who else Person(None, "employee")
    assert who is None or who in chat.get("participants", {scope.get("user")})
    is_refused, groups = not world.admits(person, item), (item.audience or {}).get("groups", [])
    if reason.clause == "visibility" and item.visibility == "chat":
        return item.chat not in person.chats
    if reason.clause == "visibility" and item.visibility == "shared":
        return is_refused and item.audience.get("staff") and person.role == "client"
    is_absent = is_refused and item.visibility == "chat" and item.chat in person.chats
    needs_project = item.project is not None and not is_in_own_chat
    is_searched = projects == "*" or item.project in {world.project_of(scope), *(projects or ())}
    is_asked_for = (
        item.visibility == "chat" and chat and (read["chats"] == "*" or item.chat in (read["chats"] or ()))
    )
    is_closed = item.visibility in ("private", "chat") and not (is_in_own_chat or is_alone or is_asked_for)
    stranger = Person(STRANGER, chats=frozenset([scope.get("chat")]))
    return {
        "visibility": is_refused,
        "joined_later": is_absent and who not in item.regulars,
        "away": is_absent and who in item.regulars,
        "not_named": is_refused and item.visibility == "shared" and not (who and groups),
        "not_in_group": is_refused
        and groups
        and ("hr" in groups) == ("hr" in reason.sentence.split("group")[-1]),
        "agent": "agent" in scope and item.agent not in (None, scope["agent"]),
        "project": needs_project and not is_searched,
        "membership": needs_project and item.project not in person.projects,
        "clearance": not restricted <= person.clearances,
        "no_user": is_closed and "user" not in scope,
        "not_alone": is_closed,
        "strangers": chat.get("strangers")
        and (not world.admits(stranger, item) or needs_project or restricted),
    }[reason.clause]


def ancestors(item):
    return [one for source in item.sources for one in (source, *ancestors(source))]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_verdict_and_reasons_agree_with_recall_in_random_worlds(store, seed):
    builder = Builder(store, seed)
    world, seen = builder.world, set()
    for step in range(160):
        builder.write()
        if step % 5 == 4 and world.items:
            builder.change()
        if step % 16 == 15:
            builder.converse()
    for step in range(60):
        scope = builder.random.choice(builder.converse()) if step % 5 == 0 else builder.scope()
        served = {item.id for item in world.reachable({})}
        projects = builder.random.choice([None, "*", sorted(builder.some(PROJECTS))])
        read = {"projects": projects, "chats": builder.chats_to_search(scope)}
        try:
            hits = [hit.memory.id for hit in store.scope(**scope).recall("shared", limit=200, **read)]
        except ReticentError:
            hits = None
        said = [item for item in world.items if item.visibility == "chat"]
        latest = [item for item in said if item.chat == scope.get("chat")][-2:]
        for item in builder.random.sample(world.items, 3) + builder.random.sample(said, 2) + latest:
            found = store.debug.why(item.id, "shared", limit=200, **read, **scope)
            assert found.returned == found.eligible == (item.id in (hits or ())), (scope, item)
            assert found.rank == (hits.index(item.id) + 1 if found.returned and item.id in served else None)
            assert (found.score is None) == (found.rank is None)
            assert found.reasons
            assert (clauses(found) == ["scope.refused"]) == (hits is None)
            for reason in found.reasons:
                seen.add(reason.clause)
                if reason.kind == "rule":
                    about = ancestors(item) if reason.inherited else [item]
                    assert any(holds(reason, one, scope, read, world) for one in about), (
                        reason,
                        scope,
                        item,
                    )
                elif reason.kind == "status":
                    assert any(one.forgotten for one in (item, *ancestors(item)))
    assert seen >= {"returned", "visibility", "project", "agent", "no_user", "not_alone"}
    assert seen >= {"joined_later", "away", "not_named", "not_in_group"}
    assert store.debug.drift(full=True).findings == []


def test_it_names_the_participant_and_the_clause(villa):
    id = villa.scope(user="ana", project="villa").remember("pay", visibility="team", tags=["payroll"]).id

    def blamed(store, chat):
        return [
            (one.clause, one.participant) for one in store.debug.why(id, "pay", user="ana", chat=chat).reasons
        ]

    def keyed(**fields):
        return villa.authenticate(villa.keys.create("k", rights=["debug"], **fields).secret)

    assert blamed(villa, "staff") == [("clearance", "eli")]
    assert sorted(blamed(villa, "owners")) == [("clearance", "ben"), ("visibility", "ben")]
    [(_, pseudonym)] = blamed(keyed(), "staff")
    assert villa.audit.identify(pseudonym) == "eli"
    assert blamed(keyed(user="ana"), "staff") == [("clearance", None)]


@pytest.mark.slow
def test_it_says_when_a_participant_joined_or_was_away(empty_database, open_store):
    with clock.injected(empty_database) as injected:
        store = open_store(empty_database)
        room = store.scope(user="ana", chat="deal")

        def on(day, participants):
            injected.set(datetime(2040, 5, day, 9, 30, 5, tzinfo=UTC))
            store.chats.put("deal", participants=participants)
            return room.remember(f"The price on day {day}").id

        early, _, missed, _ = on(1, ["ana"]), on(3, ["ana", "ben"]), on(5, ["ana"]), on(7, ["ana", "ben"])
        [joined], [away] = (
            store.debug.why(id, "price", user="ana", chat="deal").reasons for id in (early, missed)
        )
        assert joined.sentence.endswith("a participant joined on 3 May 2040, after this was said.")
        assert "was away from 5 May 2040 09:30 to 7 May 2040 09:30 UTC" in away.sentence
        assert [(one.clause, one.participant, one.at.day) for one in (joined, away)] == [
            ("joined_later", "ben", 3),
            ("away", "ben", 7),
        ]

        anas = store.authenticate(store.keys.create("k", rights=["debug", "read"], user="ana").secret)
        for id in (early, missed):
            assert anas.debug.why(id, "price", chat="deal").reasons == [
                Reason("rule", "visibility", "It is a chat memory, and a participant may not read it.")
            ]


def test_groups_are_named_only_to_those_who_may_know_them(villa):
    villa.groups.put("hr", members=["ana"])
    villa.groups.put("legal")
    id = villa.scope(user="max").remember("A complaint", audience={"groups": ["hr", "legal"]}).id

    def told(**key):
        store = villa.authenticate(villa.keys.create("k", **key).secret)
        [reason] = store.debug.why(id, "complaint", user="ana", chat="staff").reasons
        return reason.sentence.removeprefix("It is a shared memory, and a participant ")

    assert told(rights=["debug", "read"]) == "is not in the group hr or legal."
    assert told(rights=["debug"]) == "is not in any group that it names."
    assert told(rights=["debug", "read"], user="ana") == "may not read it."


def test_it_suggests_chats_and_tries_them(villa):
    villa.chats.put("all", participants=["ana", "eli", "ben"], project="villa")
    id = villa.scope(user="ben", chat="all").remember("The roof leaks").id
    slate = villa.scope().remember("The roof is of slate").id
    [reason] = villa.debug.why(id, "roof", user="ana", chat="staff").reasons
    assert "is in another chat: ask with chats=" in reason.sentence
    assert villa.debug.why(id, "roof", user="ana", chat="staff", chats=["all"]).returned
    # The caller's own reading, which shows the rank, does not depend on the chats under examination.
    assert villa.debug.why(slate, "roof", user="ana", chat="staff", chats=["all"]).rank is not None


def test_it_names_the_filter_the_date_and_the_status(store, ana):
    old = ana.remember(
        "gate at 8", key="gate", type="task", valid_from="2020-01-01", metadata={"floor": 1}
    ).id
    ana.remember("gate at 9", key="gate", valid_from="2022-01-01")
    ended = ana.remember("gate shut", valid_from="2020-01-01", valid_until="2021-01-01").id
    expired = ana.remember("gate code", expires_at="2020-01-01").id
    ana.forget(forgotten := ana.remember("gate key").id)
    store.agents.put("off", memory=False)
    then = {"as_of": "2021-01-01"}
    for id, arguments, expected in (
        (old, {}, ["date.superseded"]),
        (old, then, ["rank.returned"]),
        (old, {"as_of": "2019-01-01"}, ["date.not_yet_true"]),
        (old, {"known_at": "2021-01-01"}, ["date.not_yet_known"]),
        (
            old,
            {**then, "types": ["task"], "tags": ["x"], "where": {"floor": 2}},
            ["filter.tags", "filter.where"],
        ),
        (old, {**then, "policy": "quality-focused"}, ["policy.max_age_days"]),
        (old, {**then, "task": "story-generation"}, ["policy.types"]),
        (old, {"agent": "off"}, ["scope.memory_off"]),
        (ended, {}, ["date.ended"]),
        (expired, {}, ["status.expired"]),
        (forgotten, {}, ["status.forgotten"]),
    ):
        found = store.debug.why(id, "gate", user="ana", **arguments)
        assert clauses(found) == expected, arguments
        scope = store.scope(user="ana", agent=arguments.get("agent"))
        hits = scope.recall("gate", **{name: one for name, one in arguments.items() if name != "agent"})
        assert found.returned == (id in [hit.memory.id for hit in hits])
    assert store.debug.why(old, "gate", user="ana").reasons[0].at.year == 2022


def test_it_explains_branches_and_areas(villa):
    main = villa.scope(user="ana", project="villa")
    before = main.remember("roof of tiles", visibility="team").id
    main.create_branch("b")
    after = main.remember("roof paid", visibility="team").id
    branch = villa.scope(user="ana", project="villa", branch="b")
    own = branch.remember("roof of slate", visibility="team").id
    villa.tags.put("hr", restricted=True, areas=["office"])
    limited = main.remember("roof leave", tags=["hr"]).id

    def why(id, **more):
        return clauses(villa.debug.why(id, "roof", user="ana", project="villa", **more))

    branch.revise(before, "roof of straw")
    assert why(before) == why(before, branch="b") == why(own, branch="b") == ["rank.returned"]
    assert (why(own), why(after, branch="b")) == (["rule.branch"], ["date.after_fork"])
    assert (why(limited), why(limited, area="office")) == (["rule.area"], ["rank.returned"])
    branch.forget(before)
    assert why(before, branch="b") == ["date.forgotten_in_branch"]


def test_rank_and_score_are_only_for_those_who_may_read(store):
    class Picky(Policy):
        def keep(self, hit, request):
            return False

    class Idle(Policy):
        def should_search(self, request):
            return False

    store.policies.register("picky", Picky())
    store.policies.register("idle", Idle())
    store.users.put("ana", role="employee")
    ana = store.scope(user="ana")
    ana.remember("My dog hates thunder")
    shared, private = ana.remember("Invoices are due", visibility="team").id, ana.remember("Tea at five").id

    def why(id, store=store, **arguments):
        return store.debug.why(id, "dog", user="ana", **arguments)

    for arguments, expected in (
        ({"limit": 1}, "rank.limit"),
        ({"min_score": 0.9}, "rank.min_score"),
        ({"policy": "default"}, "policy.min_score"),
        ({"policy": "picky"}, "policy.dropped"),
    ):
        found, hidden = why(shared, **arguments), why(private, **arguments)
        assert (clauses(found), found.returned) == ([expected], False)
        [hit] = [
            (rank, hit.score) for rank, hit in enumerate(ana.recall("dog"), 1) if hit.memory.id == shared
        ]
        assert (found.rank, found.score) == hit
        assert (clauses(hidden), hidden.score, hidden.rank) == (["rank.withheld"], None, None)
    assert clauses(why(shared, policy="idle")) == ["policy.should_search"]
    assert (why(private).returned, why(private).score, why(private).rank) == (True, None, None)
    assert not any(character.isdigit() for character in why(private).reasons[0].sentence)
    assert ana.get(private).uses == 0

    # Without the right to read, no answer depends on what the memory holds.
    blind = store.authenticate(store.keys.create("k", rights=["debug"]).secret)
    found = why(private, blind, min_score=0.99, where={"guess": 1})
    assert (clauses(found), found.eligible, found.returned) == (["rank.untried"], True, None)


def test_it_notices_a_memory_that_the_index_lacks(store, url):
    id = store.scope().remember("gate").id
    postgres.query(
        url,
        "DELETE FROM reticent.entries WHERE entry = (SELECT entry FROM reticent.memories WHERE id = %s)",
        [id],
    )
    assert clauses(store.debug.why(id, "gate")) == ["index.unindexed"]
    store.debug.repair()
    assert store.debug.why(id, "gate").returned
