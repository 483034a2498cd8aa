"""A missing user never reads or writes as staff."""

import asyncio
from functools import partial

import psycopg
import pytest

from reticent import AsyncReticent, Forbidden, InvalidInput
from reticent.integrations.langgraph import ReticentStore
from reticent.server.app import create_app
from tests.support import interfaces, postgres

SECRET = "The margin is 30%"
ID = "00000000-0000-0000-0000-000000000000"
ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.fixture
def team(villa):
    villa.scope().remember(SECRET)
    return villa


@pytest.fixture(params=["library", "remote"])
def either(request, team):
    return team if request.param == "library" else request.getfixturevalue("open_remote")(team)


def texts(scope):
    return [memory.text for memory in scope.memories()]


@pytest.mark.parametrize(
    "scope",
    [
        {"user": None},
        {"user": None, "agent": "a"},
        {"user": None, "chat": None},
        {"chat": None},
        {"service": False},
    ],
    ids=str,
)
def test_none_in_place_of_a_user_or_chat_is_refused(either, scope):
    with pytest.raises(InvalidInput, match=r"Give the user.*service"):
        either.scope(**scope).remember("A client's secret")
    assert texts(either.scope()) == [SECRET]


@pytest.mark.parametrize(
    "scope", [{}, {"agent": "a"}, {"service": True}, {"user": None, "service": True}], ids=str
)
def test_leaving_the_user_out_is_a_service(either, scope):
    assert texts(either.scope(**scope)) == [SECRET]


def test_none_is_fine_when_the_other_is_named(either):
    assert texts(either.scope(user=None, chat="owners")) == texts(either.scope(user="ben", chat=None)) == []


def test_a_service_cannot_also_be_a_user(either):
    with pytest.raises(InvalidInput, match="Leave out user or service"):
        either.scope(user="ben", service=True)


def test_async_store_refuses_none(url, tenant):
    async def run():
        async with AsyncReticent(url, tenant=tenant) as store:
            store.scope(user=None)

    with pytest.raises(InvalidInput, match="user is None"):
        asyncio.run(run())


def test_langgraph_run_without_a_user_stores_nothing(team):
    config = {}
    with pytest.raises(InvalidInput, match="user is None"):
        ReticentStore(lambda: team.scope(user=config.get("user"))).put(("facts",), "a", {"text": "Private"})
    assert texts(team.scope()) == [SECRET]


@pytest.mark.parametrize(
    "scope", [{}, {"user": None}, {"agent": "a", "chat": None}, {"service": False}], ids=str
)
def test_http_refuses_a_body_that_names_no_one(team, api, scope):
    for path, body in (("/v1/recall", {"query": "margin"}), ("/v1/memories", {"text": "Private"})):
        response = api.post(path, json=body | scope)
        assert response.status_code == 400
        assert "Give the user" in response.text
        assert "service: true" in response.text
    assert texts(team.scope()) == [SECRET]


@pytest.mark.slow
def test_every_http_route_that_takes_a_user_as_its_scope_takes_service(store):
    document = create_app(store).openapi()
    shapes = [schema.get("properties", {}) for schema in document["components"]["schemas"].values()]
    for methods in document["paths"].values():
        shapes += [[field["name"] for field in route.get("parameters", ())] for route in methods.values()]
    scoped = [shape for shape in shapes if {"user", "branch", "trace_id"} <= set(shape)]
    assert len(scoped) > 20
    assert all("service" in shape for shape in scoped)


def test_http_serves_a_service_in_a_body_a_query_string_and_a_form(team, api):
    file = {"file": ("a.md", b"No dogs")}
    assert api.get("/v1/memories").status_code == 400
    assert api.post(f"/v1/memories/{ID}/restore").status_code == 400
    assert api.post("/v1/documents", files=file).status_code == 400
    assert SECRET in api.post("/v1/recall", json={"query": "margin", "service": True}).text
    assert SECRET in api.get("/v1/memories?service=true").text
    assert api.post("/v1/documents", data={"service": "true"}, files=file).status_code == 201


def test_key_that_is_bound_to_a_user_names_them(team, server, open_remote):
    with interfaces.client(server, team.keys.create("phone", user="ben").secret) as phone:
        for scope in ({}, {"user": None}, {"service": True}):
            assert phone.post("/v1/memories", json={"text": "Tea"} | scope).json()["user"] == "ben"
    assert texts(open_remote(team, user="ben").scope()) == ["Tea"]


def test_require_user_refuses_even_a_deliberate_service(open_store):
    with pytest.raises(Forbidden, match="require_user"):
        open_store(require_user=True).scope(service=True).recall("margin")


def test_mcp_over_http_needs_a_user_or_service(team, api):
    call = {"name": "recall", "arguments": {"query": "margin"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    for address in ("/mcp", "/mcp?agent=a", "/mcp?service=false"):
        refused = api.post(address, json=message, headers=ACCEPT)
        assert (refused.status_code, "service=true" in refused.text) == (400, True)
    assert SECRET in api.post("/mcp?service=true", json=message, headers=ACCEPT).text


def test_command_line_is_a_service_unless_its_user_is_empty(team, cli):
    assert SECRET in cli("recall", "margin")
    ran = cli.run("recall", "margin", "--user", "")
    assert (ran.status != 0, SECRET in ran.out) == (True, False)


def test_message_whose_user_is_none_is_not_given_to_the_team(either):
    messages = [{"content": "Hello", "user": "ben"}, {"content": "My PIN is 4411", "user": None}]
    with pytest.raises(InvalidInput, match=r"messages\[1\].user is null"):
        either.scope().add_messages(messages)
    assert texts(either.scope()) == [SECRET]
    assert [one.visibility for one in either.scope(chat="owners").add_messages(messages)] == ["chat", "chat"]


@pytest.mark.slow
def test_key_whose_user_is_missing_is_not_made_for_anyone(store, api, cli):
    phone = store.keys.create("phone", user="ana")
    before = store.keys.list()
    for make in (
        lambda: store.keys.create("k", user=None),
        lambda: store.keys.create_login("k", user=None),
        lambda: store.apply({"keys": {phone.name: {"user": None}}}),
    ):
        with pytest.raises(InvalidInput, match="act as anyone"):
            make()
    assert api.post("/v1/keys", json={"name": "k", "user": None}).status_code == 400
    assert cli.run("keys", "create", "k", "--user", "").status != 0
    assert store.keys.list() == before
    assert cli.json("keys", "create", "k")["user"] is None


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("recall", {"query": "margin"}),
        ("remember", {"text": "Private"}),
        ("add_message", {"content": "Private"}),
        ("add_document", {"name": "a", "chunks": ["Private"]}),
        ("messages", {}),
        ("forget", {"id": ID}),
    ],
)
def test_sql_refuses_a_call_that_names_no_one(team, sql, connect, url, function, arguments):
    for call in (sql, partial(postgres.call, connect(url))):
        for scope in ({}, {"user_id": None}, {"user_id": None, "service": None}, {"agent_id": "a"}):
            with pytest.raises(psycopg.Error, match=r"user_id.*service => true") as refused:
                call(function, **arguments, **scope)
            assert refused.value.sqlstate == "RT001"
    assert texts(team.scope()) == [SECRET]


def test_sql_serves_a_service_and_a_bound_login(team, sql, connect):
    assert [row["text"] for row in sql("recall", query="margin", service=True)] == [SECRET]
    with pytest.raises(psycopg.Error, match="Leave out user_id or service"):
        sql("recall", query="margin", service=True, user_id="ben")
    bound = connect(team.keys.create_login("ben", user="ben").secret)
    assert postgres.call(bound, "recall", query="margin") == []
