"""Whatever fails, a workflow gets a body that it can go on with."""

import threading

import pytest

from reticent.core import limits
from tests.support import embedders

ROUTES = {
    "write": ("POST", {"content": "x"}, {"stored": False}),
    "read": ("POST", {"query": "x"}, {"memoriesCount": 0, "memories": []}),
    "search": ("POST", {"query": "x"}, {"resultsCount": 0, "results": []}),
    "expired": ("DELETE", {}, {"deletedCount": 0}),
}
every_route = pytest.mark.parametrize("route", ROUTES)


def send(client, route, fields=None, **request):
    method, valid, _ = ROUTES[route]
    if "content" not in request:
        request["json"] = {"crewId": "data", **valid, **(fields or {})}
    return client.request(method, f"/memories/{route}", **request)


def sentence(response, route, status):
    body = response.json()
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json"), body
    assert body == {"success": False, "error": body["error"], "message": body["error"], **ROUTES[route][2]}
    assert " " in body["error"]
    return body["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "field", "values"),
    [
        ("write", "crewId", ["", None, True, ["a"], "a\0", "a" * 257]),
        ("write", "content", ["", " ", None, {"a": 1}, "a" * 1_000_001]),
        ("write", "memoryType", ["decision", 1]),
        ("write", "confidence", [1.1, "-1", "high", "NaN", True]),
        ("write", "expirationDays", [0, -1, "soon", "inf", 1e30]),
        ("write", "tags", ["[a", {"a": 1}, [["a"]]]),
        ("write", "userId", ["ana"]),
        ("read", "query", ["", None, [0.5]]),
        ("read", "limit", [0, "1.5", 201, True]),
        ("read", "minSimilarity", [2, "x"]),
        ("read", "timeoutMs", [0, "1e99"]),
        ("read", "policy", ["unheard-of"]),
        ("search", "query", ["", None]),
        ("search", "embedding", ["x", ["x"], [0, 0], [None], [[1]], ["NaN"], [True], [10**400]]),
        ("search", "maxAgeDays", [-1, 1e9]),
        ("expired", "crewId", [""]),
        ("expired", "dryRun", ["perhaps"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_a_400_that_names_the_field(crew, store, route, field, values):
    for value in values:
        assert field in sentence(send(crew.client, route, {field: value}), route, 400)
    assert list(store.scope().memories()) == []


@pytest.mark.slow
@every_route
def test_a_body_that_is_no_json_object_is_a_400(crew, route):
    for content in (b"", b"{", b"[]", b"null", b"\xff\xfe{", b"[" * 100_000):
        response = send(crew.client, route, content=content, headers={"Content-Type": "application/json"})
        sentence(response, route, 400)


@pytest.mark.slow
@every_route
def test_the_guards_refusals_have_the_routes_shape(crew, routes_of, store, route):
    for bearer in ("", "Bearer rtk_unknown"):
        response = send(crew.client, route, headers={"Authorization": bearer})
        sentence(response, route, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"
    assert "needs the right" in sentence(send(routes_of(store, ["debug"]).client, route), route, 403)
    sentence(send(crew.client, route, content=b" " * (limits.HTTP_BODY_BYTES + 1)), route, 413)

    limited = routes_of(store, rate_limit=1).client
    response = next(one for one in (send(limited, route) for _ in range(3)) if one.status_code > 201)
    sentence(response, route, 429)
    assert int(response.headers["Retry-After"]) > 0


@pytest.mark.slow
@every_route
def test_without_the_database_it_is_a_503(crew, store, route):
    store.close()
    response = send(crew.client, route, headers={"X-Request-ID": "run-1"})
    sentence(response, route, 503)
    assert (response.headers["Retry-After"], response.headers["X-Request-ID"]) == ("5", "run-1")


@pytest.mark.slow
def test_a_late_read_is_a_408_and_counts_no_use(routes_of, open_store):
    class Stalling(embedders.Wrapped):
        released = threading.Event()

        def embed_query(self, text):
            self.released.wait()
            return self.embed([text])[0]

    store = open_store(embedder=Stalling(), recall_timeout=600)
    crew = routes_of(store)
    id = crew.write("x")["memoryId"]
    try:
        assert "timeoutMs" in sentence(send(crew.client, "read", {"timeoutMs": "50"}), "read", 408)
        assert store.audit.log(limit=1).items[0].outcome == "Unavailable"
    finally:
        Stalling.released.set()
    assert crew.read("x", timeoutMs=60_000)["memoriesCount"] == 1
    assert store.scope().get(id).uses == 1


@pytest.mark.slow
def test_the_routes_are_in_the_openapi_document(crew):
    paths = crew.client.get("/openapi.json").json()["paths"]
    for route, (method, _, _) in ROUTES.items():
        assert "4XX" in paths[f"/memories/{route}"][method.lower()]["responses"]
