"""The data folder: its version, and its creation."""

import os
import shutil
from pathlib import Path

from reticent.db.private import config, log
from reticent.db.private.account import Account
from reticent.db.private.address import DATABASE, SUPERUSER
from reticent.db.private.layout import Layout
from reticent.errors import Unavailable

NEW_MAJOR = 18

# Text search splits words by the C library's rules, and under "C" a curly quote or a dash is a letter.
_CHARACTER_RULES = ("C.UTF-8", "en_US.UTF-8", "C")


def major_version(layout: Layout) -> int:
    """Return the version that made the data, since no other can open it."""
    if not _exists(layout):
        return NEW_MAJOR
    try:
        return int((layout.data / "PG_VERSION").read_bytes())
    except (FileNotFoundError, ValueError):
        raise Unavailable(
            f"{layout.data} is not a PostgreSQL data folder: its PG_VERSION is missing or damaged. "
            "Restore it from a backup, or move it away to start empty."
        ) from None


def ensure_created(layout: Layout, programs: Path, account: Account, lock: int) -> None:
    if _exists(layout):
        return
    creator = account.with_name()
    if layout.staging.exists():
        shutil.rmtree(layout.staging)
    layout.staging.mkdir(mode=0o700)
    creator.own(layout.staging)
    _initialise(layout, programs, creator, lock)
    account.own(layout.staging)
    layout.staging.rename(layout.data)
    # A rename lost to a power cut would make the next start discard the data as unfinished.
    _sync(layout.folder)
    _sync(layout.folder.parent)


def _exists(layout: Layout) -> bool:
    return layout.data.exists() and any(layout.data.iterdir())


def _initialise(layout: Layout, programs: Path, creator: Account, lock: int) -> None:
    initdb: list[str | Path] = [
        programs / "initdb",
        f"--username={SUPERUSER}",
        "--encoding=UTF8",
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
        # The socket's folder decides who may connect.
        "--auth-local=trust",
        "--auth-host=reject",
        "--no-instructions",
    ]
    single_user: list[str | Path] = [programs / "postgres", "--single", "--exit_on_error=on", "postgres"]
    create = f"CREATE DATABASE {DATABASE}\n".encode()
    with log.rotate_and_open(layout) as output:
        for rules in _CHARACTER_RULES:
            made = creator.run([*initdb, f"--lc-ctype={rules}"], layout.staging, output=output, lock=lock)
            if made or "invalid locale" not in log.tail(layout):
                break
        if not (made and creator.run(single_user, layout.staging, output=output, lock=lock, stdin=create)):
            raise log.startup_error(layout, "could not create its data")
    config.include_defaults(layout.staging)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
