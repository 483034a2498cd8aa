"""`reticent serve --processes`."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.support import interfaces, postgres

pytestmark = pytest.mark.slow

SERVE = [*interfaces.RETICENT, "serve", "--port", "0", "--processes", "2"]


def serving(url):
    return interfaces.running(
        SERVE, r"listening on .*\n", RETICENT_DATABASE_URL=url, RETICENT_SERVE_JOBS="false"
    )


def servers_of(server):
    """The parent's other child is Python's resource tracker."""
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    if not children.exists():
        pytest.skip("This system does not list a process's children in /proc")
    pids = map(int, children.read_text().split())
    return [pid for pid in pids if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def is_refused(server):
    try:
        with interfaces.client(server) as api:
            api.get("/healthz")
    except httpx2.TransportError as error:
        return isinstance(error, httpx2.ConnectError)
    return False


def test_each_process_serves_the_same_store_and_the_metrics_add_up(url, store):
    key = store.keys.create("tests").secret
    with serving(url) as server:
        first, second = servers_of(server)
        for other, text in ((first, "Tea"), (second, "Green tea")):
            with paused(other), interfaces.client(server, key) as api:
                api.post("/v1/memories", json={"user": "ana", "text": text}).raise_for_status()
        with interfaces.client(server, key) as api:
            hits = api.post("/v1/recall", json={"user": "ana", "query": "tea"}).json()["hits"]
            assert {hit["memory"]["text"] for hit in hits} == {"Tea", "Green tea"}
            metrics = api.get("/metrics").text
        assert 'reticent_calls_total{operation="remember",outcome="ok"} 2.0' in metrics
        assert float(re.search(r"^reticent_cache_bytes (\S+)", metrics, re.MULTILINE)[1]) > 0
        assert server.log.read_text().count("listening on") == 1


def test_sigterm_refuses_new_requests_and_finishes_those_in_flight(url, store):
    key = store.keys.create("tests").secret
    with serving(url) as server, interfaces.client(server, key) as api, ThreadPoolExecutor(1) as threads:
        with postgres.tenants_locked(url, store.tenant) as waiting:
            writing = threads.submit(api.post, "/v1/memories", json={"user": "ana", "text": "Tea"})
            interfaces.wait_for(waiting)
            server.process.terminate()
            interfaces.wait_for(lambda: is_refused(server))
        assert writing.result().status_code == 201
        assert server.process.wait() == 0


def test_all_stop_when_one_process_dies(url):
    with serving(url) as server:
        os.kill(servers_of(server)[0], signal.SIGKILL)
        assert server.process.wait() == 1
        assert "A server process ended with the status -9" in server.log.read_text()
        assert is_refused(server)


def test_no_process_outlives_a_killed_parent(url, monkeypatch, tmp_path):
    # It cannot remove its folder of metrics.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving(url) as server:
        server.process.kill()
        assert interfaces.wait_for(lambda: is_refused(server))


def test_a_failure_to_start_is_told_once_with_its_cause(tmp_path):
    with interfaces.started(SERVE, RETICENT_DATABASE_URL=f"host={tmp_path} dbname=none") as (process, log):
        assert process.wait() == 1
        told = log.read_text()
    assert told.count("Unavailable: ") == 1
    assert str(tmp_path) in told
    assert "Traceback" not in told
