"""Starts, calls and stops the resident process. Every quick command imports this, so it imports very little."""

import json
import os
import socket
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from reticent.resident import protocol

SERVE = "--serve-as-resident"
# A command waits this long for a process that is starting or busy. That is about the cost of doing without it.
_WAIT_SECONDS = 2.0
_STOP_SECONDS = 30.0
_TRUE = ("1", "on", "t", "true", "y", "yes")


class NotRun(Exception):
    """The resident process has not run the command, and will not."""


class Lost(Exception):
    """The command was sent, and its end was not reported."""

    def __init__(self, has_printed: bool) -> None:
        self.has_printed = has_printed


def folder_of(home: Path) -> Path:
    return home.expanduser().absolute() / "resident"


def folder_in_use(environment: Mapping[str, str]) -> Path | None:
    """Return the folder of the resident process that these settings ask for, or None if they ask for none."""
    if sys.platform == "win32":
        return None
    try:
        settings = given_settings(environment, "RETICENT_HOME", "RETICENT_RESIDENT")
        if settings.get("RETICENT_RESIDENT", "true").lower() not in _TRUE:
            return None
        if home := settings.get("RETICENT_HOME"):
            return folder_of(Path(home))
        import platformdirs

        return folder_of(platformdirs.user_data_path("reticent"))
    except (OSError, ValueError, RuntimeError):
        # The command itself reports what is wrong with the settings.
        return None


def given_settings(environment: Mapping[str, str], *prefixes: str) -> dict[str, str]:
    """Return the variables with these prefixes, from the environment or else .env, as `Settings` would read them."""
    pairs: list[tuple[str, str | None]] = []
    if (file := Path(".env")).is_fifo():
        raise OSError("A .env that is a pipe can be read only once.")
    if file.is_file() and any(prefix.encode() in file.read_bytes().upper() for prefix in prefixes):
        from dotenv import dotenv_values

        pairs += dotenv_values(file, encoding="utf-8-sig").items()
    pairs += environment.items()
    return {name.upper(): value for name, value in pairs if value and name.upper().startswith(prefixes)}


def run(
    folder: Path,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    *,
    stdin: str = "",
    wait: float = _WAIT_SECONDS,
) -> int:
    """Have the resident process run a command, print its output, and return its exit status."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
        try:
            request = {
                "identity": protocol.identity(environment),
                "arguments": arguments,
                "environment": {**_terminal_width(), **environment},
                "folder": str(Path.cwd()),
                "stdin": stdin,
                "terminals": [sys.stdout.isatty(), sys.stderr.isatty()],
            }
            _connect(connection, folder, wait)
            if replies.readline() != protocol.READY:
                raise NotRun
            connection.settimeout(None)
            protocol.send(connection, **request)
        # A closed stream is None, which is the AttributeError.
        except (OSError, AttributeError):
            raise NotRun from None
        return _print_replies(replies)


def start(folder: Path, environment: Mapping[str, str]) -> bool:
    """Start the resident process unless there is one, without waiting for it. Return False if that is impossible."""
    import fcntl
    import subprocess

    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_private(folder)
        # The child inherits the lock and the socket, so from now on others can wait for it, or stop it.
        with (folder / protocol.LOCK).open("ab") as lock, socket.socket(socket.AF_UNIX) as listener:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            (folder / protocol.SOCKET).unlink(missing_ok=True)
            with protocol.socket_address(folder) as address:
                listener.bind(address)
            listener.listen()
            # -P keeps the working folder's modules from being imported.
            command = [sys.executable, "-P", "-m", "reticent", SERVE, str(listener.fileno())]
            process = subprocess.Popen(
                [*command, str(folder)],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=(lock.fileno(), listener.fileno()),
                start_new_session=True,
            )
            # It outlives this process, so Python must not warn that it still runs.
            process.returncode = 0
    except OSError:
        return False
    return True


def stop(home: Path) -> bool:
    """End the home's resident process after its current command, and return whether there was one."""
    if sys.platform == "win32" or not _is_running(folder := folder_of(home)):
        return False
    # The process ends once its socket is gone, and a connection makes it look.
    with socket.socket(socket.AF_UNIX) as connection:
        with suppress(OSError):
            _connect(connection, folder, _WAIT_SECONDS)
        (folder / protocol.SOCKET).unlink(missing_ok=True)
    deadline = time.monotonic() + _STOP_SECONDS
    while _is_running(folder) and time.monotonic() < deadline:
        time.sleep(0.02)
    return True


def _is_running(folder: Path) -> bool:
    import fcntl

    try:
        with (folder / protocol.LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _require_private(folder: Path) -> None:
    """Whoever reaches the socket acts as its owner, and whoever listens there gets the caller's environment."""
    found = folder.lstat()
    if found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not this user's alone.")


def _connect(connection: socket.socket, folder: Path, wait: float) -> None:
    _require_private(folder)
    connection.settimeout(wait)
    with protocol.socket_address(folder) as address:
        connection.connect(address)


def _terminal_width() -> dict[str, str]:
    """Usage errors are wrapped to it."""
    return {"COLUMNS": str(os.get_terminal_size().columns)} if sys.stdout.isatty() else {}


def _print_replies(replies: BinaryIO) -> int:
    has_printed = False
    while True:
        try:
            reply = json.loads(replies.readline())
        except (OSError, ValueError):
            raise Lost(has_printed) from None
        if "declined" in reply:
            raise NotRun
        for name, text in reply["output"]:
            stream, has_printed = getattr(sys, name), True
            try:
                stream.buffer.write(text.encode(stream.encoding, "backslashreplace"))
                stream.flush()
            except BrokenPipeError:
                # Python flushes again when it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
                return 1
        if "status" in reply:
            return int(reply["status"])
