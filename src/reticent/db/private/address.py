"""How clients reach the server: its socket, its URL, and whether it answers."""

import hashlib
import os
import re
import socket
import stat
import struct
from contextlib import suppress
from pathlib import Path

from reticent.db.private.layout import Layout
from reticent.errors import Unavailable

SUPERUSER = "postgres"
DATABASE = "reticent"
# It only names the socket file. The URL states it, or PGPORT would apply.
PORT = 5432
SOCKET_NAME = f".s.PGSQL.{PORT}"

# A socket's path holds 103 bytes on macOS. libpq splits a host at commas, and users paste URLs in shells.
_USABLE_AS_HOST = re.compile(r"[A-Za-z0-9_./-]{1,88}")
_PROTOCOL_3 = 3 << 16
_CANNOT_CONNECT_NOW = b"\0C57P03\0"
_TERMINATE = b"X\0\0\0\4"


def url(layout: Layout) -> str:
    return f"postgresql://{SUPERUSER}@/{DATABASE}?host={_host(layout)}&port={PORT}"


def accepts_connections(layout: Layout) -> bool:
    """Greet the server, since its socket is also open while it recovers or shuts down."""
    path = _host(layout) / SOCKET_NAME
    fields = f"user\0{SUPERUSER}\0database\0{DATABASE}\0\0".encode()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(5)
        try:
            connection.connect(str(path))
            connection.sendall(struct.pack("!ii", 8 + len(fields), _PROTOCOL_3) + fields)
            reply = connection.recv(8192)
        except OSError:
            return False
        with suppress(OSError):
            connection.sendall(_TERMINATE)
    # Any other refusal, such as too many clients, comes from a server that is up.
    return bool(reply) and _CANNOT_CONNECT_NOW not in reply


def remove_link(layout: Layout) -> None:
    link = _link(layout)
    if _is_private(link.parent):
        link.unlink(missing_ok=True)


def _host(layout: Layout) -> Path:
    """Return the socket's folder, or a short link to it, which is made again whenever it is gone."""
    if _USABLE_AS_HOST.fullmatch(str(layout.sockets)):
        return layout.sockets
    link = _link(layout)
    with suppress(FileExistsError):
        link.parent.mkdir(mode=0o700)
    if not _is_private(link.parent):
        raise Unavailable(
            f"{link.parent} is not a folder that only you can enter, so it cannot hold the link to the "
            "database's socket. Remove it, or set RETICENT_HOME to a short path without spaces."
        )
    with suppress(FileExistsError):
        link.symlink_to(layout.sockets)
    return link


def _link(layout: Layout) -> Path:
    # Not TMPDIR: it may be long, and differs between a shell and a service.
    digest = hashlib.sha256(os.fsencode(layout.folder)).hexdigest()[:24]
    return Path("/tmp", f"reticent-{os.geteuid()}", digest)


def _is_private(folder: Path) -> bool:
    try:
        found = folder.lstat()
    except FileNotFoundError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077
