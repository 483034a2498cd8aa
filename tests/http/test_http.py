import json
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

from reticent.server.app import create_app
from tests.support import interfaces, postgres

JSON = {"Content-Type": "application/json"}


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    return response.json()["detail"]


def test_note_from_writing_to_restoring(api, ana):
    made = api.post("/v1/memories", json={"text": "I like tea", "user": "ana", "valid_from": "2020-01-01"})
    note, path = made.json(), f"/v1/memories/{made.json()['id']}"
    assert (made.status_code, note["visibility"], note["valid_from"]) == (
        201,
        "private",
        "2020-01-01T00:00:00Z",
    )
    assert api.get(path, params={"user": "ana"}).json() == note
    problem(api.get(path, params={"user": "ben"}), 404)
    assert api.post("/v1/recall", json={"query": "tea", "user": "ana"}).json() == {
        "hits": [{"memory": note, "score": pytest.approx(ana.recall("tea")[0].score), "updated_by": []}],
        "degraded": False,
    }

    assert api.delete(path, params={"user": "ana"}).status_code == 204
    assert api.get("/v1/memories", params={"user": "ana"}).json() == {"items": [], "next": None}
    assert api.post(f"{path}/restore", json={"user": "ana"}).status_code == 204
    assert ana.get(note["id"]).text == "I like tea"


def test_batches_and_pages(api):
    assert (
        api.post("/v1/memories/batch", json={"user": "ana", "notes": ["a", {"text": "b"}, "c"]}).status_code
        == 201
    )
    first = api.get("/v1/memories", params={"user": "ana", "limit": 2}).json()
    second = api.get("/v1/memories", params={"user": "ana", "limit": 2, "cursor": first["next"]}).json()
    assert ([item["text"] for item in first["items"] + second["items"]], second["next"]) == (
        ["a", "b", "c"],
        None,
    )

    scope = {"user": "ana", "session": "s"}
    added = api.post("/v1/messages", json={**scope, "messages": [{"content": "hi"}, {"content": "hi"}]})
    assert (added.status_code, len(added.json()["items"])) == (201, 2)
    assert api.get("/v1/messages", params=scope).json() == added.json()


@pytest.mark.parametrize("id", ["plain", "a/b", "100%25 é?#", "telegram:1/participants/x"])
def test_directory_takes_any_id_in_a_path(api, store, id):
    escaped = quote(id, safe="")
    assert api.put(f"/v1/users/{escaped}", json={"role": "employee"}).json()["id"] == id
    assert api.put(f"/v1/chats/{escaped}", json={"participants": ["ben"]}).status_code == 200
    assert api.put(f"/v1/chats/{escaped}/participants/{escaped}").json()["participants"] == sorted(
        [id, "ben"]
    )
    api.delete(f"/v1/chats/{escaped}/participants/ben")
    assert store.chats.get(id).participants == [id]
    assert [chat["id"] for chat in api.get("/v1/chats").json()["items"]] == [id]


@pytest.mark.slow
def test_no_route_under_v1_answers_without_a_good_key(server, store):
    revoked = store.keys.create("old")
    store.keys.revoke(revoked.id)
    for key in (None, "rtk_wrong", revoked.secret):
        with interfaces.client(server, key) as client:
            paths = client.get("/openapi.json").json()["paths"]
            assert {path for path in paths if not path.startswith(("/v1/", "/memories/"))} == {
                "/healthz",
                "/readyz",
                "/metrics",
            }
            del paths["/v1/exports/{id}"]  # It checks a signature.
            for path, method in [(at, verb) for at in paths for verb in paths[at] if "/v1/" in at]:
                response = client.request(method, path, content=b"{not json", headers=JSON)
                problem(response, 401)
                assert response.headers["www-authenticate"] == "Bearer"


def test_health_and_docs_need_no_key(server):
    with interfaces.client(server) as client:
        assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/docs")] == [200] * 3


def test_key_is_stored_only_as_a_hash(store, url):
    secret = store.keys.create("mine").secret
    stored = postgres.value(url, "SELECT string_agg(k::text, '') FROM reticent.keys k")
    assert secret[4:] not in stored
    assert secret.encode().hex() not in stored


