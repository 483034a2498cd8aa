"""File locks that a child process can inherit, so that they last until the work has really ended."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextmanager
def exclusive(path: Path) -> Iterator[int]:
    """Wait for the lock and yield its descriptor. If we are killed, a child that was given it keeps it."""
    with _open(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            yield descriptor
        finally:
            # Closing is not enough if another thread has forked meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def handed_over(path: Path) -> Iterator[int]:
    """Take the lock for a child, which keeps it after the block."""
    with _open(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor


def is_held(path: Path) -> bool:
    with _open(path) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        return False


@contextmanager
def _open(path: Path) -> Iterator[int]:
    first = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        # A caller with no stdin would get descriptor 0, which a child's redirection replaces.
        descriptor = fcntl.fcntl(first, fcntl.F_DUPFD_CLOEXEC, 3)
    finally:
        os.close(first)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
