from datetime import UTC, datetime, timedelta

import pytest

from reticent import Forbidden, InvalidInput, Policy
from tests.support import embedders, texts

QUERY = "When is the boiler serviced?"


@pytest.fixture
def boiler(ana):
    old = datetime.now(UTC) - timedelta(days=45)
    ana.remember_many(
        [
            {"text": "The boiler is serviced in May", "type": "task"},
            {"text": "The boiler is serviced in June", "confidence": 0.82, "type": "insight"},
            {"text": "The boiler is serviced in July", "confidence": 0.8, "type": "error"},
            {"text": "The boiler is serviced in April", "confidence": 1, "valid_from": old},
            {"text": "Cat took up the violin", "type": "task"},
        ]
    )
    return ana


def months(hits):
    return [text.split()[-1] for text in texts(hits)]


def test_built_in_policies_keep_and_order_as_stated(boiler, api, cli):
    assert len(boiler.recall(QUERY)) == 5
    assert sorted(months(boiler.recall(QUERY, policy="default"))) == ["April", "July", "June", "May"]
    frugal = boiler.recall(QUERY, policy="budget-constrained", budget=0)
    assert sorted(months(frugal)) == ["April", "June", "May"]
    worth = [hit.score * hit.memory.confidence for hit in frugal]
    assert worth == sorted(worth, reverse=True)
    assert months(boiler.recall(QUERY, policy="quality-focused", limit=1)) == ["May"]
    assert boiler.recall(QUERY, policy="quality-focused", now=datetime.now(UTC) + timedelta(days=31)) == []

    served = api.post("/v1/recall", json={"query": QUERY, "user": "ana", "policy": "quality-focused"}).json()
    assert len(served["hits"]) == 1
    assert cli.json("recall", QUERY, "--user", "ana", "--policy", "quality-focused") == served


def test_quality_focused_puts_the_newer_of_equals_first(ana):
    now = datetime.now(UTC)
    for days in (3, 1, 2):
        ana.remember(QUERY, valid_from=now - timedelta(days=days), source=str(days))
    assert [hit.memory.source for hit in ana.recall(QUERY, policy="quality-focused")] == ["1", "2", "3"]


def test_task_keeps_its_types(boiler, open_store):
    assert sorted(months(boiler.recall(QUERY, policy="code-review"))) == ["July", "May", "violin"]
    assert months(boiler.recall(QUERY, policy="code-review", types=["error", "insight"])) == ["July"]
    assert sorted(months(boiler.recall(QUERY, policy="default", task="sprint-planning"))) == ["June", "May"]
    assert len(boiler.recall(QUERY, task="another")) == 5
    own = open_store(task_types={"triage": ["error"]}).scope(user="ana")
    assert months(own.recall(QUERY, policy="triage")) == ["July"]


def test_small_budget_skips_a_paid_search_but_not_the_rule(open_store):
    with embedders.endpoint(embedders.like_openai(embedders.Wrapped())) as (url, requests):
        store = open_store(embedder="paid", embedder_url=url)
        store.chats.put("room", participants=["ben"])
        ana = store.scope(user="ana")
        ana.remember("The boiler is serviced in May")

        hits = ana.recall(QUERY, policy="budget-constrained", budget=0.009)

        assert (hits, hits.skipped, len(requests)) == ([], "policy", 1)
        with pytest.raises(Forbidden):
            store.scope(user="ana", chat="room").recall(QUERY, policy="budget-constrained", budget=0)
        assert len(ana.recall(QUERY, policy="budget-constrained", budget=0.01)) == 1


def test_own_policy_is_told_the_request_and_decides_each_step(store, boiler):
    told = []

    class Own(Policy):
        def should_search(self, request):
            told.append(request)
            return request.source != "ping"

        def rewrite(self, request):
            return request.query.replace("it", "the boiler")

        def keep(self, hit, request):
            return hit.score > 0.5 and "May" not in hit.memory.text

        def order(self, hits, request):
            return sorted(hits, key=lambda hit: hit.memory.text)

    store.policies.register("own", Own())

    assert months(boiler.recall("When is it serviced?", policy="own", limit=2)) == ["April", "July"]
    assert boiler.recall(QUERY, policy="own", source="ping", task="chat", budget=2).skipped == "policy"
    assert (told[-1].user, told[-1].task, told[-1].budget, told[-1].is_paid) == ("ana", "chat", 2, False)


def test_mistakes_with_policies_are_named(store, boiler):
    with pytest.raises(InvalidInput, match=r"no policy 'cheap'.*budget-constrained, code-review, default"):
        boiler.recall(QUERY, policy="cheap")
    with pytest.raises(InvalidInput, match="use sources"):
        boiler.recall(QUERY, source="crm")
    with pytest.raises(InvalidInput, match="instance of"):
        store.policies.register("own", Policy)
    with pytest.raises(InvalidInput, match="min_score"):
        Policy(min_score=70)
    store.policies.register(
        "own", type("Lossy", (Policy,), {"order": lambda self, hits, request: hits.sort(key=id)})()
    )
    with pytest.raises(InvalidInput, match="must return a list"):
        boiler.recall(QUERY, policy="own")
