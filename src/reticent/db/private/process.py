"""Starting and stopping the server. Callers hold the control lock.

A pid file outlives a crash and its number is reused, so life is judged by a lock that the server inherits.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reticent.db.private import address, config, locks, log
from reticent.db.private.account import Account
from reticent.db.private.layout import Layout

# Recovery may replay, and a shutdown may write, gigabytes.
_PATIENCE_SECONDS = 300
_ORPHAN_SECONDS = 30
_CLEAN_STOP_SECONDS = 120


def start(layout: Layout, programs: Path, account: Account) -> None:
    account.own(layout.data)
    config.write_defaults(layout, account)
    # PostgreSQL would take any live process with the number in these files for a running server.
    layout.pid_file.unlink(missing_ok=True)
    (layout.sockets / f"{address.SOCKET_NAME}.lock").unlink(missing_ok=True)
    # The shell exits at once, so the server is no child of the caller's.
    detached = ["/bin/sh", "-c", '"$@" </dev/null &', "sh"]
    server = [str(programs / "postgres"), _mark(layout), *config.arguments(layout)]
    with locks.handed_over(layout.server_lock) as lock, log.rotate_and_open(layout) as output:
        account.run([*detached, *server], layout.data, output=output, lock=lock)
    if not settle(layout):
        raise log.startup_error(layout, "did not start")


def settle(layout: Layout) -> bool:
    """Wait until the server accepts connections (True) or none of its processes is left (False)."""
    last_seen = 0.0
    for elapsed in _polls():
        if not locks.is_held(layout.server_lock):
            return False
        if address.accepts_connections(layout):
            return True
        if _postmaster(layout) is not None:
            last_seen = elapsed
            if _says_ready(layout) and not _has_socket(layout):
                # Only a restart brings a deleted socket back.
                stop(layout)
        elif elapsed - last_seen > _ORPHAN_SECONDS:
            raise log.error_with_log_tail(
                layout,
                "does not answer, but processes of it are left, here or in another container",
                f"End the processes that have {layout.server_lock} open",
            )
    raise log.error_with_log_tail(
        layout, f"was not ready in {_PATIENCE_SECONDS} seconds", "Try again when it is"
    )


def stop(layout: Layout) -> bool:
    was_running, sent = False, None
    for elapsed in _polls():
        if not locks.is_held(layout.server_lock):
            return was_running
        if (pid := _postmaster(layout)) is None:
            if not was_running and elapsed > _ORPHAN_SECONDS:
                break
            continue
        was_running = True
        if elapsed > _CLEAN_STOP_SECONDS:
            # An immediate shutdown. The next start replays the write-ahead log.
            sent = signal.SIGQUIT
        elif sent is None and (address.accepts_connections(layout) or not _has_socket(layout)):
            # A fast shutdown, which ends open sessions. During recovery from a crash it can hang for good.
            sent = signal.SIGINT
        else:
            continue
        with suppress(ProcessLookupError):
            os.kill(pid, sent)
    raise log.error_with_log_tail(
        layout, "did not stop", f"End the processes that have {layout.server_lock} open"
    )


def _postmaster(layout: Layout) -> int | None:
    """Return the pid of the server's main process, if it lives where we can signal it."""
    try:
        pid = int(_pid_file(layout)[0])
        if pid <= 0:
            return None
        if Path("/proc/self/cmdline").exists():
            arguments = Path(f"/proc/{pid}/cmdline").read_bytes()
            return pid if _mark(layout).encode() + b"\0" in arguments else None
        return pid if os.getsid(pid) else None
    except (OSError, ValueError, IndexError):
        return None


def _mark(layout: Layout) -> str:
    """Return an argument that tells this home's server from any other process."""
    return f"--cluster_name=reticent-{layout.folder.stat().st_ino}"


def _has_socket(layout: Layout) -> bool:
    return (layout.sockets / address.SOCKET_NAME).exists()


def _says_ready(layout: Layout) -> bool:
    return [line.strip() for line in _pid_file(layout)[7:8]] == [b"ready"]


def _pid_file(layout: Layout) -> list[bytes]:
    try:
        return layout.pid_file.read_bytes().splitlines()
    except FileNotFoundError:
        return []


def _polls() -> Iterator[float]:
    began = time.monotonic()
    while (elapsed := time.monotonic() - began) < _PATIENCE_SECONDS:
        yield elapsed
        # Slower as time passes, since the server logs each early greeting.
        time.sleep(min(0.02 + elapsed / 10, 1))
