"""The backup file format: a ZIP archive with each table in COPY's text format, and a manifest."""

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
CHUNK_BYTES = 2**18

_DAMAGE_ERRORS = (
    BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
    OSError,
)


class Versions(BaseModel):
    """The part of a manifest that every release can read."""

    format: Literal["reticent-backup"]
    version: PositiveInt
    release: str
    schema_version: PositiveInt


class TableContents(BaseModel):
    columns: list[str]
    rows: int


class Manifest(Versions):
    taken_at: AwareDatetime
    tables: dict[str, TableContents]
    sequences: dict[str, int]
    log_months: list[date]


@dataclass(frozen=True)
class Archive:
    zip_file: ZipFile
    manifest: Manifest

    def read_table(self, table: str) -> Iterator[bytes]:
        return _read_member(self.zip_file, member_name(table))


def member_name(table: str) -> str:
    return f"tables/{table}.tsv"


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Verify every checksum first, so that a damaged file is reported before any database is touched."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    with file:
        if not file.seekable():
            raise InvalidInput(f"{path} is a pipe, and a backup is read twice. Save it to a file first.")
        try:
            zip_file = ZipFile(file)
            manifest_json = zip_file.read(MANIFEST)
            _refuse_newer(Versions.model_validate_json(manifest_json))
            manifest = Manifest.model_validate_json(manifest_json)
            for table in manifest.tables:
                for _ in _read_member(zip_file, member_name(table)):
                    pass
        except _DAMAGE_ERRORS:
            raise InvalidInput(
                f"{path} is cut off or damaged, or is not from `reticent db backup`. If it is encrypted or "
                "compressed, undo that first; otherwise use another copy."
            ) from None
        with zip_file:
            yield Archive(zip_file, manifest)


def _read_member(zip_file: ZipFile, name: str) -> Iterator[bytes]:
    with zip_file.open(name) as member:
        while chunk := member.read(CHUNK_BYTES):
            yield chunk


def _refuse_newer(versions: Versions) -> None:
    if versions.version > 1 or versions.schema_version > latest_version():
        raise Conflict(
            f"This backup is from a newer release, Reticent {versions.release}, at schema version "
            f"{versions.schema_version}. This is {metadata.version('reticent')}, which knows up to "
            f"{latest_version()}. Upgrade Reticent."
        )
