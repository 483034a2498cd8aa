"""A model's download is cut short, by a local stand-in for the hub."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reticent.providers import model_files
from reticent.settings import DEFAULT_EMBEDDER

pytestmark = pytest.mark.slow

WEIGHTS = "onnx/model_quantized.onnx"
# The hub's settings are read on import, so it takes a process of its own.
PROGRAM = """
import time
from huggingface_hub import file_download
from reticent import Reticent

file_download.time = type("Impatient", (), {**vars(time), "sleep": lambda seconds: None})
with Reticent() as store:
    ana = store.scope(user="ana")
    ana.remember("My puppy hates thunder")
    print("stored", flush=True)
    input()
    store.jobs.run("embed")
    hits = ana.recall("dog")
    print(hits.degraded, hits[0].memory.text)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._begin()

    def do_GET(self):
        body = self._begin()
        if self.path.endswith(WEIGHTS) and self.server.fault:
            body = body[: len(body) // 4] if self.server.fault == "cut" else b""
        self.wfile.write(body)

    def _begin(self):
        files = self.server.files
        listing = [{"type": "file", "path": name, "size": len(files[name]), "oid": "0"} for name in files]
        body = files.get(self.path.partition("/resolve/main/")[2]) or json.dumps(listing).encode()
        is_gone = self.server.fault == "gone" and self.path.endswith(WEIGHTS) and self.command == "GET"
        self.send_response(404 if is_gone else 200)
        self.send_header("Content-Length", "0" if is_gone else str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@contextmanager
def hub(fault):
    model = model_files.locate(DEFAULT_EMBEDDER)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {WEIGHTS: model.weights.read_bytes(), "tokenizer.json": model.tokenizer.read_bytes()}
        server.fault = fault
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.mark.parametrize("fault", ["cut", "gone"])
def test_broken_download_loses_no_write_and_is_done_again_by_the_same_process(url, tenant, tmp_path, fault):
    with hub(fault) as server, (tmp_path / "log").open("w") as log:
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "1",
            "no_proxy": "*",
            "RETICENT_DATABASE_URL": url,
            "RETICENT_TENANT": tenant,
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen([sys.executable, "-c", PROGRAM], env=env, text=True, **pipes) as program:
            assert program.stdout.readline() == "stored\n", (tmp_path / "log").read_text()
            assert "broke off" in (tmp_path / "log").read_text()
            assert not [*tmp_path.rglob("*.onnx"), *tmp_path.rglob("*.incomplete")]
            server.fault = None
            assert program.communicate("\n")[0] == "False My puppy hates thunder\n"
