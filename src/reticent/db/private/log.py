"""The server's log, and the errors that quote it."""

import os
from typing import IO

from reticent.db.private.layout import Layout
from reticent.model.errors import Unavailable

_TAIL_BYTES = 4096
_TAIL_LINES = 12


def begun(layout: Layout) -> IO[bytes]:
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


def failure(layout: Layout, what: str, fix: str = "Fix what its log reports and try again") -> Unavailable:
    return Unavailable(
        f"The private PostgreSQL server {what}. {fix}, or set RETICENT_DATABASE_URL to use another server.\n"
        f"The end of {layout.log}:\n{tail(layout)}"
    )
