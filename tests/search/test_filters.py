"""Each filter holds on every face, and is applied before the limit."""

import json

import psycopg
import pytest

from reticent import InvalidInput
from tests.support import texts

_FLAGS = {"types": "--type", "kinds": "--kind", "layers": "--layer", "sources": "--source", "tags": "--tag"}


@pytest.fixture
def desks(villa):
    ana = villa.scope(user="ana")
    ana.remember(
        "a", type="task", tags=["x", "y"], metadata={"floor": 2, "wing": "east"}, valid_from="2020-01-01"
    )
    ana.remember("b", type="error", tags=["x"], metadata={"floor": 5}, source="crm", valid_from="2021-01-01")
    ana.remember("c", visibility="team", metadata={"floor": "2", "open": None})
    ana.add_messages([{"content": "d"}], session="s1")
    villa.scope(user="ana", project="farm").remember("e", visibility="public", type="task")
    ana.remember_many([{"text": f"desk {n}", "type": "near", "valid_from": "2019-01-01"} for n in range(12)])
    return ana


def flags(filters):
    for name, value in filters.items():
        for one in value if isinstance(value, list) else [value]:
            yield from (_FLAGS.get(name, f"--{name}"), json.dumps(one) if name == "where" else one)


@pytest.mark.slow
def test_filters_hold_on_every_face(desks, api, cli, sql):
    for filters, expected in [
        ({"types": ["task", "error"]}, "ab"),
        ({"kinds": ["message"]}, "d"),
        ({"layers": ["ecosystem", "session"]}, "cd"),
        ({"layers": ["project"], "projects": ["farm"]}, "e"),
        ({"types": ["task"], "projects": "*"}, "ae"),
        ({"sources": ["crm"]}, "b"),
        ({"session": "s1"}, "d"),
        ({"session": "s2"}, ""),
        ({"tags": ["x", "y"]}, "a"),
        ({"since": "2020-01-01", "until": "2021-01-01"}, "a"),
        ({"where": {"floor": 2}}, "a"),
        ({"where": {"floor": "2"}}, "c"),
        ({"where": {"open": None}}, "c"),
        ({"where": {"floor": {"$gte": 2}}}, "ab"),
        ({"where": {"floor": {"$gt": 2, "$lte": 5}}}, "b"),
        ({"where": {"floor": {"$lt": 5}, "wing": {"$eq": "east"}}}, "a"),
        ({"where": {"floor": {"$in": [5, "2"]}}}, "bc"),
        ({"where": {"floor": {"$ne": 2}}, "tags": ["x"]}, "b"),
        ({"where": {"$or": [{"wing": "east"}, {"floor": {"$nin": [2, "2"], "$exists": True}}]}}, "ab"),
    ]:
        query = {
            **filters,
            "user": "ana",
            **({"where": json.dumps(filters["where"])} if "where" in filters else {}),
        }
        posted = api.post("/v1/recall", json={"query": "desk", "user": "ana", "limit": 2, **filters}).json()
        printed = cli.json("recall", "desk", "--user", "ana", "--limit", 2, *flags(filters))
        named = {"where_metadata" if name == "where" else name: value for name, value in filters.items()}
        named |= {"projects": ["*"]} if filters.get("projects") == "*" else {}
        embedding = str([1] * 384)
        rows = sql("recall", query="desk", embedding=embedding, user_id="ana", max_results=2, **named)
        listings = [
            api.get("/v1/memories", params=query).json(),
            cli.json("list", "--user", "ana", *flags(filters)),
        ]
        for found in (
            texts(desks.recall("desk", limit=2, **filters)),
            texts(desks.memories(**filters)),
            [row["text"] for row in rows],
            *([hit["memory"]["text"] for hit in answer["hits"]] for answer in (posted, printed)),
            *([item["text"] for item in answer["items"]] for answer in listings),
        ):
            assert "".join(sorted(found)) == expected, filters


def test_empty_list_matches_nothing_but_requires_no_tag(desks):
    assert desks.recall("desk", types=[]) == []
    assert len(desks.recall("desk", tags=[])) == 10


