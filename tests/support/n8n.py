"""A real n8n with the packed community package. It is installed into the user's cache folder on first use."""

import ctypes
import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import filelock
import httpx2
import platformdirs
import pytest

from tests.support import ROOT, conda, interfaces, node

VERSION = "2.41.1"
PACKAGE = ROOT / "integrations/n8n"
_FOLDER = platformdirs.user_cache_path("reticent-tests") / f"n8n-{VERSION}"
_PATH = os.pathsep.join([str(_FOLDER / "node/bin"), str(_FOLDER / "node_modules/.bin"), os.environ["PATH"]])
_OFF = (
    "DIAGNOSTICS_ENABLED VERSION_NOTIFICATIONS_ENABLED TEMPLATES_ENABLED COMMUNITY_PACKAGES_ENABLED "
    "VERIFIED_PACKAGES_ENABLED LICENSE_AUTO_RENEW_ENABLED DYNAMIC_BANNERS_ENABLED SECURE_COOKIE"
)
_NEW_NETWORK, _SET_INTERFACE_FLAGS, _UP = 0x40000000, 0x8914, 1


def install():
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(_FOLDER.with_name(f"{_FOLDER.name}.lock")):
        if (_FOLDER / "installed").exists():
            return
        if not (shutil.which("make") and shutil.which("c++")):
            pytest.skip("n8n cannot be installed: its SQLite driver needs make and a C++ compiler")
        conda.install(_FOLDER / "node", "nodejs 24.*")
        (_FOLDER / "package.json").write_text("{}")
        _npm("install", "--ignore-scripts", "--no-audit", "--no-fund", f"n8n@{VERSION}")
        _npm(
            "rebuild",
            "sqlite3",
            npm_config_build_from_source="true",
            npm_config_nodedir=str(_FOLDER / "node"),
            npm_config_python=sys.executable,
            CFLAGS="-O1",
            CXXFLAGS=f"-I{_FOLDER}/node/include",
        )
        (_FOLDER / "installed").touch()


def _npm(*arguments, cwd=_FOLDER, **env):
    env = {**os.environ, "PATH": _PATH, "npm_config_update_notifier": "false", **env}
    subprocess.run(["npm", *arguments], cwd=cwd, env=env, check=True)


@contextmanager
def loopback_only():
    """Put this thread, and all that it starts, in a network namespace with only `lo`, as `unshare -n` does.

    Without the right to make one, n8n is held back by loopback_only.js alone.
    """
    if sys.platform != "linux":
        yield
        return
    libc = ctypes.CDLL(None)
    with Path("/proc/self/ns/net").open("rb") as outside:
        if libc.unshare(_NEW_NETWORK) != 0:
            yield
            return
        try:
            with socket.socket() as any_socket:
                fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
            yield
        finally:
            assert libc.setns(outside.fileno(), _NEW_NETWORK) == 0


@contextmanager
def serving():
    with tempfile.TemporaryDirectory() as home:
        source = node.copy_package(PACKAGE, Path(home, "source"))
        _npm("pack", "--silent", "--offline", "--pack-destination", home, cwd=source)
        packages = Path(home, ".n8n/nodes/node_modules")
        with tarfile.open(next(Path(home).glob("*.tgz"))) as packed:
            packed.extractall(packages, filter="data")
        (packages / "package").rename(packages / "n8n-nodes-reticent")
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
            port, broker_port = (str(probe.getsockname()[1]) for probe in (one, two))
        env = {
            **{f"N8N_{name}": "false" for name in _OFF.split()},
            **{name: "" for name in os.environ if name.lower().endswith("_proxy")},
            "PATH": _PATH,
            "NODE_OPTIONS": f"--require {json.dumps(str(Path(__file__).with_name('loopback_only.js')))}",
            "N8N_USER_FOLDER": home,
            "N8N_LISTEN_ADDRESS": "127.0.0.1",
            "N8N_HOST": "127.0.0.1",
            "N8N_PORT": port,
            "N8N_RUNNERS_BROKER_PORT": broker_port,
            "N8N_EXPRESSION_ENGINE": "legacy",
            "N8N_GRACEFUL_SHUTDOWN_TIMEOUT": "3",
            # The module community-packages stays: it loads the package from disk under its real name.
            "N8N_DISABLED_MODULES": "mcp-registry",
        }
        with (
            interfaces.running(
                [_FOLDER / "node_modules/.bin/n8n", "start"], "Editor is now accessible.*\n.*http", **env
            ) as server,
            httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as http,
        ):
            yield N8n(http, env, server.log)


class N8n:
    """Drives n8n through the routes that its editor uses."""

    def __init__(self, http, env, log):
        self.http, self.env, self.log = http, env, log
        owner = {"email": "owner@example.com", "firstName": "A", "lastName": "B", "password": "Only4tests"}
        self.rest("POST", "owner/setup", owner)

    def rest(self, method, path, body=None, **query):
        response = self.http.request(method, f"/rest/{path}", json=body, params=query)
        assert response.is_success, response.text
        return response.json().get("data")

    def credential(self, type, **data):
        made = self.rest("POST", "credentials", {"name": type, "type": type, "data": data})
        return {type: {"id": made["id"], "name": made["name"]}}

    def add(self, workflow):
        return self.rest("POST", "workflows", workflow)

    def run(self, workflow, trigger):
        """Start it as the editor's button does."""
        started = self.rest(
            "POST", f"workflows/{self.add(workflow)['id']}/run", {"triggerToStartFrom": {"name": trigger}}
        )
        return self.finished(started["executionId"])

    def post(self, workflow, path, **request):
        """Publish it for one request. Return the response and the execution."""
        added = self.add(workflow)
        self.rest("POST", f"workflows/{added['id']}/activate", {"versionId": added["versionId"]})

        def once_listening():
            response = self.http.post(path, **request)
            return response.status_code != 404 and response

        try:
            response = interfaces.wait_for(once_listening, 30)
            assert response.is_success, self.log.read_text()[-2000:]
            wanted = json.dumps({"workflowId": added["id"]})
            (found,) = interfaces.wait_for(lambda: self.rest("GET", "executions", filter=wanted)["results"])
            return response, self.finished(found["id"])
        finally:
            self.rest("POST", f"workflows/{added['id']}/deactivate", {})

    def finished(self, id):
        def ended():
            found = self.rest("GET", f"executions/{id}")
            return found["status"] not in ("new", "running") and found

        return Execution(interfaces.wait_for(ended))


class Execution:
    def __init__(self, found):
        self.id, self.status = found["id"], found["status"]
        result = _unflattened(found["data"])["resultData"]
        self.runs, self.error = result["runData"], result.get("error", {}).get("message")

    def output(self, node):
        assert self.status == "success", self.error
        outputs = [next(iter(run["data"].values()))[0] for run in self.runs[node]]
        return [item["json"] for items in outputs for item in items]


def _unflattened(stored):
    """n8n stores a run as a table, in which each string inside a list or an object is an index."""
    table = json.loads(stored)
    for entry in table:
        if isinstance(entry, dict | list):
            for key, value in list(entry.items() if isinstance(entry, dict) else enumerate(entry)):
                if isinstance(value, str):
                    entry[key] = table[int(value)]
    return table[0]
