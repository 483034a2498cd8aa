"""Where the server's files lie in a home."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from reticent.errors import InvalidInput


@dataclass(frozen=True)
class Layout:
    folder: Path

    @classmethod
    def of(cls, home: Path) -> Self:
        """Check that `home` is usable by this user. Nothing is created."""
        try:
            # Resolved, so that every spelling of a home has one URL.
            layout = cls((home.expanduser() / "postgres").resolve())
        except (ValueError, RuntimeError) as error:
            raise InvalidInput(f"{str(home)!r} is not a usable path: {error}. Fix RETICENT_HOME.") from error
        for path in (layout.folder.parent, layout.folder):
            if path.exists() and not path.is_dir():
                raise InvalidInput(f"{path} is a file. Move it, or set RETICENT_HOME to another folder.")
        if layout.folder.exists():
            layout._check_owner()
        return layout

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._check_owner()

    def _check_owner(self) -> None:
        owner = self.folder.stat().st_uid
        if owner != os.geteuid():
            raise InvalidInput(
                f"{self.folder} belongs to another user (uid {owner}). Run as that user, or set "
                "RETICENT_HOME to a folder of your own."
            )

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def staging(self) -> Path:
        """Where the data is made, so that `data` is never half done."""
        return self.folder / "data.new"

    @property
    def sockets(self) -> Path:
        return self.folder / "socket"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    @property
    def pid_file(self) -> Path:
        return self.data / "postmaster.pid"

    @property
    def control_lock(self) -> Path:
        """Held by whoever is starting or stopping the server."""
        return self.folder / "control.lock"

    @property
    def server_lock(self) -> Path:
        """Held by the server's processes for as long as any of them lives."""
        return self.folder / "server.lock"
