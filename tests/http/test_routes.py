"""Every route, with every kind of credential. A new route needs one line in ROUTES."""

import json
import time
import uuid
from contextlib import ExitStack

import jwt
import pytest
from fastapi.routing import iter_route_contexts

from reticent import Reticent
from reticent.core.credentials import RIGHTS
from reticent.server.app import create_app
from reticent.store import create_unopened
from tests.support import chat_model, interfaces

SECRET = "s" * 32
CANARY = "canary"
ANA = {"user": "ana"}
VILLA = {"user": "ana", "project": "villa"}
LINK = {**ANA, "name": "cites", "url": "https://example.com"}
OPEN = [
    "GET /healthz",
    "GET /readyz",
    "GET /metrics",
    "GET /openapi.json",
    "GET /docs",
    "GET /docs/oauth2-redirect",
]
# These have their own tests: a signature or a secret stands for the key, or the rights differ by tool.
APART = ["GET /v1/exports/{id}", "POST /mcp", "GET /mcp", "DELETE /mcp"]
APART += [
    "POST /webhooks/telegram",
    "POST /webhooks/whatsapp",
    "GET /webhooks/whatsapp",
    "POST /webhooks/slack",
    "GET /.well-known/oauth-protected-resource",
    "GET /.well-known/oauth-protected-resource/mcp",
    "GET /.well-known/oauth-authorization-server",
    "POST /oauth/register",
    "POST /oauth/token",
    "POST /oauth/revoke",
]

