"""Opening the files that a caller names."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from reticent.ingest.source import Source
from reticent.model.errors import InvalidInput
from reticent.model.files import File, Walk, is_hidden, name_of, naming, path_of, unreadable, walk

__all__ = ["File", "Walk", "is_hidden", "name_of", "naming", "opened", "path_of", "walk"]


@contextmanager
def opened(file: File, name: str, encoding: str | None) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            path = path_of(file)
            stream: IO[bytes] = file if path is None else stack.enter_context(path.open("rb"))  # type: ignore[assignment]
            if not stream.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, copy)
                stream = copy
            if not stream.seek(0, os.SEEK_END):
                raise InvalidInput("It is empty.")
            yield Source(name, stream, encoding)
        except OSError as error:
            raise InvalidInput(unreadable(error)) from None
