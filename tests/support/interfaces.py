"""The HTTP server and the command line, as tests reach them."""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from reticent.cli import main

RETICENT = [sys.executable, "-m", "reticent"]


@dataclass
class Server:
    address: str
    process: subprocess.Popen
    log: Path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen"
        time.sleep(0.02)
    return found


@contextmanager
def started(command, **env):
    """Yield a process, and the file of its output, until the block ends."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, cwd=folder, env={**os.environ, **env}
        )
        try:
            yield process, log
        finally:
            process.terminate()
            process.wait()


def wait_until_ready(process, log, ready, seconds=900):
    """Return the part of its log that matches `ready`."""

    def said():
        assert process.poll() is None, f"It ended by itself:\n{log.read_text()[-3000:]}"
        return re.search(ready, log.read_text())

    return wait_for(said, seconds)[0]


@contextmanager
def running(command, ready, **env):
    """Run a server until the block ends. `ready` is a pattern for what it prints once it answers."""
    with started(command, **env) as (process, log):
        wait_until_ready(process, log, ready)
        yield Server(re.search(r"http://[\d.:]+", log.read_text())[0], process, log)


def serving(url, **env):
    """Scheduled jobs are off, or at 02:00 they would change other tests' tenants."""
    env = {"RETICENT_SERVE_JOBS": "false", **env}
    return running(
        [*RETICENT, "serve", "--port", "0"], r"listening on .*\n", RETICENT_DATABASE_URL=url, **env
    )


def client(server, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx2.Client(base_url=server.address, headers=headers, timeout=60, trust_env=False)


@dataclass
class Ran:
    status: int
    out: str
    err: str


class Cli:
    """Runs the command line in this process, which saves loading the model each time."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch = monkeypatch
        self._capsys = capsys

    def run(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "argv", ["reticent", *map(str, arguments)])
        buffer = io.BytesIO(stdin)
        buffer.name = "<stdin>"
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(buffer)))
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code, *self._capsys.readouterr())

    def __call__(self, *arguments, **options):
        ran = self.run(*arguments, **options)
        assert ran.status == 0, ran.err
        return ran.out

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))
