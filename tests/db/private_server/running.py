"""Ways to run a private server from another process, and to look at it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

AWKWARD = 'my "home", it\'s $é 記憶 ' + "long" * 30
PRELUDE = """
import os, pathlib, sys, time
from reticent.db.private import binaries, ensure_running, stop
home = pathlib.Path(sys.argv[1])
"""


def command(code, home):
    return [sys.executable, "-c", PRELUDE + code, str(home)]


def python(code, home, *, through=(), **env):
    """Run to the end of the output, which never comes if the server has kept a pipe."""
    return subprocess.run(
        [*through, *command(code, home)],
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        timeout=600,
    )


def value(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def execute(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(query)


def server_pid(home):
    return int((home / "postgres/data/postmaster.pid").read_text().split()[0])


def socket_folder(url):
    return Path(conninfo_to_dict(url)["host"])


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def open_folder():
    """A short path that every user can enter, unlike pytest's."""
    folder = Path(tempfile.mkdtemp(dir="/tmp")).resolve()
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
