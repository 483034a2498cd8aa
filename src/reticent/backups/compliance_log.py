"""The compliance log of all tenants as a file of JSON Lines, and its way back into a restored database."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Literal, NamedTuple
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from reticent.backups.tables import unguarded
from reticent.core.credentials import Credential
from reticent.db import queries
from reticent.db.database import Connection, run
from reticent.db.pool import Pool
from reticent.errors import InvalidInput


class LogRow(BaseModel):
    tenant: str
    number: int
    at: AwareDatetime
    action: str
    credential: str
    actor: str | None
    subject: str | None
    object: str | None
    reference: UUID | None
    framework: str | None
    details: str
    memory_ids: list[UUID] | None
    hash: str

    def hashed(self) -> "list[str | int | UUID | None]":
        """Return the fields that its hash covers."""
        at = (self.at - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
        ids = None if self.memory_ids is None else ",".join(map(str, self.memory_ids))
        return list((dict(self) | {"at": at, "memory_ids": ids}).values())[:-1]


class _Start(BaseModel):
    format: Literal["reticent-compliance-log"]
    version: Literal[1]
    exported_at: AwareDatetime


class _End(BaseModel):
    rows: int


_LINE: TypeAdapter[LogRow | _Start | _End] = TypeAdapter(LogRow | _Start | _End)


class Log(NamedTuple):
    exported_at: datetime
    rows: Iterator[LogRow]


def write(database: Pool, file: IO[bytes]) -> int:
    def put(line: BaseModel) -> None:
        file.write(line.model_dump_json().encode() + b"\n")

    count = 0
    with database.direct() as connection, connection.transaction():
        run(connection, "backup_settings")
        now = run(connection, "backup_moment")[0][0]
        put(_Start(format="reticent-compliance-log", version=1, exported_at=now))
        with connection.cursor("log", binary=True) as cursor:
            for row in cursor.execute(queries.named("all_chains")):
                put(LogRow(**dict(zip(LogRow.model_fields, row, strict=True))))
                count += 1
    put(_End(rows=count))
    return count


@contextmanager
def opened(path: Path) -> Iterator[Log]:
    try:
        file = path.open(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    with file:
        lines = _lines(file, path)
        if not isinstance(start := next(lines, None), _Start):
            raise _damaged(path, "its first line is missing")
        yield Log(start.exported_at, _rows(lines, path))


def heads(connection: Connection) -> dict[str, tuple[int, bytes]]:
    return {tenant: (number, hash_) for tenant, number, hash_ in run(connection, "chain_heads")}


def repeat(connection: Connection, rows: Iterable[LogRow]) -> list[tuple[str, str, int]]:
    """Add these rows to the log, and do again what they tell of. Return the counts, by tenant and outcome."""
    before: dict[str, int] = {}
    with (
        unguarded(connection, ["compliance_log"]),
        connection.cursor() as cursor,
        cursor.copy(queries.named("extend_chains")) as copy,
    ):
        for row in rows:
            before.setdefault(row.tenant, row.number - 1)
            copy.write_row(list((dict(row) | {"hash": bytes.fromhex(row.hash)}).values()))
    outcomes = []
    for tenant, after in sorted(before.items()):
        run(connection, "move_heads", tenant=tenant)
        counts = run(connection, "repeat_log", by=Credential(tenant).described(), after=after)
        outcomes += [(tenant, outcome, count) for outcome, count in counts]
    return outcomes


def _lines(file: IO[str], path: Path) -> Iterator[BaseModel]:
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                yield _LINE.validate_json(line)
            except ValidationError:
                raise _damaged(path, f"line {number:,} cannot be read") from None


def _rows(lines: Iterator[BaseModel], path: Path) -> Iterator[LogRow]:
    count = 0
    while isinstance(line := next(lines, None), LogRow):
        count += 1
        yield line
    if line != _End(rows=count) or next(lines, None) is not None:
        raise _damaged(path, "it is cut off, or lines were added or removed")


def _damaged(path: Path, cause: str) -> InvalidInput:
    return InvalidInput(
        f"{path} is not a whole compliance log: {cause}. Give it as `reticent audit export` wrote it."
    )
