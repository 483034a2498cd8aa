"""The backup, restore and log export commands. They need the database's own credentials."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from reticent.backups import compliance_log, tables
from reticent.backups.archive import open_archive
from reticent.db.database import run
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.errors import Conflict, InvalidInput, Unavailable
from reticent.settings import Settings


@dataclass(frozen=True)
class Restored:
    """`outcomes` counts the actions replayed from the log, by tenant. `logins` lists the revoked ones."""

    rows: int
    taken_at: datetime
    log_until: datetime | None
    outcomes: list[tuple[str, str, int]]
    logins: list[tuple[str, str]]


def back_up(path: Path, **settings: object) -> int:
    with _create_file(path) as file, closing(Pool.of(Settings.of(settings))) as database:
        return tables.write(database, file)


def export_log(path: Path, **settings: object) -> int:
    parsed = Settings.of(settings)
    with _create_file(path) as file, closing(Pool.of(parsed)) as database:
        runner.ensure_current(database, auto_migrate=parsed.auto_migrate)
        return compliance_log.write(database, file)


def restore(path: Path, log_path: Path | None = None, **settings: object) -> Restored:
    """Restore and replay in one transaction, so that data erased since the backup is never readable."""
    with ExitStack() as stack:
        archive = stack.enter_context(open_archive(path))
        log = None if log_path is None else stack.enter_context(compliance_log.open_log(log_path))
        database = stack.enter_context(closing(Pool.of(Settings.of(settings))))
        connection = stack.enter_context(tables.restore_in_transaction(database, archive))
        outcomes = [] if log is None else compliance_log.replay(connection, log.rows)
        logins = sorted(run(connection, "revoke_logins"))
        taken_at, log_until = archive.manifest.taken_at, None if log is None else log.exported_at
        run(connection, "attest_restore", facts={"details": {"taken_at": taken_at, "log_until": log_until}})
    rows = sum(contents.rows for contents in archive.manifest.tables.values())
    return Restored(rows, taken_at, log_until, outcomes, logins)


@contextmanager
def _create_file(path: Path) -> Iterator[IO[bytes]]:
    """Create a file that only its owner can read. It appears under its name only when it is complete and synced."""
    try:
        if str(path) == "-":
            if sys.stdout.isatty():
                raise InvalidInput("Standard output is a terminal. Give a file, or pipe it into a program.")
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        _refuse_existing(path)
        with tempfile.TemporaryDirectory(prefix=".reticent-partial-", dir=path.parent) as folder:
            partial = Path(folder, "file")
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            try:
                path.hardlink_to(partial)
            except OSError:
                # The name was taken meanwhile, or this file system has no links.
                _refuse_existing(path)
                partial.rename(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unavailable(f"There is no room for {path}. Free some, or choose another disk.") from None
        raise InvalidInput(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise Conflict(f"{path} exists, and is never overwritten. Choose another name.")
