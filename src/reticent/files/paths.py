"""Finds and names the files that a caller gives, and lists folders."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from unicodedata import normalize

from reticent.core.fields import make_storable
from reticent.errors import InvalidInput, LimitExceeded

File = str | os.PathLike[str] | IO[bytes]
# Called with the amount done, and the total.
Progress = Callable[[int, int], object]

# Files that Windows and macOS hide although their names have no leading dot.
_HIDDEN = ("desktop.ini", "thumbs.db", "icon\r", "__macosx")


@dataclass
class Walk:
    """A folder's content, by relative path. A file's signature changes whenever the file does."""

    files: dict[str, Path] = field(default_factory=dict)
    signatures: dict[str, tuple[int, ...]] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _HIDDEN


def ignore_progress(done: int, total: int) -> None:
    """The default `Progress`."""


def path_of(file: File) -> Path | None:
    """Return the path, or None for an open file."""
    if isinstance(file, str | os.PathLike) and (path := os.fsdecode(file)) and "\0" not in path:
        # `Path.expanduser` raises for a name such as ~$plan.docx.
        return Path(os.path.expanduser(path))  # noqa: PTH111
    # A file that is closed, or open for writing, raises this.
    with suppress(ValueError):
        if hasattr(file, "read") and isinstance(file.read(0), bytes):
            return None
    raise InvalidInput("Give a path, or a file that is open for reading bytes.")


def folder_of(file: File) -> Path | None:
    """Return the path if it is a folder. An inaccessible path counts as a file, whose opening reports the cause."""
    path = path_of(file)
    return path if path is not None and os.path.isdir(path) else None  # noqa: PTH112


def prefix_of(folder: Path, name: str | None) -> str:
    """Return what the names of a folder's documents begin with."""
    return f"{(name or name_of(folder)).rstrip('/')}/"


def name_of(file: File) -> str:
    path = path_of(file) or getattr(file, "name", None)
    # Not `resolve`: a link goes by its own name.
    return _normalize(Path(os.path.abspath(path)).name) if isinstance(path, str | Path) else ""  # noqa: PTH100


def walk(folder: Path) -> Walk:
    """List a folder. Links are not followed, because even one that stays inside could get round a rule."""
    result = Walk()
    # Paths are absolute, or a subfolder called ~ would be opened as the home folder.
    pending = [(folder.absolute(), "")]
    while pending:
        directory, prefix = pending.pop()
        try:
            paths = sorted(path for path in directory.iterdir() if not is_hidden(path.name))
        except OSError as error:
            result.failed[prefix] = describe_os_error(error)
            continue
        for path in paths:
            name = prefix + _normalize(path.name)
            try:
                status = path.lstat()
            except OSError as error:
                result.failed[name] = describe_os_error(error)
                continue
            if stat.S_ISLNK(status.st_mode):
                result.links.append(name)
            elif stat.S_ISDIR(status.st_mode):
                pending.append((path, f"{name}/"))
            elif not stat.S_ISREG(status.st_mode) or name in result.files:
                result.failed[name] = (
                    "It is not a regular file, or another file has the same name once accents are normalized."
                )
            else:
                result.files[name] = path
                result.signatures[name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return result


@contextmanager
def name_errors(name: str) -> Iterator[None]:
    """Put the file's name before each reader's error."""
    try:
        yield
    except (InvalidInput, LimitExceeded) as error:
        raise type(error)(f"{name or 'The file'}: {error}") from None


def _normalize(part: str) -> str:
    # macOS decomposes accents, and Linux does not.
    return normalize("NFC", make_storable(part))


def describe_os_error(error: OSError) -> str:
    return f"It cannot be read: {error.strerror or error}."
