"""A file to read, whether it came from a path, an upload or an archive."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, TextIO

import charset_normalizer


@dataclass(frozen=True)
class Source:
    """`file` is seekable, and stays its opener's to close. `encoding` is the caller's word on it."""

    name: str
    file: IO[bytes]
    encoding: str | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def head(self, size: int = 65_536) -> bytes:
        return self.rewound().read(size)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Stream it from the start, decoded, with no byte-order mark, and with every line ending as \\n."""
        best = charset_normalizer.from_bytes(self.head()).best()
        encoding = self.encoding or (best.encoding if best else "utf_8")
        stream = io.TextIOWrapper(self.rewound(), "utf_8_sig" if encoding in ("ascii", "utf_8") else encoding)
        try:
            yield stream
        finally:
            stream.detach()