def test_tenant_comes_from_the_key_alone(api, open_store, tenant):
    open_store(tenant=f"{tenant}-other").scope().remember("theirs")
    assert api.post("/v1/recall", json={"query": "theirs", "service": True}).json()["hits"] == []
    assert "'tenant'" in problem(
        api.post("/v1/recall", json={"query": "x", "tenant": f"{tenant}-other"}), 400
    )


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "detail"),
    [
        ("POST", "/v1/memories", b"{", 400, "not valid JSON"),
        ("POST", "/v1/memories", b"\xff\xfe\xfd", 400, "UTF-8"),
        ("POST", "/v1/memories", b"[" * 100_000, 400, "nested"),
        ("POST", "/v1/memories", b"[]", 400, "must be a dict"),
        ("POST", "/v1/memories", b"", 400, "required"),
        ("POST", "/v1/memories", {}, 400, "text is required"),
        ("POST", "/v1/memories", b'{"text": "x", "metadata": {"a": NaN}}', 400, "NaN"),
        ("POST", "/v1/memories", b'{"text": "x", "\\ud800": 1}', 400, "unknown field"),
        ("POST", "/v1/memories", {"text": "x", "user": ""}, 400, "user must not be empty"),
        ("POST", "/v1/memories", {"text": "x" * 1_000_001}, 422, "1,000,000"),
        ("POST", "/v1/memories", {"text": "x", "user": "ben", "visibility": "team"}, 403, "is a client"),
        ("POST", "/v1/memories?user=ana", {"text": "x"}, 400, "query string has the unknown field 'user'"),
        ("POST", "/v1/memories/batch", {"notes": ["x", ""]}, 400, "notes[1].text must not be empty"),
        ("POST", "/v1/memories/batch", {"notes": ["x"] * 1001}, 422, "limit is 1,000"),
        ("POST", "/v1/recall", {"query": "x", "chat": "nowhere"}, 404, "no chat"),
        ("POST", "/v1/recall", {"query": "x", "limit": 10**30}, 422, "limit of 200"),
        ("GET", "/v1/memories?user=", None, 400, "user must not be empty"),
        ("GET", "/v1/memories?usr=ana", None, 400, "Did you mean 'user'"),
        ("GET", "/v1/memories?chat=a&chat=b", None, 400, "more than once"),
        ("GET", "/v1/memories?user=ana&where={", None, 400, "where is not valid JSON"),
        ("GET", "/v1/memories", {"user": "ana"}, 400, "takes no body"),
        ("GET", "/v1/memories/%00?user=ana", None, 400, "NUL"),
        ("GET", "/v1/memories/7?user=ana", None, 404, "no memory"),
        ("PUT", "/v1/users/ana", {"role": "boss"}, 400, "role must be"),
        ("GET", "/v1/nothing", None, 404, "no such route"),
        ("PUT", "/v1/recall", None, 405, "another method"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_request_gets_a_problem_and_stores_nothing(api, store, method, path, body, status, detail):
    content = json.dumps(body) if isinstance(body, dict) else body
    assert detail in problem(api.request(method, path, content=content, headers=JSON), status)
    assert list(store.scope().memories()) == []


def test_missing_content_type_is_explained(api):
    assert "Content-Type" in problem(api.post("/v1/memories", content=b'{"text": "x"}'), 400)


@pytest.mark.parametrize("declared", [True, False])
def test_body_past_the_limit_is_refused(api, declared):
    parts = [b" " * 2**20] * 17
    response = api.post("/v1/memories", content=b"".join(parts) if declared else iter(parts), headers=JSON)
    assert "16 MB" in problem(response, 413)


def test_nul_and_lone_surrogates_are_replaced(api):
    body = json.dumps({"user": "ana", "text": "a\0\ud800", "metadata": {"k": ["\udc00"]}})
    note = api.post("/v1/memories", content=body, headers=JSON).json()
    assert (note["text"], note["metadata"]) == ("a��", {"k": ["�"]})
    assert (
        api.post(
            "/v1/recall", content=json.dumps({"user": "ana", "query": "\0\ud800"}), headers=JSON
        ).status_code
        == 200
    )


@pytest.mark.slow
def test_without_its_database_the_server_is_alive_but_not_ready(empty_database, url):
    name = postgres.value(empty_database, "SELECT current_database()")
    with interfaces.serving(empty_database) as server, interfaces.client(server) as client:
        postgres.query(url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.query(
            url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        assert name not in problem(client.get("/readyz"), 503)
        assert client.get("/healthz").status_code == 200


@pytest.mark.slow
def test_first_requests_print_no_warning(store, recwarn):
    headers = {"Authorization": f"Bearer {store.keys.create('tests').secret}"}
    api = TestClient(create_app(store), headers=headers)
    assert api.post("/v1/recall", json={"query": "tea", "user": "ana"}).is_success
    assert api.get("/v1/memories?user=ana").is_success
    assert [str(one.message) for one in recwarn if "pydantic" in one.filename] == []
