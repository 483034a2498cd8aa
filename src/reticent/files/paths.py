"""Finding the files that a caller names, and what their names and first bytes say."""

import codecs
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from unicodedata import normalize

from reticent.core.fields import storable
from reticent.errors import InvalidInput, LimitExceeded

File = str | os.PathLike[str] | IO[bytes]
# It is told the amount done, and the total.
Progress = Callable[[int, int], object]

# What Windows, macOS and Office keep out of sight by other means than a dot.
_HIDDEN = ("desktop.ini", "thumbs.db", "icon\r", "__macosx")
# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass
class Walk:
    """All by their paths within the folder. A file's stamp changes when it does."""

    files: dict[str, Path] = field(default_factory=dict)
    signatures: dict[str, tuple[int, ...]] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _HIDDEN


def marked_encoding(head: bytes) -> str | None:
    """Return the encoding that a byte-order mark names. It leaves the mark in the text."""
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)


def ignore_progress(done: int, total: int) -> None:
    """The default `Progress`."""


def path_of(file: File) -> Path | None:
    """Return None for an open file."""
    if isinstance(file, str | os.PathLike) and (path := os.fsdecode(file)) and "\0" not in path:
        # `Path.expanduser` raises for a name such as ~$plan.docx.
        return Path(os.path.expanduser(path))  # noqa: PTH111
    # A file that is closed, or open for writing, raises this.
    with suppress(ValueError):
        if hasattr(file, "read") and isinstance(file.read(0), bytes):
            return None
    raise InvalidInput("Give a path, or a file that is open for reading bytes.")


def folder_of(file: File) -> Path | None:
    """Return None for anything else, also for a path that cannot be looked at: opening that gives the cause."""
    path = path_of(file)
    return path if path is not None and os.path.isdir(path) else None  # noqa: PTH112


def prefix_of(folder: Path, name: str | None) -> str:
    """Return what the names of a folder's documents begin with."""
    return f"{(name or name_of(folder)).rstrip('/')}/"


def name_of(file: File) -> str:
    path = path_of(file) or getattr(file, "name", None)
    # Not `resolve`: a link goes by its own name.
    return _name(Path(os.path.abspath(path)).name) if isinstance(path, str | Path) else ""  # noqa: PTH100


def walk(folder: Path) -> Walk:
    """No link is followed. One that stays inside leads to what is read anyway, and could get round a rule."""
    found = Walk()
    # From the root, or a subfolder called ~ would be opened as the home folder.
    pending = [(folder.absolute(), "")]
    while pending:
        at, prefix = pending.pop()
        try:
            paths = sorted(path for path in at.iterdir() if not is_hidden(path.name))
        except OSError as error:
            found.failed[prefix] = unreadable(error)
            continue
        for path in paths:
            name = prefix + _name(path.name)
            try:
                facts = path.lstat()
            except OSError as error:
                found.failed[name] = unreadable(error)
                continue
            if stat.S_ISLNK(facts.st_mode):
                found.links.append(name)
            elif stat.S_ISDIR(facts.st_mode):
                pending.append((path, f"{name}/"))
            elif not stat.S_ISREG(facts.st_mode) or name in found.files:
                found.failed[name] = "It is no plain file, or its name reads the same as another's."
            else:
                found.files[name] = path
                found.signatures[name] = (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    return found


@contextmanager
def name_errors(name: str) -> Iterator[None]:
    """Readers give the cause, and this says of which file."""
    try:
        yield
    except (InvalidInput, LimitExceeded) as error:
        raise type(error)(f"{name or 'The file'}: {error}") from None


def _name(part: str) -> str:
    # macOS and Linux spell one accent in two ways.
    return normalize("NFC", storable(part))


def unreadable(error: OSError) -> str:
    return f"It cannot be read: {error.strerror or error}."
