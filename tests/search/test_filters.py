"""Each filter holds on every face, and is applied before the limit."""

import json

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
        {"a": {"$eq": 1, "b": 2}},
    ],
)
def test_unknown_operator_is_an_error_on_every_face_even_in_an_empty_scope(ana, api, cli, where):
    for call in (lambda: ana.recall("desk", where=where), lambda: ana.memories(where=where)):
        with pytest.raises(InvalidInput, match="where"):
            call()
    assert api.post("/v1/recall", json={"query": "desk", "where": where}).status_code == 400
    assert cli.run("recall", "desk", "--where", json.dumps(where)).status == 1
