"""The server's log, and the errors that quote it."""

import os
import shutil
from typing import IO

from reticent.db.private.layout import Layout
from reticent.errors import DatabaseDown

_TAIL_BYTES = 4096
_TAIL_LINES = 12
# The disk counts as full when it has no room for two 16 MB WAL segments.
_MIN_FREE_BYTES = 32 * 2**20


def rotate_and_open(layout: Layout) -> IO[bytes]:
    """Open a new log and keep the one before, so that an error quotes only the attempt that failed."""
    if layout.log.exists():
        layout.log.replace(layout.log.with_suffix(".log.1"))
    layout.log.touch(mode=0o600)
    return layout.log.open("ab")


def tail(layout: Layout) -> str:
    if not layout.log.exists():
        return ""
    with layout.log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-_TAIL_LINES:])


def startup_error(layout: Layout, what: str) -> DatabaseDown:
    # On a full disk, the log that would say so may be empty.
    if shutil.disk_usage(layout.folder).free < _MIN_FREE_BYTES or "No space left" in tail(layout):
        return error_with_log_tail(
            layout, f"{what}, and its disk is full", "Free some space there and try again"
        )
    return error_with_log_tail(layout, what, "Fix what its log reports and try again")


def error_with_log_tail(layout: Layout, what: str, fix: str) -> DatabaseDown:
    return DatabaseDown(
        f"The private PostgreSQL server {what}. {fix}, or set RETICENT_DATABASE_URL to use another server.\n"
        f"The end of {layout.log}:\n{tail(layout)}"
    )
