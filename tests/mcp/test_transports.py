"""What belongs to one transport."""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
import pytest

from reticent.core import limits
from reticent.db import private
from reticent.mcp.server import create_server
from tests.support import interfaces

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


class Alternating(httpx2.AsyncHTTPTransport):
    """A load balancer with no affinity."""

    def __init__(self, *servers):
        super().__init__()
        self.ports = itertools.cycle(httpx2.URL(server.address).port for server in servers)

    async def handle_async_request(self, request):
        request.url = request.url.copy_with(port=next(self.ports))
        response = await super().handle_async_request(request)
        assert "mcp-session-id" not in response.headers
        return response


@pytest.mark.slow
def test_two_servers_share_one_client_and_each_has_its_own_origins(over_http, server, url, store):
    with interfaces.serving(url, RETICENT_CORS_ORIGINS="https://app.example") as other:
        for mode in ("auto", "legacy"):
            mcp = over_http(user=mode, mode=mode, transport=Alternating(server, other))
            mcp("remember", text=f"I like {mode}")
            assert mcp.texts("like") == mcp.texts("like") == [f"I like {mode}"]
        for asked, origin, status in (
            (other, "https://app.example", 200),
            (other, "https://else.example", 403),
            (server, "https://app.example", 403),
            (server, server.address, 403),
        ):
            with interfaces.client(asked, store.keys.create("page").secret) as client:
                assert (
                    client.post("/mcp?user=ana", json=LIST, headers={**ACCEPT, "Origin": origin}).status_code
                    == status
                )


def test_every_request_needs_a_good_key(server, store):
    key = store.keys.create("soon revoked")
    with interfaces.client(server, key.secret) as client:
        assert client.post("/mcp?user=ana", json=LIST, headers=ACCEPT).status_code == 200
    store.keys.revoke(key.id)
    for secret, method in itertools.product((None, "rtk_wrong", key.secret), ("POST", "GET", "DELETE")):
        with interfaces.client(server, secret) as client:
            response = client.request(method, "/mcp?user=ana", json=LIST, headers=ACCEPT)
        assert (response.status_code, response.headers["www-authenticate"].split()[0]) == (401, "Bearer")


def test_the_address_the_query_string_and_the_body_are_checked(api, server):
    assert api.post("/mcp/", json=LIST, headers=ACCEPT).status_code == 404
    for version in ("2025-06-18", "2026-07-28"):
        assert (
            api.get("/mcp?user=ana", headers={**ACCEPT, "MCP-Protocol-Version": version}).status_code == 405
        )
    for query in ("caht=owners", "chat=a&chat=b", "chat=", "projects=*", "tenant=other"):
        response = api.post(f"/mcp?{query}", json=LIST, headers=ACCEPT)
        assert (response.status_code, response.json()["error"]) == (400, "InvalidInput")
    headers = {**ACCEPT, "Content-Type": "application/json"}
    large = b" " * (limits.HTTP_BODY_BYTES + 1)
    for content in (large, iter([large])):
        assert api.post("/mcp?user=ana", content=content, headers=headers).status_code == 413
    for content in (b"", b"{wombat", b'["wombat"]', b"\xff", b"[" * 100_000):
        assert api.post("/mcp?user=ana", content=content, headers=headers).status_code == 400
    assert "wombat" not in server.log.read_text()


@pytest.mark.slow
def test_the_read_only_flag_takes_the_writing_tools_away(over_stdio):
    mcp = over_stdio("--read-only", user="ana")
    assert set(mcp.tools()) == {"recall", "context", "history", "changes", "profile", "list"}
    assert mcp.error("remember", text="x").startswith("Forbidden: ")


@pytest.mark.slow
def test_a_key_that_is_revoked_stops_working_on_stdio(over_stdio, store):
    key = store.keys.create("ana", user="ana")
    mcp = over_stdio("--key", key.secret)
    assert mcp("remember", text="I cycle")["user"] == "ana"
    store.keys.revoke(key.id)
    assert "revoked" in mcp.error("recall", query="cycle")


@pytest.fixture
def start(url, tenant, monkeypatch):
    monkeypatch.setenv("RETICENT_DATABASE_URL", url)
    monkeypatch.setenv("RETICENT_TENANT", tenant)
    return lambda *flags: subprocess.run(
        [*interfaces.RETICENT, "mcp", *flags], input="", capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("line", "told"), [("RETICENT_KEY=", "is empty"), ("RETICENT_KEY=rtk_no", "unknown")]
)
@pytest.mark.slow
def test_a_bad_key_never_falls_back_on_the_database(start, tmp_path, line, told):
    (tmp_path / ".env").write_text(line)
    ran = start()
    assert (ran.returncode, ran.stdout) == (1, "")
    assert told in ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize("is_first_use", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_stdout_holds_only_the_protocol(start, monkeypatch, request, is_first_use):
    if is_first_use:
        home = request.getfixturevalue("new_home")
        monkeypatch.delenv("RETICENT_DATABASE_URL")
        for name in ("RETICENT_HOME", "XDG_CACHE_HOME", "HF_HOME"):
            monkeypatch.setenv(name, str(home if name == "RETICENT_HOME" else home / "cache"))
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    # A lone surrogate, a whole pair, and a backslash before what only looks like one.
    text = "I cycle \ud83d \U0001f6b2 \\ud83d"
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": "wombat"},
        {"id": 3, "method": "tools/call", "params": {"name": "remember", "arguments": {"text": text}}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*interfaces.RETICENT, "mcp"], text=True, **pipes) as process:
        process.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **one}) + "\n" for one in messages))
        process.stdin.flush()
        replies = {reply["id"]: reply for reply in (json.loads(process.stdout.readline()) for _ in range(3))}
        rest, log = process.communicate()
    assert "error" in replies[2]
    assert replies[3]["result"]["structuredContent"]["text"] == "I cycle \ufffd \U0001f6b2 \\ud83d"
    assert (process.returncode, rest) == (0, "")
    assert "wombat" not in log


@pytest.fixture
def new_home():
    # PostgreSQL's own account cannot enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="reticent-first-") as home:
        yield Path(home)
        private.stop(Path(home))


@pytest.mark.slow
def test_help_does_not_load_the_sdk():
    code = "import sys, reticent.cli; print({'mcp', 'reticent.mcp', 'psycopg'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
def test_a_key_of_another_tenant_stops_the_command(start, store):
    ran = start("--key", store.keys.create("ours").secret, "--tenant", "other")
    assert (ran.returncode, ran.stdout) == (1, "")
    assert "another tenant" in ran.stderr


def test_the_sdk_makes_no_spans_of_its_own(store):
    assert create_server(lambda: store, {}).middleware == []
