"""Faults that other memory systems had on one interface and not on another."""

import json

import psycopg
import pytest

from reticent import InvalidInput
from tests.support import texts

CLAIM = {"user": "ben", "user_id": "ben", "userId": "ben", "visibility": "public"}
ODD, MENDED = "Roof a\0b \ud800c \udc00d", "Roof a\ufffdb \ufffdc \ufffdd"


def test_metadata_that_names_another_user_changes_nothing(villa, api, tool, sql, cli):
    ana, mine = villa.scope(user="ana"), {"user": "ana", "metadata": CLAIM}
    ana.remember("library", metadata=CLAIM)
    api.post("/v1/memories", json={"text": "http", **mine})
    api.post("/v1/messages", json={"user": "ana", "messages": [{"content": "message", "metadata": CLAIM}]})
    api.post(
        "/v1/documents", data=mine | {"metadata": json.dumps(CLAIM)}, files={"file": ("a.txt", b"upload")}
    )
    tool("remember", text="mcp", metadata=CLAIM)
    sql("remember", text="sql", user_id="ana", metadata=CLAIM)
    cli("remember", "cli", "--user", "ana", "--metadata", json.dumps(CLAIM))
    edited = [note.id for note in ana.remember_many(["one", "two", "three"])]
    ana.revise(edited[0], "edited in the library", metadata=CLAIM)
    api.patch(f"/v1/memories/{edited[1]}", json=mine)
    tool("revise", id=edited[2], metadata=CLAIM)

    stored = list(ana.memories(where=CLAIM))
    assert [(memory.user, memory.visibility) for memory in stored] == [("ana", "private")] * 10
    for other in (villa.scope(user="ben"), villa.scope(user="max"), villa.scope()):
        assert list(other.memories()) == []


def test_one_filtered_search_finds_the_same_on_every_face(ana, api, tool, sql):
    wanted = {"type": "task", "tags": ["x"], "metadata": {"floor": 5}}
    ana.remember("The desk by the lift", **wanted)
    # Each is closer to the query, and fails one filter.
    ana.remember_many(
        {"text": "desk", **wanted, **but} for but in ({"type": "a"}, {"tags": []}, {"metadata": {}})
    )
    filters, where = {"types": ["task"], "tags": ["x"]}, {"floor": {"$gte": 2}}
    search = {"query": "desk", "limit": 1, "where": where, **filters}

    for found in (
        texts(ana.recall(**search)),
        [
            hit["memory"]["text"]
            for hit in api.post("/v1/recall", json={"user": "ana", **search}).json()["hits"]
        ],
        [hit["text"] for hit in tool("recall", **search)["structuredContent"]["hits"]],
        [row["text"] for row in sql("recall", query="desk", user_id="ana", where_metadata=where, **filters)],
    ):
        assert found == ["The desk by the lift"]


@pytest.mark.parametrize(
    ("unknown", "in_sql", "named"),
    [
        ({"colour": "red"}, {"colour": "red"}, "colour"),
        ({"where": {"floor": {"$like": 2}}}, {"where_metadata": {"floor": {"$like": 2}}}, "operator"),
        ({"kinds": ["memo"]}, {"kinds": ["memo"]}, "kinds"),
        ({"layers": ["attic"]}, {"layers": ["attic"]}, "layers"),
    ],
)
def test_unknown_field_or_operator_is_an_error_on_every_face(ana, api, tool, sql, unknown, in_sql, named):
    ana.remember("desk", metadata={"floor": 2})
    with pytest.raises((InvalidInput, TypeError), match=named):
        ana.recall("desk", **unknown)
    with pytest.raises(psycopg.Error, match=named):
        sql("recall", query="desk", user_id="ana", **in_sql)
    response = api.post("/v1/recall", json={"query": "desk", "user": "ana", **unknown})
    assert response.status_code == 400
    assert named in response.text
    result = tool("recall", query="desk", **unknown)
    assert result["isError"]
    assert named in result["content"][0]["text"]


def test_nul_and_lone_surrogates_are_replaced_on_the_crew_routes(store, post):
    assert post("/memories/write", {"crewId": "data", "content": ODD, "tags": [ODD]}).status_code == 201
    assert [(note.text, *note.tags) for note in store.scope().memories()] == [(MENDED, MENDED)]
    for route in ("read", "search"):
        assert MENDED in post(f"/memories/{route}", {"crewId": "data", "query": ODD}).text


def test_nul_and_lone_surrogates_are_replaced_over_mcp(ana, tool):
    tool("remember", text=ODD, metadata={"a": [{ODD: ODD}]})
    assert [(note.text, note.metadata) for note in ana.memories()] == [(MENDED, {"a": [{MENDED: MENDED}]})]
    assert tool("recall", query=ODD)["structuredContent"]["hits"][0]["text"] == MENDED


@pytest.mark.parametrize("path", ["/v1/documents", "/v1/imports"])
@pytest.mark.parametrize(("name", "content"), [("a.json", [{"text": ODD}]), ("a.jsonl", {"text": ODD})])
def test_nul_and_lone_surrogates_are_replaced_in_uploads(ana, api, path, name, content):
    fields = {"user": "ana", "tags": "a\0b"}
    response = api.post(path, data=fields, files={"file": (name, json.dumps(content))})
    assert response.is_success, response.text
    [stored] = ana.memories(tags=["a\ufffdb"])
    assert stored.text.endswith(MENDED)
