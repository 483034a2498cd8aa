"""Each step down, by breaking the real part."""

import re
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from psycopg.conninfo import conninfo_to_dict

from reticent import OutsideMemory, Reticent, Unavailable
from reticent.access import authenticator
from reticent.integrations.graphiti import GraphitiSource, group_id
from reticent.integrations.mem0 import Mem0Source
from reticent.search import result_cache
from tests.support import embedders, interfaces, postgres, texts


class Other:
    name = "other"

    def __init__(self):
        self.asked, self.fault = [], None

    def search(self, query, *, user, limit):
        self.asked.append(user)
        if self.fault:
            self.fault()
        return [
            OutsideMemory("My puppy hates thunder", "1"),
            OutsideMemory("The invoice is paid"),
            OutsideMemory("tea"),
        ]


@pytest.fixture(scope="module")
def own_url(url):
    with postgres.database(url) as own:
        Reticent(own).close()
        yield own


@pytest.fixture
def outage(url, own_url):
    name = conninfo_to_dict(own_url)["dbname"]

    @contextmanager
    def down():
        postgres.query(url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.query(
            url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        try:
            yield
        finally:
            postgres.query(url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    return down


def later(monkeypatch, module, seconds):
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + seconds))


@pytest.mark.slow
def test_second_source_is_blended_in_only_for_a_user_who_is_alone(villa, open_asking):
    other = Other()
    store = open_asking(second_source=other)
    ana = store.scope(user="ana")
    ana.remember_many(["tea", "I cycle to work"])

    hits = ana.recall("dog afraid of storms")

    assert (hits[0].memory.source, hits[0].score > 0.5, hits.degraded) == ("other", True, False)
    assert texts(hits).count("tea") == 1
    assert texts(ana.recall("dog afraid of storms", min_score=0.5)) == ["My puppy hates thunder"]
    assert ana.get(ana.ask("dog afraid of storms").id).derived_from != []
    other.asked.clear()
    bound = store.authenticate(store.keys.create("k", project="villa").secret)
    for scope in (store.scope(user="ana", chat="staff"), store.scope(), bound.scope(user="ana")):
        scope.recall("dog")
    ana.recall("dog", types=["task"])
    assert other.asked == []


@pytest.mark.parametrize("is_late", [False, True])
def test_without_the_second_source_it_is_reticent_alone(open_store, is_late):
    other, released = Other(), threading.Event()
    other.fault = released.wait if is_late else lambda: 1 / 0
    ana = open_store(second_source=other, recall_timeout=0.05).scope(user="ana")
    ana.remember("I cycle to work")
    for _ in range(7):
        hits = ana.recall("bike")
        assert (texts(hits), hits.degraded) == (["I cycle to work"], "local")
    released.set()
    assert len(other.asked) == 5


def test_adapters_return_one_users_current_memories():
    mem0 = SimpleNamespace(
        search=lambda query, top_k, filters: {
            "results": [
                {"id": "1", "memory": user, "user_id": user, "created_at": "2024-01-01T00:00:00+00:00"}
                for user in ("ana", "ben")
            ]
        }
    )
    at = datetime(2024, 1, 1, tzinfo=UTC)

    async def search(query, group_ids, num_results):
        edge = {"uuid": "1", "group_id": group_ids[0], "valid_at": None, "created_at": at}
        return [
            SimpleNamespace(**edge, fact="ana", invalid_at=None),
            SimpleNamespace(**edge, fact="old", invalid_at=at),
        ]

    for source in (Mem0Source(mem0), GraphitiSource(SimpleNamespace(search=search))):
        assert source.search("x", user="ana", limit=5) == [OutsideMemory("ana", "1", at)]


def test_graphiti_gets_ids_that_it_takes_and_no_two_users_share_one():
    users = ["ana", "telegram:1", "telegram_1", "telegram/1", "é", "ana\n", group_id("telegram:1")]
    groups = [group_id(user) for user in users]
    assert (groups[0], len(set(groups))) == ("ana", len(users))
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]+", group) for group in groups)


@pytest.mark.parametrize("error", [ValueError, type("GroupIdValidationError", (Exception,), {})])
def test_id_that_the_second_source_refuses_cuts_no_one_else_off(open_store, error):
    def search(query, *, user, limit):
        if " " in user:
            raise error
        return [OutsideMemory("My puppy hates thunder")]

    store = open_store(second_source=SimpleNamespace(name="other", search=search), recall_timeout=60)
    assert all(store.scope(user="a b").recall("dog").degraded for _ in range(6))
    assert texts(store.scope(user="ana").recall("dog")) == ["My puppy hates thunder"]


