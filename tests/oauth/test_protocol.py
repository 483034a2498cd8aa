"""Discovery, registration, and the checks on each request of the flow."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode

import jwt
import pytest

from tests.support import in_process, interfaces, oauth, postgres
from tests.support.oauth import CALLBACK, App

RESOURCE = "/.well-known/oauth-protected-resource/mcp"
SERVER = "/.well-known/oauth-authorization-server"


def test_challenge_and_metadata_use_the_address_that_the_proxy_forwards(http):
    http.headers.update({"X-Forwarded-Proto": "https", "X-Forwarded-Host": "memory.example"})
    challenge = http.post("/mcp").headers["www-authenticate"]
    assert challenge == f'Bearer resource_metadata="https://memory.example{RESOURCE}", scope="read write"'
    resource, server = http.get(RESOURCE).json(), http.get(SERVER).json()
    assert resource["resource"] == "https://memory.example/mcp"
    assert resource["authorization_servers"] == [server["issuer"]] == ["https://memory.example"]
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["client_id_metadata_document_supported"] is True


def test_plain_http_is_refused_beyond_localhost(http):
    for method, path in (("GET", RESOURCE), ("GET", SERVER), ("POST", "/oauth/token")):
        response = http.request(method, path, headers={"Host": "memory.example"})
        assert (response.status_code, "needs HTTPS" in response.text) == (400, True)


@pytest.mark.slow
def test_outside_issuer_takes_the_place_of_ours(open_store):
    secret, issuer, audience = "s" * 32, "https://login.example/auth", "https://memory.example/mcp"
    store = open_store(jwt_secret=secret, jwt_issuer=issuer, jwt_audience=audience, serve_jobs=False)
    with in_process.serving(store) as server, interfaces.client(server) as http:
        assert http.get(RESOURCE).json()["authorization_servers"] == [issuer]
        assert "scope" not in http.post("/mcp").headers["www-authenticate"]
        assert (http.get(SERVER).status_code, http.post("/oauth/register").status_code) == (404, 404)

        def remember(aud):
            token = jwt.encode({"sub": "ana", "exp": 2**33, "iss": issuer, "aud": aud}, secret)
            return oauth.call(http, {"access_token": token}, "remember", text="I cycle")

        assert remember(audience).json()["result"]["structuredContent"]["user"] == "ana"
        assert 'error="invalid_token"' in remember("https://other.example/mcp").headers["www-authenticate"]


@pytest.mark.slow
def test_nothing_is_stored_before_someone_consents(empty_database, open_store):
    def count_rows():
        tables = postgres.tables(empty_database)
        return {
            name: postgres.value(empty_database, f"SELECT count(*) FROM reticent.{name}") for name in tables
        }

    with in_process.serving(open_store(empty_database)) as server, interfaces.client(server) as http:
        before = count_rows()
        app = App(http, token_endpoint_auth_method="client_secret_post")
        assert http.get(app.url()).headers["location"].startswith("/ui/sign-in")
        assert app.exchange("rto_wrong")["error"] == "invalid_grant"
        assert app.post("revoke", token="rto_wrong").status_code == 200
        assert count_rows() == before


def test_registration_refuses_unsafe_or_oversized_metadata(http):
    uris = ["http://app.example/cb", "javascript:alert(1)", f"{CALLBACK}#x", "https://claude.ai@app.example/"]
    bad = [{"redirect_uris": [uri]} for uri in [*uris, CALLBACK + "x" * 2000]]
    for fields in [*bad, {"redirect_uris": None}, {"client_name": "x" * 101}, {"client_name": "x" * 999}]:
        response = http.post("/oauth/register", json={"redirect_uris": [CALLBACK], **fields})
        assert (response.status_code, response.json()["error"]) == (400, "invalid_client_metadata")
    assert http.post("/oauth/register", content=b" " * (2**20 + 1)).status_code == 413


def test_bad_authorization_request_gets_a_page_and_no_redirect(app, http, key):
    metadata = json.loads(urlsafe_b64decode(app.registration["client_id"] + "=="))
    forged = json.dumps(metadata | {"redirect_uris": ["http://app.example/"]}, separators=(",", ":"))
    for changes, cause in [
        ({"redirect_uri": CALLBACK + "/more"}, "redirect_uri"),
        ({"redirect_uri": CALLBACK.replace(".example", ".example:8443")}, "redirect_uri"),
        ({"client_id": app.registration["client_id"] + "\0"}, "not registered"),
        ({"client_id": urlsafe_b64encode(forged.encode()).decode().rstrip("=")}, "not registered"),
        ({"code_challenge": ""}, "code_challenge"),
        ({"code_challenge": "\0" * 43}, "code_challenge"),
        ({"code_challenge_method": "plain"}, "code_challenge_method"),
        ({"response_type": "token"}, "response_type"),
        ({"resource": "https://other.example/mcp"}, "another server"),
    ]:
        page = oauth.open_page(http, key, app.url(**changes))
        assert (changes, page.status_code, cause in page.text) == (changes, 400, True)


def test_answer_carries_the_state_and_the_issuer(app, http, key, server, store):
    denied = oauth.told(oauth.consent(http, key, app.url(), answer="deny"))
    assert denied == {"error": "access_denied", "state": "a b&c", "iss": server.address}
    assert len(store.keys.list()) == 1
    allowed = oauth.told(oauth.consent(http, key, app.url()))
    assert (allowed["state"], allowed["iss"]) == ("a b&c", server.address)


def test_consent_with_nothing_ticked_is_asked_again(app, http, key):
    again = oauth.consent(http, key, app.url(), scopes=[])
    assert (again.status_code, "Nothing is ticked" in again.text) == (400, True)
    allowed = oauth.submit(http, again, answer="allow", scopes=["read"])
    assert app.exchange(oauth.told(allowed)["code"])["scope"] == "read"


def test_loopback_redirect_may_use_any_port_and_keeps_its_query(http, key):
    app = App(http, redirect_uris=["http://localhost/callback?x="])
    response = oauth.consent(http, key, app.url(redirect_uri=(uri := "http://localhost:3118/callback?x=")))
    assert response.headers["location"].startswith(f"{uri}&code=")
    assert app.works(app.exchange(oauth.told(response)["code"], redirect_uri=uri))


def test_code_needs_its_client_verifier_redirect_uri_and_resource(app, http, key):
    code = app.code(key)
    assert App(http).exchange(code)["error"] == "invalid_grant"
    assert app.exchange(code, code_verifier="w" * 43)["error"] == "invalid_grant"
    assert app.exchange(code, redirect_uri=CALLBACK + "/more")["error"] == "invalid_request"
    assert app.exchange(code, resource="https://other.example/mcp")["error"] == "invalid_target"
    assert app.works(app.exchange(code))


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
def test_confidential_client_needs_its_own_secret(http, key, method):
    app, twin = (App(http, token_endpoint_auth_method=method) for _ in range(2))
    code = app.code(key)
    for owner, error in ((twin, "invalid_client"), (app, None)):
        secret = owner.registration["client_secret"]
        http.auth = (app.registration["client_id"], secret) if "basic" in method else None
        assert app.exchange(code, client_secret=secret).get("error") == error


def test_extra_scopes_that_clients_send_grant_nothing(http, key):
    app = App(http, scope="claudeai")
    response = oauth.consent(
        http, key, app.url(scope="read admin offline_access"), scopes=["read", "write", "admin"]
    )
    tokens = app.exchange(oauth.told(response)["code"])
    assert tokens["scope"] == app.refresh(tokens, scope="read offline_access")["scope"] == "read"


def test_odd_bodies_are_never_a_fault(app, http):
    odd = dict.fromkeys(["token", "code", "code_verifier", "refresh_token", "resource"], "\0é")
    for endpoint in ("register", "token", "revoke"):
        for body in ({"content": b"\xff["}, {"json": [1]}, {"files": {"client_id": b"x", "resource": b"x"}}):
            assert http.post(f"/oauth/{endpoint}", **body).status_code in (400, 401)
        for resource in ("", "\0"):
            assert (
                app.post(endpoint, grant_type="refresh_token", **odd | {"resource": resource}).status_code
                < 500
            )
