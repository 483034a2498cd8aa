"""One Hermes, set up by the guide's commands, with a Reticent server and a stand-in model on their own network."""

import os
import shlex
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest

from reticent import Reticent
from tests.support import ROOT, chat_model, docs, interfaces
from tests.support import hermes as real
from tests.support.n8n import loopback_only


@pytest.fixture(scope="module")
def stage(url, tmp_path_factory):
    real.install()
    home, tenant = tmp_path_factory.mktemp("hermes") / "home", uuid.uuid4().hex
    with (
        loopback_only(),
        interfaces.serving(url) as server,
        chat_model.serving() as model,
        Reticent(database_url=url, tenant=tenant) as store,
    ):
        env = real.create_home(home, model.url, server.address)
        (example,) = docs.blocks(ROOT / "docs/guides/hermes.md", "sh")
        # Each program keeps to its own environment.
        hermes = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in env.items()), "hermes"])
        programs = f'hermes() {{ {hermes} "$@"; }}; reticent() {{ {shlex.join(interfaces.RETICENT)} "$@"; }}'
        guide = subprocess.run(
            ["bash", "-euc", f"{programs}\n{example}"],
            env={
                **os.environ,
                "HERMES_HOME": str(home),
                "RETICENT_DATABASE_URL": url,
                "RETICENT_TENANT": tenant,
            },
            cwd=home.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert guide.returncode == 0, guide.stdout + guide.stderr
        with real.driving(env) as call:
            yield SimpleNamespace(
                call=call,
                model=model,
                store=store,
                server=server,
                home=home,
                example=example,
                printed=guide.stdout,
            )


@pytest.fixture
def network(stage):
    """Puts a relay between Hermes and Reticent. Its `fault` is None, "down", "hang", "lost answer" or a status."""
    state = SimpleNamespace(fault=None, is_released=threading.Event())

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            fault, body = state.fault, self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if fault == "hang":
                state.is_released.wait()
            if fault in ("down", "hang"):
                return
            if isinstance(fault, int):
                answer = httpx2.Response(fault, html="<h1>Not Reticent</h1>")
            else:
                answer = server.request(self.command, self.path, content=body, headers=dict(self.headers))
            if fault == "lost answer" and self.command == "POST":
                return
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_POST = do_PUT = do_GET

        def log_message(self, *_):
            pass

    with interfaces.client(stage.server) as server, ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        state.address = f"http://127.0.0.1:{relay.server_port}"
        stage.call("configure", settings={"memory.reticent.url": state.address})
        try:
            yield state
        finally:
            state.fault = None
            state.is_released.set()
            stage.call("wait_until_delivered")
            usual = {"memory.reticent.url": stage.server.address, "memory.reticent.timeout": 120}
            stage.call("configure", settings=usual)
            relay.shutdown()