@pytest.mark.slow
def test_late_embedder_leaves_keywords_and_a_known_query_needs_none(open_store):
    answer, released = embedders.like_openai(embedders.Wrapped()), threading.Event()

    def hanging(body):
        if "late" in str(body["input"]) and len(body["input"]) == 1:
            released.wait()
        return answer(body)

    with embedders.endpoint(hanging) as (url, requests):
        ana = open_store(embedder="paid", embedder_url=url, recall_timeout=1).scope(user="ana")
        ana.remember("I cycle to work")
        assert ana.recall("bike").degraded is False
        sent = len(requests)
        assert (ana.recall("bike").degraded, len(requests)) == (False, sent)
        hits = ana.recall("late for work")
        released.set()
    assert (texts(hits), hits.degraded) == (["I cycle to work"], "keywords")


def test_cache_is_opt_in_and_never_serves_what_has_changed(villa, open_store):
    ana = villa.scope(user="ana", project="villa")
    margin, plan, date = ana.remember_many(
        {"text": f"Roof {what}", "visibility": seen}
        for what, seen in (("margin", "team"), ("plan", "public"), ("date", "public"))
    )
    assert [ana.recall("roof").cached for _ in range(2)] == [False, False]
    room = open_store(result_cache=True).scope(user="ana", chat="staff")

    for change, left in (
        (lambda: None, {margin.text, plan.text, date.text}),
        (lambda: villa.chats.add("staff", "ben"), {plan.text, date.text}),
        (lambda: ana.revise(plan.id, "Roof sketch"), {"Roof sketch", date.text}),
        (lambda: ana.forget(date.id), {"Roof sketch"}),
        (lambda: villa.projects.remove("villa", "ben"), set()),
    ):
        change()
        found = [room.recall("roof") for _ in range(2)]
        assert [(set(texts(hits)), hits.cached) for hits in found] == [(left, False), (left, True)]


@pytest.mark.parametrize(
    ("note", "filters", "minutes"),
    [
        ({}, {}, 5),
        ({"type": "convention"}, {}, 15),
        ({"visibility": "team"}, {}, 60),
        ({}, {"as_of": "2099-01-01"}, 60),
    ],
)
def test_results_are_kept_as_long_as_their_kind_allows(
    villa, open_store, monkeypatch, note, filters, minutes
):
    ana = open_store(result_cache=True).scope(user="ana")
    ana.remember("Roof", **note)
    ana.recall("roof", **filters)
    for seconds, is_cached in ((60 * minutes - 20, True), (60 * minutes + 1, False)):
        later(monkeypatch, result_cache, seconds)
        assert ana.recall("roof", **filters).cached is is_cached


@pytest.mark.slow
def test_without_the_database_a_result_is_stale_or_unavailable_but_never_empty(
    open_asking, own_url, outage, model
):
    store = open_asking(own_url, result_cache=True)
    store.agents.put("coach", system_prompt="You coach runners.")
    store.users.put("ana", goal="Run a marathon")
    store.chats.put("group", participants=["ana", "ben"])
    ana, group = store.scope(user="ana", agent="coach"), store.scope(user="ana", chat="group")
    keyed = store.authenticate(store.keys.create("k").secret).scope(user="ana", agent="coach")
    ana.remember("I cycle to work")
    group.remember("We cycle on Sundays")
    for scope in (ana, group):
        scope.recall("bike")
    ana.context("bike")

    with outage():
        hits = ana.recall("bike")
        assert ("I cycle to work" in texts(hits), hits.degraded) == (True, "stale")
        for scope, query in (
            (ana, "car"),
            (group, "bike"),
            (keyed, "bike"),
            (store.scope(user="ben"), "bike"),
        ):
            with pytest.raises(Unavailable, match="database"):
                scope.recall(query)
        assert (ana.context("bike").degraded, "cycle" in ana.context("bike").text) == ("stale", True)
        answer = ana.ask("car")
    assert (answer.degraded, answer.id, answer.text) == ("instructions", None, "All is well.")
    assert ("You coach runners." in model.prompt, "cycle" in model.prompt) == (True, False)

    assert ana.recall("car").degraded is False
    logged = store.audit.log().items
    assert {(entry.operation, entry.degraded) for entry in logged} >= {
        ("recall", "stale"),
        ("ask", "instructions"),
    }


@pytest.mark.slow
def test_server_without_the_database_accepts_only_what_it_lately_verified(
    open_store, own_url, outage, monkeypatch
):
    store = open_store(own_url)
    known, unseen = (store.keys.create("k", user="ana").secret for _ in range(2))
    store.scope(user="ana").remember("I cycle to work")
    store.authenticate(known)
    with (
        interfaces.serving(own_url, RETICENT_RESULT_CACHE="true") as server,
        interfaces.client(server) as client,
    ):

        def recall(key):
            return client.post(
                "/v1/recall", json={"query": "bike"}, headers={"Authorization": f"Bearer {key}"}
            )

        recall(known)
        with outage():
            assert (recall(known).json()["degraded"], recall(unseen).status_code) == ("stale", 503)
            store.authenticate(known)
            later(monkeypatch, authenticator, 301)
            with pytest.raises(Unavailable):
                store.authenticate(known)
