"""The files inside an export's zip file."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePosixPath
from unicodedata import normalize

from reticent.files.paths import is_hidden, name_errors
from reticent.files.source import Source

Members = dict[PurePosixPath, zipfile.ZipInfo]

_UTF8_NAME = 0x800
_IN_MEMORY_BYTES = 2**16


def list_members(archive: zipfile.ZipFile) -> Members:
    """Return the files that are not hidden, sorted by path."""
    members = {_path(entry): entry for entry in archive.infolist() if entry.filename[-1:] not in ("/", "")}
    return {path: members[path] for path in sorted(members) if not _is_hidden(path)}


def matching(members: Members, *patterns: str) -> Members:
    return {
        path: entry
        for path, entry in members.items()
        if any(map(PurePosixPath(str(path).lower()).match, patterns))
    }


@contextmanager
def open_member(source: Source, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[Source]:
    """Readers go back to the start often, which in a zip file means unpacking it again. So this is a copy."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
        with archive.open(entry) as member:
            shutil.copyfileobj(member, copy)
        yield replace(source, name=str(_path(entry)), file=copy)


@contextmanager
def reading_member(source: Source, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[Source]:
    """As `open_member`, and an error raised inside names the member."""
    with open_member(source, archive, entry) as member, name_errors(member.name):
        yield member


def _is_hidden(path: PurePosixPath) -> bool:
    # Claude Code's transcripts are under .claude.
    return any(is_hidden(part) and part != ".claude" for part in path.parts)


def _path(entry: zipfile.ZipInfo) -> PurePosixPath:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        # Slack and macOS write UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePosixPath(normalize("NFC", name.replace("\\", "/")))
