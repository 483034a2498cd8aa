"""What the resident process and its clients agree on. Each message is one line of JSON.

The server says READY, and only then does the client send its request. A client that gives up waiting therefore knows
that nothing will run. The server answers with `output` messages, and then with `status`, or else `declined`.
"""

import contextlib
import json
import os
import socket
import sys
from collections.abc import Iterator, Mapping

READY = b"ready\n"
SOCKET, LOCK = "socket", "lock"

# Libraries read these once, so a process that started with other values would behave differently.
_READ_ONCE = ("HOME", "TZ", "PYTHONPATH", "PYTHONWARNINGS", "XDG_CACHE_HOME", "LD_LIBRARY_PATH")
_READ_ONCE_PREFIXES = ("HF_", "HUGGING", "PG", "SSL_", "TOKENIZERS_")
# The shortest limit on a socket's path, which is macOS's.
_PATH_BYTES = 103


def identity(environment: Mapping[str, str]) -> list[object]:
    """Return what must be the same in a client and in the process that serves it."""
    variables = {
        name: value
        for name, value in environment.items()
        if name in _READ_ONCE or name.startswith(_READ_ONCE_PREFIXES) or name.lower().endswith("_proxy")
    }
    return [sys.prefix, sys.version, __file__, sys.getfilesystemencoding(), variables]


def send(connection: socket.socket, **message: object) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


@contextlib.contextmanager
def socket_address(folder: os.PathLike[str]) -> Iterator[str]:
    """Yield the socket's path, or if that is too long, its name with the folder as the working folder."""
    if len(os.fsencode(path := f"{os.fspath(folder)}/{SOCKET}")) <= _PATH_BYTES:
        yield path
        return
    with contextlib.chdir(folder):
        yield SOCKET