# The rights that a route needs ("|" is or, "+" is and), and a valid body or query string for it.
# A call that stores an answer or carries out a request logs that in a row of its own.
_EXTRA_ROWS = ("answer", "request.undo")
ROUTES = {
    "POST /v1/memories": ("write", {**ANA, "text": "x"}),
    "POST /v1/memories/batch": ("write", {**ANA, "notes": ["x"]}),
    "GET /v1/memories": ("read", ANA),
    "GET /v1/memories/{id}": ("read", ANA),
    "DELETE /v1/memories/{id}": ("write", ANA),
    "POST /v1/forgettings": ("read+write", {**ANA, "text": "x", "dry_run": True}),
    "POST /v1/memories/{id}/restore": ("write", ANA),
    "PATCH /v1/memories/{id}": ("read+write", {**ANA, "tags": ["x"]}),
    "POST /v1/memories/{id}/revert": ("read+write", ANA),
    "POST /v1/memories/{id}/rate": ("read+write", {**ANA, "stars": 5}),
    "GET /v1/memories/{id}/history": ("read", ANA),
    "POST /v1/memories/{id}/links": ("write", LINK),
    "DELETE /v1/memories/{id}/links": ("write", LINK),
    "GET /v1/memories/{id}/links": ("read", ANA),
    "GET /v1/memories/{id}/dependents": ("read", ANA),
    "POST /v1/messages": ("write", {**ANA, "messages": [{"content": "x"}]}),
    "POST /v1/requests": ("write", {**ANA, "kind": "undo"}),
    "GET /v1/messages": ("read", ANA),
    "PUT /v1/sessions/{session}/ttl": ("write", {**ANA, "ttl": 3600}),
    "POST /v1/documents": ("write", {**ANA, "file": ("x.md", b"# Rules\n\nNo dogs")}),
    "GET /v1/imports": ("read", ANA),
    "POST /v1/imports/{id}/narrow": ("write", {**ANA, "visibility": "private"}),
    "DELETE /v1/imports/{id}": ("write", ANA),
    "POST /v1/imports/{id}/restore": ("write", ANA),
    "GET /v1/documents": ("read", ANA),
    "GET /v1/documents/{name}": ("read", ANA),
    "DELETE /v1/documents/{name}": ("write", ANA),
    "POST /v1/documents/{name}/restore": ("write", ANA),
    "POST /v1/imports": ("write", {**ANA, "file": ("x.csv", b"text,type\nNo dogs,rule")}),
    "GET /v1/readers": ("read", ANA),
    "POST /v1/recall": ("read", {**ANA, "query": CANARY}),
    "GET /v1/changes": ("read", {**ANA, "since": "2000-01-01"}),
    "GET /v1/changes/stream": ("read", ANA),
    "POST /v1/branches": ("write", {**VILLA, "name": "b"}),
    "GET /v1/branches": ("read", VILLA),
    "GET /v1/branches/{name}/differences": ("read", VILLA),
    "POST /v1/branches/{name}/merge": ("read+write", VILLA),
    "DELETE /v1/branches/{name}": ("write", VILLA),
    "GET /v1/reviews": ("read", ANA),
    "POST /v1/reviews/{id}/approve": ("read+write", ANA),
    "POST /v1/reviews/{id}/reject": ("read+write", ANA),
    "GET /v1/users": ("read|admin", {}),
    "GET /v1/users/{id}": ("read|admin", {}),
    "PUT /v1/users/{id}": ("admin", {"role": "employee"}),
    "PUT /v1/users/{id}/aliases/{alias}": ("admin", {}),
    "DELETE /v1/users/{id}/aliases/{alias}": ("admin", {}),
    "PUT /v1/users/{id}/clearances/{tag}": ("admin", {}),
    "DELETE /v1/users/{id}/clearances/{tag}": ("admin", {}),
    "POST /v1/users/{id}/merge": ("admin", {"into": "ben", "dry_run": True}),
    "GET /v1/agents": ("read|admin", {}),
    "GET /v1/agents/{id}": ("read|admin", {}),
    "PUT /v1/agents/{id}": ("admin", {"quota": 9}),
    "GET /v1/projects": ("read|admin", {}),
    "GET /v1/projects/{id}": ("read|admin", {}),
    "PUT /v1/projects/{id}": ("admin", {}),
    "POST /v1/projects/{id}/move": ("admin", {"to": "farm", "dry_run": True}),
    "PUT /v1/projects/{id}/members/{user}": ("admin", {}),
    "DELETE /v1/projects/{id}/members/{user}": ("admin", {}),
    "GET /v1/chats": ("read|admin", {}),
    "GET /v1/chats/{id}": ("read|admin", {}),
    "PUT /v1/chats/{id}": ("admin", {}),
    "GET /v1/groups": ("read|admin", {}),
    "GET /v1/groups/{id}": ("read|admin", {}),
    "PUT /v1/groups/{id}": ("admin", {}),
    "PUT /v1/groups/{id}/members/{user}": ("admin", {}),
    "DELETE /v1/groups/{id}/members/{user}": ("admin", {}),
    "PUT /v1/chats/{id}/participants/{user}": ("admin", {}),
    "DELETE /v1/chats/{id}/participants/{user}": ("admin", {}),
    "GET /v1/tags": ("read|admin", {}),
    "GET /v1/tags/{id}": ("read|admin", {}),
    "PUT /v1/tags/{id}": ("admin", {"restricted": True}),
    "GET /v1/keys": ("admin", {}),
    "POST /v1/keys": ("admin", {"name": "k", "rights": ["admin"]}),
    "DELETE /v1/keys/{id}": ("admin", {}),
    "DELETE /v1/users/{id}/tokens": ("admin", {}),
    "POST /v1/logins": ("admin", {"name": "k", "rights": ["admin"]}),
    "POST /v1/apply": ("admin", {"users": ["eli"]}),
    "GET /v1/audit/log": ("compliance", {}),
    "GET /v1/audit/pseudonyms/{pseudonym}": ("compliance", {}),
    "GET /v1/audit/compliance": ("compliance", {}),
    "GET /v1/audit/verify": ("compliance", {}),
    "GET /v1/audit/report": ("compliance", {}),
    "POST /v1/erasures/preview": ("write|compliance", ANA),
    "POST /v1/erasures": ("write|compliance", {**ANA, "reason": "x", "legal_basis": "x"}),
    "GET /v1/erasures": ("read|compliance", ANA),
    "GET /v1/erasures/{id}": ("read|compliance", {}),
    "POST /v1/erasures/{id}/approve": ("compliance", {}),
    "POST /v1/erasures/{id}/reject": ("compliance", {}),
    "POST /v1/erasures/{id}/execute": ("compliance", {}),
    "POST /v1/erasures/{id}/restore": ("compliance", {}),
    "GET /v1/erasures/{id}/receipt": ("compliance", {}),
    "POST /v1/erasures/{id}/mentions/erase": (
        "compliance",
        {"memories": ["00000000-0000-4000-8000-000000000000"]},
    ),
    "POST /v1/holds": ("compliance", {"agent": "x", "reason": "x"}),
    "GET /v1/holds": ("compliance", {}),
    "DELETE /v1/holds/{id}": ("compliance", {}),
    "POST /v1/exports": ("read|compliance", ANA),
    "GET /v1/debug/memories": ("debug", {}),
    "GET /v1/debug/memories/{id}": ("debug", {}),
    "POST /v1/debug/memories/{id}/why": ("debug", {"query": "x"}),
    "GET /v1/debug/stats": ("debug", {}),
    "GET /v1/debug/decay": ("debug", {}),
    "GET /v1/debug/access-log": ("debug", {}),
    "GET /v1/debug/drift": ("debug", {}),
    "GET /v1/debug/doctor": ("debug", {}),
    "POST /v1/repair": ("admin", {"dry_run": True}),
    "GET /v1/profile": ("read", ANA),
    "POST /v1/profile/corrections": ("read+write", {**ANA, "id": "x"}),
    "POST /v1/turns": ("read+write", {**ANA, "messages": [{"role": "user", "content": "x"}]}),
    "POST /v1/context": ("read", {**ANA, "query": "x"}),
    "POST /v1/ask": ("read+write", {**ANA, "prompt": "x"}),
    "POST /v1/extract": ("write", {**ANA, "texts": ["x"]}),
    "POST /v1/chat/completions": ("read+write", {**ANA, "messages": [{"role": "user", "content": "x"}]}),
    "POST /v1/responses": ("read+write", {**ANA, "input": "x"}),
    "GET /v1/models": ("read|admin", {}),
    "GET /v1/models/{model}": ("read|admin", {}),
    "GET /v1/templates": ("admin", {}),
    "GET /v1/templates/{name}": ("admin", {}),
    "PUT /v1/templates/{name}": ("admin", {"text": "x"}),
    "GET /v1/templates/{name}/history": ("admin", {}),
    "PUT /v1/templates/{name}/pin": ("admin", {"version": 1}),
    "POST /v1/templates/{name}/roll-back": ("admin", {}),
    "GET /v1/redaction": ("admin", {}),
    "PUT /v1/redaction": ("admin", {"kinds": []}),
    "GET /v1/prices": ("admin", {}),
    "PUT /v1/prices/{model}": ("admin", {"input": 1}),
    "DELETE /v1/prices/{model}": ("admin", {}),
    "GET /v1/costs": ("admin", {}),
    "POST /memories/write": ("write", {"crewId": "x", "content": "x", "projectId": "villa"}),
    "POST /memories/read": ("read", {"crewId": "x", "query": "x", "projectId": "villa", "timeoutMs": 60_000}),
    "POST /memories/search": ("read", {"crewId": "x", "query": "x", "projectId": "villa"}),
    "DELETE /memories/expired": ("admin", {"crewId": "x"}),
    "GET /v1/jobs": ("admin|debug", {}),
    "POST /v1/jobs/run": ("admin", {"dry_run": True}),
}


