"""An upload, as a file that the library can read."""

from pathlib import PurePath
from typing import IO, Any, cast

from starlette.datastructures import UploadFile


class _Named:
    def __init__(self, upload: UploadFile) -> None:
        # Read as a path, an empty name or a dot would name the server's own folder.
        name = PurePath(upload.filename or "").name
        self.name = None if name in ("", "..") else name
        self._file = upload.file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def as_file(upload: UploadFile) -> IO[bytes]:
    """Return the spooled file, under the name that it had for the client."""
    return cast(IO[bytes], _Named(upload))
