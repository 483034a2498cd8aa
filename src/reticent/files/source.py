"""A file to read, whether it came from a path, an upload or an archive."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any, TextIO, cast

from reticent.errors import InvalidInput
from reticent.files.decoding import detect_encoding, open_text
from reticent.files.paths import File, describe_os_error, path_of


@dataclass(frozen=True)
class Source:
    """`file` is seekable, and whoever opened it closes it. Without an `encoding`, one is detected when needed.

    `warnings` gains a sentence for the report if the detected encoding is a guess.
    """

    name: str
    file: IO[bytes]
    encoding: str | None = None
    warnings: set[str] = field(default_factory=set, compare=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def rewind(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def head(self, size: int = 65_536) -> bytes:
        return self.rewind().read(size)

    def sha256(self) -> str:
        return hashlib.file_digest(cast(Any, self.rewind()), "sha256").hexdigest()

    def text(self, newline: str | None = None) -> AbstractContextManager[TextIO]:
        """Stream it from the start, decoded. `newline` is as for `open`: by default, every line ends in \\n."""
        return open_text(self.file, self._codec, newline)

    @cached_property
    def _codec(self) -> str:
        return self.encoding or detect_encoding(self.file, self.warnings.add, is_markup="htm" in self.suffix)


@contextmanager
def open_source(file: File, name: str, encoding: str | None) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            path = path_of(file)
            stream = cast(IO[bytes], file) if path is None else stack.enter_context(path.open("rb"))
            if not stream.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, copy)
                stream = copy
            if not stream.seek(0, os.SEEK_END):
                raise InvalidInput("It is empty.")
            yield Source(name, stream, encoding)
        except OSError as error:
            raise InvalidInput(describe_os_error(error)) from None
