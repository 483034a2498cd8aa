"""A backup's file: a ZIP archive with each table in COPY's text format, and a manifest."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from importlib import metadata
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, PositiveInt

from reticent.db.schema.migrations import latest_version
from reticent.errors import Conflict, InvalidInput

MANIFEST = "manifest.json"
PIECE_BYTES = 2**18

_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Versions(BaseModel):
    """The part of a manifest that every release can read."""

    format: Literal["reticent-backup"]
    version: PositiveInt
    release: str
    schema_version: PositiveInt


class Contents(BaseModel):
    columns: list[str]
    rows: int


class Manifest(Versions):
    taken_at: AwareDatetime
    tables: dict[str, Contents]
    sequences: dict[str, int]
    log_months: list[date]


@dataclass(frozen=True)
class Archive:
    zipped: ZipFile
    manifest: Manifest

    def pieces(self, table: str) -> Iterator[bytes]:
        return _pieces(self.zipped, member_of(table))


def member_of(table: str) -> str:
    return f"tables/{table}.tsv"


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Every checksum is checked first, so that damage is named as such before any database is touched."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    with file:
        if not file.seekable():
            raise InvalidInput(f"{path} is a pipe, and a backup is read twice. Save it to a file first.")
        try:
            zipped = ZipFile(file)
            written = zipped.read(MANIFEST)
            _refuse_newer(Versions.model_validate_json(written))
            manifest = Manifest.model_validate_json(written)
            for table in manifest.tables:
                for _ in _pieces(zipped, member_of(table)):
                    pass
        except _DAMAGE:
            raise InvalidInput(
                f"{path} is cut off or damaged, or is not from `reticent db backup`. If it is encrypted or "
                "compressed, undo that first; otherwise use another copy."
            ) from None
        with zipped:
            yield Archive(zipped, manifest)


def _pieces(zipped: ZipFile, name: str) -> Iterator[bytes]:
    with zipped.open(name) as member:
        while piece := member.read(PIECE_BYTES):
            yield piece


def _refuse_newer(found: Versions) -> None:
    if found.version > 1 or found.schema_version > latest_version():
        raise Conflict(
            f"This backup is from a newer release, Reticent {found.release}, at schema version "
            f"{found.schema_version}. This is {metadata.version('reticent')}, which knows up to "
            f"{latest_version()}. Upgrade Reticent."
        )
