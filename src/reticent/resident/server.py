"""The resident process. It runs one command at a time, since each takes over the environment and the streams."""

import io
import json
import os
import socket
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from reticent.resident import protocol

IDLE_SECONDS = 20 * 60
_CHECK_SECONDS = 5
# A client that sends nothing for this long loses its turn.
_REQUEST_SECONDS = 5


class Server:
    """Create it before the rest of the code is imported, so that it notices any later change to that."""

    def __init__(self, listener: int, folder: Path) -> None:
        self._listener = socket.socket(fileno=listener)
        self._socket = folder / protocol.SOCKET
        self._inode = self._socket.stat().st_ino
        self._identity = protocol.identity(os.environ)
        self._code = _code_version()
        # Programs that a command starts, such as PostgreSQL, must not keep the lock or the socket.
        for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
            with suppress(OSError):
                os.set_inheritable(descriptor, descriptor <= 2)

    def serve(self, main: Callable[[], None]) -> None:
        """Run `main` for each request, until the process is idle or outdated, or its socket is removed."""
        self._listener.settimeout(_CHECK_SECONDS)
        last_used = time.monotonic()
        with self._listener:
            while self._is_reachable() and time.monotonic() - last_used < IDLE_SECONDS:
                # Staying in a client's folder would keep its disk from being unmounted.
                os.chdir("/")
                with suppress(OSError, json.JSONDecodeError), self._listener.accept()[0] as connection:
                    self._answer(connection, main)
                    last_used = time.monotonic()
            self._withdraw()

    def _is_reachable(self) -> bool:
        """If the home was deleted and made again, the socket there is another process's."""
        try:
            return self._socket.stat().st_ino == self._inode
        except OSError:
            return False

    def _withdraw(self) -> None:
        if self._is_reachable():
            self._socket.unlink(missing_ok=True)

    def _answer(self, connection: socket.socket, main: Callable[[], None]) -> None:
        connection.settimeout(_REQUEST_SECONDS)
        connection.sendall(protocol.READY)
        with connection.makefile("rb") as lines:
            request = json.loads(lines.readline())
        connection.settimeout(None)
        if request["identity"] != self._identity or _code_version() != self._code:
            self._withdraw()
        if not (self._is_reachable() and _enter(request["folder"])):
            protocol.send(connection, declined=True)
            return
        output = _Output(connection)
        with _as_client(request, output):
            status = _exit_status(main)
        output.send(status=status)


class _Output:
    """Holds standard output back until the end or the next message, so that a pager cannot hold up the process."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._pending: list[tuple[str, list[str]]] = []

    def add(self, stream: str, text: str) -> None:
        if not self._pending or self._pending[-1][0] != stream:
            self._pending.append((stream, []))
        self._pending[-1][1].append(text)
        if stream == "stderr":
            self.send()

    def send(self, **fields: int) -> None:
        pending, self._pending = self._pending, []
        # A command whose client has gone still runs to its end, and is logged.
        with suppress(OSError):
            protocol.send(
                self._connection, output=[(name, "".join(texts)) for name, texts in pending], **fields
            )


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, output: _Output, is_terminal: bool) -> None:
        self._name, self._output, self._is_terminal = name, output, is_terminal

    def write(self, text: str) -> int:
        # Typer tells a text stream from a binary one by this error.
        if not isinstance(text, str):
            raise TypeError("This stream takes text.")
        self._output.add(self._name, text)
        return len(text)

    def isatty(self) -> bool:
        return self._is_terminal


@contextmanager
def _as_client(request: Mapping[str, Any], output: _Output) -> Iterator[None]:
    own = sys.argv, sys.stdin, sys.stdout, sys.stderr
    for name in os.environ.keys() - request["environment"].keys():
        del os.environ[name]
    os.environ.update(request["environment"])
    sys.argv = ["reticent", *request["arguments"]]
    sys.stdin = io.TextIOWrapper(io.BytesIO(request["stdin"].encode(errors="surrogateescape")))
    sys.stdout = _Stream("stdout", output, request["terminals"][0])
    sys.stderr = _Stream("stderr", output, request["terminals"][1])
    try:
        yield
    finally:
        sys.argv, sys.stdin, sys.stdout, sys.stderr = own


def _enter(folder: str) -> bool:
    try:
        os.chdir(folder)
    except OSError:
        return False
    return True


def _exit_status(main: Callable[[], None]) -> int:
    try:
        main()
    except SystemExit as ended:
        return int(ended.code or 0)
    except Exception:  # noqa: BLE001 - Python would report it in the same way
        traceback.print_exc()
        return 1
    return 0


def _code_version() -> list[int]:
    """The times of Reticent's files, and of the folder that changes when any package is installed."""
    times = [Path(sysconfig.get_path("purelib")).stat().st_mtime_ns]
    folders = [str(Path(__file__).parents[1])]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    times.append(entry.stat().st_mtime_ns)
                elif entry.name != "__pycache__":
                    folders.append(entry.path)
    return times
