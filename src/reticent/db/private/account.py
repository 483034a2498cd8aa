"""Who PostgreSQL runs as: the caller, or in root's place an id that belongs to no account."""

import os
import stat
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Self

from reticent.db.private.layout import Layout
from reticent.errors import Unavailable

if sys.platform != "win32":
    import grp
    import pwd

# Above ordinary users, in a gap between systemd's ranges, and within what a rootless container maps.
_SPARE_IDS = range(60800, 61100)
# The kernel follows this link without checking the folders above its target.
_WORKING_FOLDER = Path("/proc/self/cwd")
_NOT_AS_ROOT = "Run as an ordinary user, or set RETICENT_DATABASE_URL."


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int
    stands_in_for_root: bool

    @classmethod
    def choose(cls) -> Self:
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid(), stands_in_for_root=False)
        # Not `nobody`: every other process of that user could read the data.
        for number in _SPARE_IDS:
            if not _names_user(number) and not _names_group(number):
                return cls(number, number, stands_in_for_root=True)
        raise Unavailable(f"PostgreSQL will not run as root, and no spare user id is free. {_NOT_AS_ROOT}")

    def with_name(self) -> Self:
        """Return an account for `initdb`, which refuses a user id that has no name."""
        if _names_user(self.uid):
            return self
        if not self.stands_in_for_root:
            raise Unavailable(
                f"PostgreSQL cannot create its data as user id {self.uid}, which has no name. Add it to "
                "/etc/passwd (in a container: useradd), or set RETICENT_DATABASE_URL."
            )
        try:
            # The group stays ours, which keeps that user's other processes out of the folder and of /proc.
            return replace(self, uid=pwd.getpwnam("nobody").pw_uid)
        except KeyError:
            raise Unavailable(
                f"PostgreSQL will not run as root, and this system has no user `nobody`. {_NOT_AS_ROOT}"
            ) from None

    def prepare(self, layout: Layout) -> None:
        """Open the server's folders to this account, and close them to everyone else."""
        if self.stands_in_for_root:
            if not _WORKING_FOLDER.exists() and not open_to_all(layout.folder.parent):
                raise Unavailable(
                    f"PostgreSQL will not run as root, and no other user can enter {layout.folder.parent}. "
                    f"Set RETICENT_HOME to a folder such as /var/lib/reticent. Or: {_NOT_AS_ROOT}"
                )
            self._chown(layout.folder, 0)
        layout.folder.chmod(0o710 if self.stands_in_for_root else 0o700)
        layout.sockets.mkdir(mode=0o700, exist_ok=True)
        self.own(layout.sockets)

    def own(self, folder: Path) -> None:
        """Make `folder` and its contents this account's alone, as a restored copy may not be."""
        folder.chmod(0o700)
        if self.stands_in_for_root and folder.stat().st_uid != self.uid:
            # The folder itself comes last, so an interrupted change is taken up again.
            for parent, folders, files in os.walk(folder, topdown=False):
                for name in folders + files:
                    self._chown(Path(parent, name), self.uid)
            self._chown(folder, self.uid)

    def run(
        self, command: Sequence[str | Path], data: Path, *, output: IO[bytes], lock: int, stdin: bytes = b""
    ) -> bool:
        """Run a PostgreSQL program on `data`, apart from the caller's terminal, and say if it succeeded."""
        switch = self.stands_in_for_root
        # The child enters `data` while it is still root, so the folders above may stay closed to it.
        seen_as = _WORKING_FOLDER if switch and _WORKING_FOLDER.exists() else data
        try:
            done = subprocess.run(
                command,
                cwd=data,
                # The caller's variables hold secrets, and PG* settings meant for other servers.
                env={"PGDATA": str(seen_as), "PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                input=stdin,
                stdout=output,
                stderr=output,
                pass_fds=[lock],
                start_new_session=True,
                umask=0o077,
                user=self.uid if switch else None,
                group=self.gid if switch else None,
                extra_groups=[] if switch else None,
            )
        except OSError as error:
            raise Unavailable(
                f"Cannot run {command[0]} as user id {self.uid}: {error}. Its disk must allow programs to "
                "run, and root needs the capabilities SETUID and SETGID. Or set RETICENT_DATABASE_URL."
            ) from error
        return done.returncode == 0

    def _chown(self, path: Path, uid: int) -> None:
        try:
            os.chown(path, uid, self.gid, follow_symlinks=False)
        except OSError as error:
            raise Unavailable(
                f"PostgreSQL will not run as root, and {path} cannot be given to user id {self.uid}: "
                f"{error.strerror}. {_NOT_AS_ROOT}"
            ) from error


def open_to_all(folder: Path) -> bool:
    """Say whether any user can enter as much of the path as exists."""
    return all(part.stat().st_mode & stat.S_IXOTH for part in (folder, *folder.parents) if part.exists())


def _names_user(uid: int) -> bool:
    try:
        pwd.getpwuid(uid)
    except KeyError:
        return False
    return True


def _names_group(gid: int) -> bool:
    try:
        grp.getgrgid(gid)
    except KeyError:
        return False
    return True