@pytest.mark.parametrize(
    "where",
    [
        {"floor": {"$like": 2}},
        {"$or": []},
        {"floor": {"$in": 2}},
        {"floor": {"$gt": [1]}},
        {"OR": [{"floor": 2}]},
        {"floor": {"gte": 2}},
    ],
)
def test_unknown_operator_is_an_error_on_every_face_even_in_an_empty_scope(ana, api, cli, sql, where):
    for call in (lambda: ana.recall("desk", where=where), lambda: ana.memories(where=where)):
        with pytest.raises(InvalidInput, match="where"):
            call()
    assert api.post("/v1/recall", json={"query": "desk", "where": where}).status_code == 400
    assert cli.run("recall", "desk", "--where", json.dumps(where)).status == 1
    with pytest.raises(psycopg.Error, match="where"):
        sql("recall", query="desk", user_id="ana", where_metadata=where)


def test_where_combines_conditions_and_reaches_into_objects_and_lists(ana):
    odd = 'x" || 1 == 1) \\ $a @\n'
    for text, metadata in {
        "a": {"desk": {"floor": 2, "wing": "east"}, "teams": ["hr", "it"], "use": {"in": 1}},
        "b": {"desk": {"floor": -5.5}, "teams": ["it"], "items": [{"sku": "k"}, {"sku": "m"}]},
        "c": {"desk.floor": 2, "teams": "hr", odd: odd, "star": "*"},
        "d": {},
    }.items():
        ana.remember(text, metadata=metadata)
    for where, expected in [
        ({}, "abcd"),
        ({"desk.floor": 2}, "ac"),
        ({"desk": {"floor": 2}}, "a"),
        ({"desk": {"floor": {"$lt": -1}}}, "b"),
        ({"desk": {"$eq": {"floor": 2}}}, ""),
        ({"desk": {"$eq": {"floor": 2, "wing": "east"}}}, "a"),
        ({"teams": "hr"}, "ac"),
        ({"teams": ["it"]}, "b"),
        ({"teams": {"$ne": "hr"}}, "bd"),
        ({"teams": {"$in": ["it", 7]}}, "ab"),
        ({"teams": {"$in": [*range(5_000), "it"]}}, "ab"),
        ({"teams": {"$in": []}}, ""),
        ({"teams": {"$nin": ["it"]}}, "cd"),
        ({"teams": {"$exists": False}}, "d"),
        ({"items.sku": "m"}, "b"),
        ({"items": {"$in": [{"sku": "k"}]}}, "b"),
        ({"$and": [{"teams": "hr"}, {"teams": "it"}]}, "a"),
        ({"$or": [{"desk.wing": "east"}, {"$and": [{"teams": "it"}, {"desk.floor": {"$lt": 0}}]}]}, "ab"),
        ({"$not": {"desk.floor": {"$gt": "a"}}}, "abcd"),
        ({"desk.floor": {"$not": {"$gt": 0}}}, "bd"),
        ({"use.in": 1}, "a"),
        ({"star": {"$eq": "*"}}, "c"),
        ({odd: odd}, "c"),
    ]:
        assert "".join(sorted(texts(ana.memories(where=where)))) == expected, where


def test_other_stores_spellings_get_an_error_that_names_ours(ana):
    for where in [
        {"AND": [{"floor": 2}]},
        {"not": {"floor": 2}},
        {"must": [{"key": "floor", "match": {"value": 2}}]},
        {"field": "floor", "operator": ">=", "value": 2},
        {"floor__gte": 2},
        {"floor": {">=": 2}},
        {"floor": {"in": [2]}},
        {"floor": "*"},
        {"teams": {"contains": "hr"}},
        {"teams": {"$contains": "hr"}},
        {"$or": [{"floor": {"lt": 2}}]},
        {"$gte": 2},
        {"a": {"$eq": 1, "b": 2}},
    ]:
        with pytest.raises(InvalidInput, match=r"unknown operator.*\$gte.*\$or"):
            ana.memories(where=where)
