from concurrent.futures import ThreadPoolExecutor

import pytest

from reticent import Forbidden, InvalidInput, LimitExceeded, NotFound
from tests.support import chat_model, interfaces, postgres, texts


def keyed(store, **fields):
    return store.authenticate(store.keys.create("k", **fields).secret)


def test_bound_key_fills_in_its_parts_and_refuses_others(villa):
    bound = keyed(villa, user="ana", agent="clerk", project="villa")
    note = bound.scope().remember("x")
    assert (note.user, note.agent, note.project) == ("ana", "clerk", "villa")
    for scope in ({"user": "eli"}, {"agent": "other"}, {"project": "farm"}):
        with pytest.raises(Forbidden, match="bound to"):
            bound.scope(**scope).recall("x")
    with pytest.raises(Forbidden):
        bound.scope().add_messages([{"content": "x", "user": "eli"}])


def test_project_bound_key_reaches_no_other_project(villa):
    villa.chats.put("barn", participants=["ana"], project="farm")
    farm = villa.scope(user="ana", project="farm")
    note, message = farm.remember("goats"), farm.add_messages([{"content": "goats", "ref": "r"}])[0]
    villa.scope(user="ana", chat="barn").remember("goats in the barn")
    bound = keyed(villa, project="villa")
    ana = bound.scope(user="ana")

    assert ana.recall("goats", projects="*") == []
    for error, call in [
        (Forbidden, lambda: ana.recall("goats", projects=["farm"])),
        (Forbidden, lambda: bound.scope(user="ana", chat="barn").recall("goats")),
        (NotFound, lambda: ana.get(note.id, projects="*")),
        (NotFound, lambda: ana.forget(note.id)),
        (NotFound, lambda: ana.revise(note.id, "sheep")),
        (NotFound, lambda: ana.readers(note.id)),
        (NotFound, lambda: ana.remember("x", derived_from=[note.id])),
        (NotFound, lambda: bound.projects.get("farm")),
        (Forbidden, lambda: bound.users.put("cat", goal="x")),
    ]:
        with pytest.raises(error):
            call()
    assert ana.add_messages([{"content": "sheep", "ref": "r"}])[0].id != message.id
    assert farm.get(message.id).text == "goats"
    villa.chats.put("barn", project="villa")
    assert texts(bound.scope(user="ana", chat="barn").recall("goats")) == ["sheep"]


def test_bound_admin_changes_only_its_own(villa):
    bound = keyed(villa, project="villa", rights=["admin"])
    assert bound.chats.put("new").project == "villa"
    for call in (
        lambda: bound.users.put("ben", role="admin"),
        lambda: bound.projects.put("farm", members=["ben"]),
        lambda: bound.chats.put("new", project="farm"),
        lambda: bound.projects.move("farm", "villa"),
        lambda: bound.tags.unrestrict("payroll"),
        lambda: keyed(villa, agent="clerk", rights=["admin"]).agents.put("other", memory=False),
    ):
        with pytest.raises(Forbidden, match="bound to"):
            call()


def test_no_key_makes_a_wider_key(villa):
    maker = keyed(villa, user="ana", rights=["read", "admin"], expires_at="2999-01-01", rate_limit=99)
    made = maker.keys.create("child", rights=["read"])
    assert (made.user, made.expires_at.year, made.rate_limit) == ("ana", 2999, 99)
    for wider in ({"rights": ["write"]}, {"user": "eli"}, {"expires_at": "3000-01-01"}, {"rate_limit": 100}):
        fields = {"rights": ["read"], **wider}
        with pytest.raises(Forbidden, match="cannot exceed"):
            maker.keys.create("child", **fields)
        with pytest.raises(Forbidden, match="cannot exceed"):
            maker.apply({"keys": {"child": fields}})
    with pytest.raises(Forbidden, match="rate limit"):
        maker.keys.create_login("child", rights=["read"])
    with pytest.raises(InvalidInput, match="do not apply"):
        villa.keys.create_login("child", rate_limit=1)


@pytest.mark.slow
def test_key_from_the_command_line_works_until_it_is_revoked(cli, server):
    with interfaces.client(server, cli("keys", "create", "app", "--user", "ana").strip()) as client:
        assert client.post("/v1/memories", json={"text": "x"}).json()["user"] == "ana"
        [key] = cli.json("keys", "list")["items"]
        assert (key["rights"], "secret" in key) == (["read", "write"], False)
        cli("keys", "revoke", key["id"])
        assert client.get("/v1/memories").status_code == 401


def test_keys_limit_is_shared_by_processes_until_its_window_ends(store, server, url):
    secret = store.keys.create("k", rate_limit=2).secret
    store.authenticate(secret).scope().page()
    with interfaces.client(server, secret) as client:
        first, second = client.get("/v1/memories?user=ana"), client.get("/v1/memories?user=ana")
        assert (first.status_code, second.status_code) == (200, 429)
        assert 1 <= int(second.headers["Retry-After"]) <= 60
        postgres.query(
            url, "UPDATE reticent.rate_windows SET ends_at = now() WHERE tenant = %s", [store.tenant]
        )
        assert client.get("/v1/memories?user=ana").status_code == 200


def test_users_limit_spans_keys_and_aliases_and_spares_the_databases_credentials(open_store):
    store = open_store(user_rate_limit=3)
    store.users.add_alias("ana", "t:1")
    scopes = [keyed(store).scope(user=name) for name in ("ana", "t:1") * 4]
    with ThreadPoolExecutor(4) as pool:
        errors = [call.exception() for call in [pool.submit(scope.page) for scope in scopes]]
    assert [type(error) for error in errors if error] == [LimitExceeded] * 5
    assert keyed(store).scope(user="ben").page().items == store.scope(user="ana").page().items == []


@pytest.fixture
def model():
    with chat_model.serving() as running:
        yield running


@pytest.mark.slow
def test_model_calls_are_limited_to_sixty_an_hour(open_store, model):
    ana = keyed(open_store(llm_url=model.url, llm_model="plain")).scope(user="ana")
    for _ in range(60):
        ana.ask("Hi", store=False)
    with pytest.raises(LimitExceeded, match="60 calls that use a language model each hour"):
        ana.ask("Hi", store=False)
