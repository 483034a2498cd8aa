"""A home made for one run, and the processes on it. Each is signalled by its id alone."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from reticent.db import private
from tests.support import interfaces


@contextmanager
def own_home():
    home = Path(tempfile.mkdtemp(prefix="reticent-faults-"))
    try:
        yield home
    finally:
        private.stop(home)
        shutil.rmtree(home)


class Program:
    """One of Reticent's commands. It finds the private server by itself, and starts it when it is down."""

    def __init__(self, home, arguments, ready):
        self._home = home
        self._arguments = arguments
        self._ready = ready
        self._process = None
        self.log = home / f"{arguments[0]}.log"

    def start(self):
        env = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}
        env |= {"RETICENT_HOME": str(self._home), "RETICENT_SERVE_JOBS": "false"}
        with self.log.open("w") as output:
            self._process = subprocess.Popen(
                [*interfaces.RETICENT, *self._arguments],
                stdout=output,
                stderr=output,
                cwd=self._home,
                env=env,
            )

    def wait_until_ready(self):
        return interfaces.wait_until_ready(self._process, self.log, self._ready, 300)

    def kill(self):
        if self._process is not None:
            self._process.kill()
            self._process.wait()


def kill_postgres(home, *, whole):
    """Kill the postmaster, and with `whole` its children too, before they can notice."""
    postmaster = int((home / "postgres/data/postmaster.pid").read_text().split()[0])
    assert Path(f"/proc/{postmaster}/cwd").samefile(home / "postgres/data")
    if whole:
        # While it is stopped it neither starts nor reaps a child, so these ids stay its children's.
        os.kill(postmaster, signal.SIGSTOP)
    try:
        for child in _children(postmaster) if whole else ():
            os.kill(child, signal.SIGKILL)
    finally:
        os.kill(postmaster, signal.SIGKILL)


def _children(parent):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == parent:
                found.append(int(stat.parent.name))
    return found
