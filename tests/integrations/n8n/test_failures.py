import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.integrations.n8n.building import run_step, step, workflow
from tests.support import interfaces

pytestmark = pytest.mark.slow


@pytest.fixture
def flaky(stage, n8n, key):
    """Stands before the server. `script` says what becomes of the next answers, once the work is done."""
    seen, script, released = [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(self.headers)
            body = self.rfile.read(int(self.headers["Content-Length"]))
            fault = script.pop(0) if script else None
            if fault == "hang":
                released.wait()
                return
            with interfaces.client(stage.server) as api:
                answer = api.post(self.path, content=body, headers=dict(self.headers))
            if fault != "drop":
                self.send_response(fault or answer.status_code)
                self.end_headers()
                self.wfile.write(b"<html>" if fault else answer.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        credential = n8n.credential(
            "reticentApi", baseUrl=f"http://127.0.0.1:{server.server_port}", apiKey=key
        )
        yield SimpleNamespace(credential=credential, seen=seen, script=script)
        released.set()
        server.shutdown()


@pytest.mark.parametrize(("operation", "fault"), [("write", 502), ("addMessage", "drop")])
def test_a_write_whose_answer_was_lost_is_retried_and_stored_once(n8n, flaky, ana, operation, fault):
    flaky.script.append(fault)
    (written,) = run_step(n8n, flaky.credential, operation, text="Once", scope={"user": "ana"})
    assert [memory.id for memory in ana.memories()] == [written["memoryId"]]
    first, second = flaky.seen
    assert first["Idempotency-Key"] == second["Idempotency-Key"] is not None


@pytest.mark.parametrize(("script", "requests"), [([503, 503, 503], 2), ([403], 1), ([200], 1)])
def test_only_an_outage_is_retried_and_only_once(n8n, flaky, script, requests):
    flaky.script.extend(script)
    (read,) = run_step(n8n, flaky.credential, "read", query="anything")
    assert (read["success"], read["memories"], len(flaky.seen)) == (False, [], requests)
    assert str(script[0]) in read["error"]


@pytest.mark.parametrize(
    ("operation", "parameters", "limit", "empty"),
    [
        ("read", {"query": "q"}, 3000, {"memoriesCount": 0, "memories": [], "memoryContext": ""}),
        ("search", {"query": "q"}, 4000, {"resultsCount": 0, "results": []}),
        ("write", {"text": "t"}, 5000, {"stored": False}),
        ("context", {"query": "q", "options": {"timeout": 700}}, 700, {"text": "", "messages": []}),
    ],
)
def test_a_silent_server_times_out_into_an_empty_result(n8n, flaky, operation, parameters, limit, empty):
    flaky.script.append("hang")
    (result,) = run_step(n8n, flaky.credential, operation, **parameters)
    assert result.items() >= {"success": False, **empty}.items()
    assert f"within {limit} ms" in result["error"]
    assert len(flaky.seen) == 1


def test_a_failure_halts_the_workflow_when_its_author_asks(n8n, stopped):
    execution = n8n.run(workflow([{}], step(stopped, "read", query="q", stopOnFailure=True)), "Start")
    assert execution.status == "error"
    assert "cannot be reached" in execution.error
