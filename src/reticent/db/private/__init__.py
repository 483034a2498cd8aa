"""The private PostgreSQL server: one for each home, installed and started on first use."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reticent.db.private import address, cluster, install, process
from reticent.db.private.account import Account
from reticent.db.private.layout import Layout
from reticent.db.private.locks import exclusive
from reticent.errors import DatabaseDown, Unavailable

__all__ = ["binaries", "ensure_running", "stop"]


def ensure_running(home: Path) -> str:
    """Return a superuser's URL for the database `reticent`, once the server in `home` accepts connections.

    The URL depends only on the path of `home` and on the user who calls.
    """
    with _explain_errors(home):
        layout = Layout.of(home)
        if layout.folder.exists() and address.accepts_connections(layout):
            return address.url(layout)
        layout.create()
        with exclusive(layout.control_lock) as lock:
            if not process.settle(layout):
                account = Account.choose()
                account.prepare(layout)
                programs = install.programs(cluster.major_version(layout))
                cluster.ensure_created(layout, programs, account, lock)
                process.start(layout, programs, account)
        return address.url(layout)


def stop(home: Path) -> bool:
    """Shut the server in `home` down cleanly, and return whether it was running."""
    with _explain_errors(home):
        layout = Layout.of(home)
        if not layout.folder.exists():
            return False
        with exclusive(layout.control_lock):
            was_running = process.stop(layout)
            address.remove_link(layout)
            return was_running


def binaries(home: Path | None = None) -> Path:
    """Return the folder of `psql`, `pg_dump` and the rest, installing them if need be.

    They are of the major version that made the data in `home`, else of the one that a new home gets.
    """
    with _explain_errors(home):
        major = cluster.NEW_MAJOR if home is None else cluster.major_version(Layout.of(home))
        return install.programs(major)


@contextmanager
def _explain_errors(home: Path | None) -> Iterator[None]:
    if sys.platform == "win32":
        raise Unavailable(
            "The private PostgreSQL server runs on Linux and macOS only. On Windows, use WSL, or set "
            "RETICENT_DATABASE_URL to a PostgreSQL that has pgvector."
        )
    try:
        yield
    except OSError as error:
        where = "" if home is None else f" in {home}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            # The advice below would leave the data behind.
            raise DatabaseDown(
                f"Cannot use the private PostgreSQL server{where}, since a disk is full: {error}. Free some "
                "space, and try again."
            ) from error
        raise Unavailable(
            f"Cannot use the private PostgreSQL server{where}: {error}. Set RETICENT_HOME to a folder that "
            "you can write, on a local disk with free space, or set RETICENT_DATABASE_URL."
        ) from error
