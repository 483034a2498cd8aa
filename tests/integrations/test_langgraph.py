import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import TypedDict

import pytest
from langgraph.config import get_config, get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore

from reticent import Forbidden, InvalidInput, LimitExceeded
from reticent.integrations.langgraph import ReticentStore

NS = ("notes",)


@pytest.fixture
def items(ana):
    return ReticentStore(ana)


def keys(found):
    return [item.key for item in found]


def test_one_graph_keeps_its_users_apart(store):
    class State(TypedDict):
        said: str
        known: list

    def listen(state):
        known = [item.value["text"] for item in get_store().search(NS, query="drinks")]
        get_store().put(NS, state["said"], {"text": state["said"]})
        return {"known": known}

    items = ReticentStore(lambda: store.scope(user=get_config()["configurable"]["user"]))
    graph = StateGraph(State).add_node(listen).add_edge(START, "listen").compile(store=items)
    ana, ben = ({"configurable": {"user": user}} for user in ("ana", "ben"))
    graph.invoke({"said": "I like tea"}, ana)
    assert graph.invoke({"said": "I like rum"}, ben)["known"] == []
    assert asyncio.run(graph.ainvoke({"said": "Hello"}, ana))["known"] == ["I like tea"]


@pytest.mark.slow
def test_it_agrees_with_langgraphs_own_store(items):
    pick, theirs = random.Random(9), InMemoryStore()
    spaces = [("a",), ("a", "b"), ("a", "b", "c"), ("ab",), ("d", "b"), ("%", "c")]
    filters = [
        None,
        {"n": 2},
        {"n": {"$gt": 1, "$lte": 3}},
        {"in": {"x": {"$ne": 0}}},
        {"l": [1]},
        {"no": None},
    ]
    for _ in range(150):
        space, key, n = pick.choice(spaces), pick.choice("xyz"), pick.randrange(5)
        value = None if pick.random() < 0.3 else {"n": n, "in": {"x": n % 2}, "l": [n]}
        ops = [PutOp(space, key, value), GetOp(pick.choice([space, *spaces]), key)]
        prefix, wanted = space[: pick.randrange(3)], pick.choice(filters)
        got = []
        for one in (items, theirs):
            item = one.batch(ops)[1]
            found = one.search(prefix, filter=wanted, limit=99)
            got.append((item and item.value, {(hit.namespace, hit.key): hit.value for hit in found}))
        assert got[0] == got[1]
    # Theirs goes on listing a namespace that has been emptied.
    alive = InMemoryStore()
    alive.batch([PutOp(item.namespace, item.key, item.value) for item in theirs.search((), limit=99)])
    for asked in (
        {},
        {"prefix": ("a",)},
        {"prefix": ("*", "b")},
        {"suffix": ("b", "*")},
        {"prefix": ("a",), "suffix": ("c",)},
        {"max_depth": 1, "offset": 1, "limit": 2},
    ):
        assert items.list_namespaces(**asked) == alive.list_namespaces(**asked)


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"": "", "odd": "a\0b\ud800\x1e", "numbers": [1e100, 1.0, -0.0, 10**30, 1e-9, float("inf"), True]},
        {"$packed": "text", "of": 0},
        {"long": [" " * 70 + "é" * 40_000, "x\n\x1e\n" + " " * 90_000 + "y"], "n": 1},
    ],
    ids=["empty", "odd", "marked", "large"],
)
def test_values_come_back_exactly(items, value):
    items.put(("n" * 300,), "k\0" * 300, value)
    [item] = items.search(())
    assert (item.namespace, item.key, item.value) == (("n" * 300,), "k\0" * 300, value)
    assert repr(item.value.get("numbers")) == repr(value.get("numbers"))


@pytest.mark.parametrize(
    ("op", "error", "says"),
    [
        (PutOp(NS, "k", {"a": "x" * 1_000_001}), LimitExceeded, "1,000,000"),
        (PutOp(NS, "k", {"a": [1] * 40_000}), LimitExceeded, "64 KB"),
        (PutOp(NS, "k", {"a": {1}}), InvalidInput, "set"),
        (PutOp(NS, "k", {1: 2}), InvalidInput, "keys"),
        (PutOp(NS, "k", {}, index="text"), InvalidInput, "index"),
        (PutOp(NS, "k", {}, ttl=-1), InvalidInput, "ttl"),
    ],
)
def test_a_refused_put_changes_nothing(items, op, error, says):
    with pytest.raises(error, match=says):
        items.batch([PutOp(NS, "fine", {}), op])
    assert items.search(()) == []