@pytest.mark.slow
def test_every_route_has_an_entry():
    with create_unopened("tests", {}) as store:
        routes = iter_route_contexts(create_app(store).routes)
        found = {
            f"{verb} {route.path}" for route in routes for verb in route.methods or ["ANY"] if verb != "HEAD"
        }
    pages = {
        route for route in found if route == "GET /" or " /ui/" in route
    }  # See tests/dashboard/test_guard.py.
    assert found - pages == {*ROUTES, *OPEN, *APART}


class Site:
    """A tenant in which all that is Ana's holds the canary, and one credential of each kind."""

    def __init__(self, store, other, client):
        self.store, self.other, self.client = store, other, client
        store.users.put("ana", role="employee", goal=CANARY)
        store.users.put("ben")
        store.agents.put("x", system_prompt=CANARY)
        store.projects.put("villa", members=["ana"], name=CANARY)
        store.projects.put("farm")
        store.chats.put("x", participants=["ana"], purpose=CANARY)
        store.scope(user="ana").add_messages([{"content": CANARY}])
        revoked = store.keys.create(CANARY, rights=RIGHTS)
        store.keys.revoke(revoked.id)
        expired = store.keys.create("k", rights=RIGHTS, expires_at="2020-01-01")
        self.bad = [None, "rtk_unknown", revoked.secret, expired.secret, token("ana", -60)]
        some = [[right] for right in RIGHTS] + [["read", "write"]]
        self.keys = [(rights, store.keys.create("k", rights=rights).secret) for rights in some]
        self.keys.append((["read", "write"], token("ana", 3600)))
        self.bens = [store.keys.create("k", user="ben").secret, token("ben", 3600)]
        self.foreign = other.keys.create("k", rights=RIGHTS).secret

    def ask(self, route, bearer, memory="x"):
        method, path = route.split()
        ids = {"memories": memory, "debug": memory, "users": "ana", "projects": "villa"}
        ids |= dict.fromkeys(["reviews", "erasures", "holds", "imports"], uuid.uuid4())
        # Ana's token must go on working for the other routes.
        path = path.replace("{id}/tokens", "eli/tokens").format(
            id=ids.get(path.split("/")[2], "x"),
            name="b",
            session="s",
            user="eli",
            alias="t:1",
            tag="t",
            pseudonym="u",
            model="m",
        )
        fields = ROUTES[route][1]
        given = {"params": fields} if method in ("GET", "DELETE") else {"json": fields or None}
        if "file" in fields:
            given = {
                "files": {"file": fields["file"]},
                "data": {k: v for k, v in fields.items() if k != "file"},
            }
        headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
        with self.client.stream(method, path, headers=headers, **given) as response:
            never_ends = response.headers.get("content-type", "").startswith("text/event-stream")
            return response.status_code, "" if never_ends else response.read().decode()