def test_a_query_ranks_what_was_indexed(items):
    items.put(NS, "pet", {"text": "I have a dog", "aside": "pizza pasta"}, index=["text"])
    items.put(NS, "food", {"text": "I love pizza"})
    items.put(NS, "hidden", {"text": "pizza"}, index=False)
    found = items.search(NS, query="pizza")
    assert keys(found) == ["food", "pet", "hidden"]
    assert found[0].score > found[1].score
    assert found[2].score is None
    with pytest.raises(InvalidInput, match="unknown operator"):
        items.search(("empty",), filter={"n": {"$like": 1}})


@pytest.mark.slow
def test_search_goes_past_two_hundred(items):
    items.batch([PutOp(NS, str(n), {"text": "apple" if n else "bus", "n": n}) for n in range(210)])
    assert len(set(keys(items.search(NS, limit=500)))) == 210
    assert keys(items.search(NS, query="apple", offset=209)) == ["0"]
    assert keys(items.search(NS, query="apple", filter={"n": 0}, limit=1)) == ["0"]


def test_concurrent_puts_leave_one_item_and_a_delete_none_at_any_date(items, ana):
    items.put(NS, "k", {"n": -1})
    first = items.get(NS, "k")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: items.put(NS, "k", {"n": n}), range(12)))
    [item] = items.search(NS)
    assert item.created_at == first.created_at < item.updated_at
    items.delete(NS, "k")
    assert items.get(NS, "k") is None
    assert not [one for event in ana.changes(first.created_at) for one in (event.before, event.after) if one]
    items.put(NS, "k", {"n": -1})
    assert items.get(NS, "k").value == {"n": -1}


def test_a_ttl_sets_an_expiry_and_the_next_put_lifts_it(items, ana):
    items.put(NS, "k", {"n": 1}, ttl=60)
    [note] = ana.memories()
    assert abs(note.expires_at - datetime.now(UTC) - timedelta(hours=1)) < timedelta(minutes=5)
    with pytest.raises(InvalidInput, match="refresh_ttl"):
        items.get(NS, "k", refresh_ttl=True)
    items.put(NS, "k", {"n": 1})
    assert [note.expires_at for note in ana.memories()] == [None]
    items.put(NS, "k", {"n": 2}, ttl=1e-9)
    assert items.get(NS, "k") is None


def test_the_room_decides_and_not_the_namespace(villa, items):
    items.put(("ben",), "secret", {"n": 0})
    ana, ben = (ReticentStore(villa.scope(user=user, chat="owners")) for user in ("ana", "ben"))
    assert (ana.get(("ben",), "secret"), ben.search((), query="n"), ben.list_namespaces()) == (None, [], [])
    ana.put(NS, "k", {"n": 1})
    ben.put(NS, "k", {"n": 2})
    assert [item.value for item in ana.search(NS, query="n")] == [{"n": 2}]
    with pytest.raises(Forbidden):
        ana.delete(NS, "k")


def test_consolidation_keeps_items_with_equal_words(store, items):
    for key in "ab":
        items.put(NS, key, {"text": "The gate opens at nine"})
    store.jobs.run("consolidate")
    assert sorted(keys(items.search(NS))) == ["a", "b"]


def test_stored_redaction_reaches_values(open_store):
    items = ReticentStore(open_store(redact_stored="all").scope(user="ana"))
    items.put(NS, "k", {"to": "Hi\nana@example.com"})
    assert items.get(NS, "k").value == {"to": "Hi\n[email]"}
    assert keys(items.search(NS, query="hi")) == ["k"]
    items.put(NS, "k", {"n": 1})
    assert items.get(NS, "k").value == {"n": 1}


def test_fifteen_levels_are_kept_and_more_are_refused(items):
    value = {"n": 1}
    for _ in range(14):
        value = {"in": value}
    items.put(NS, "k", value)
    with pytest.raises(LimitExceeded, match="levels"):
        items.put(NS, "k", {"in": value})
    assert items.get(NS, "k").value == value