def token(user, seconds):
    return jwt.encode({"sub": user, "exp": time.time() + seconds}, SECRET)


@pytest.fixture(scope="module")
def site(url):
    tenant = f"tenant-{uuid.uuid4()}"
    with ExitStack() as stack:
        stores = [stack.enter_context(Reticent(url, tenant=name)) for name in (tenant, f"{tenant}-other")]
        model = stack.enter_context(chat_model.serving())
        model.says = '{"facts": []}'
        env = {"TENANT": tenant, "JWT_SECRET": SECRET, "LLM_URL": model.url, "LLM_MODEL": "plain"}
        server = stack.enter_context(
            interfaces.serving(url, **{f"RETICENT_{name}": env[name] for name in env})
        )
        yield Site(*stores, stack.enter_context(interfaces.client(server)))


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_route_admits_just_the_credentials_that_it_should(site, route):
    needed, fields = ROUTES[route]
    memory = site.store.scope(user="ana").remember(CANARY).id
    for bearer in site.bad:
        assert site.ask(route, bearer, memory)[0] == 401

    status, body = site.ask(route, site.foreign, memory)
    assert status < 300 or status in (403, 404, 409), body
    assert CANARY not in body
    for bearer in site.bens:
        status, body = site.ask(route, bearer, memory)
        # OpenAI clients put what they like in `user`, so there the credential's own is taken.
        is_let_in = needed == "read|admin" or route in (
            "POST /v1/chat/completions",
            "POST /v1/responses",
            "GET /v1/erasures/{id}",
        )
        # The crew routes name no user, so there Ben is stopped by a project that he may not know of.
        refusal = 404 if "projectId" in fields else 403
        assert status in ((200, 404) if is_let_in else (refusal,)), body
        assert CANARY not in body
        assert is_let_in or "user" not in fields or "bound to the user" in body

    for rights, bearer in site.keys:
        request = next(one for one in site.store.audit.log(limit=3).items if one.operation not in _EXTRA_ROWS)
        status, body = site.ask(route, bearer, memory)
        if route == "GET /v1/erasures/{id}" and "compliance" not in rights:
            assert status in (403, 404), body  # A user may follow their own.
        elif any(set(option.split("+")) <= set(rights) for option in needed.split("|")):
            assert status < 300 or status in (404, 409), (rights, body)
        else:
            assert status == 403, (rights, body)
            assert "needs the right" in body
        # The newest rows are this call's, and that of the look at the log before it.
        row, look, before, *_ = (
            one for one in site.store.audit.log(limit=5).items if one.operation not in _EXTRA_ROWS
        )
        assert (row.source, look.operation, before) == ("http", "audit.log", request)
        error = "ok" if status < 300 else json.loads(body)["error"]
        error = "Forbidden" if status == 403 and " /memories/" in route else error
        assert row.outcome == (error if isinstance(error, str) else error["type"])


@pytest.mark.slow
@pytest.mark.parametrize("route", OPEN)
def test_open_route_needs_no_key_and_names_no_one(site, route):
    response = site.client.request(*route.split())
    assert response.status_code == 200
    assert site.store.tenant not in response.text
