"""Exports the compliance log of all tenants as JSON Lines, and replays that file into a restored database."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Literal, NamedTuple
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from reticent.backups.tables import without_policies_and_triggers
from reticent.core.credentials import Credential
from reticent.db import queries
from reticent.db.database import Connection, run
from reticent.db.pool import Pool
from reticent.errors import Conflict, InvalidInput
from reticent.privacy.chain import row_hash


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

    def hashed_fields(self) -> "list[str | int | UUID | None]":
        """Return the fields that its hash covers."""
        at = (self.at - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
        ids = None if self.memory_ids is None else ",".join(map(str, self.memory_ids))
        return list((dict(self) | {"at": at, "memory_ids": ids}).values())[:-1]


class _Header(BaseModel):
    format: Literal["reticent-compliance-log"]
    version: Literal[1]
    exported_at: AwareDatetime


class _Footer(BaseModel):
    rows: int


_LINE: TypeAdapter[LogRow | _Header | _Footer] = TypeAdapter(LogRow | _Header | _Footer)


class Log(NamedTuple):
    exported_at: datetime
    rows: Iterator[LogRow]


def write(database: Pool, file: IO[bytes]) -> int:
    def write_line(line: BaseModel) -> None:
        file.write(line.model_dump_json().encode() + b"\n")

    count = 0
    with database.direct() as connection, connection.transaction():
        run(connection, "backup_settings")
        now = run(connection, "backup_time")[0][0]
        write_line(_Header(format="reticent-compliance-log", version=1, exported_at=now))
        with connection.cursor("log", binary=True) as cursor:
            for row in cursor.execute(queries.load_query("all_chains")):
                write_line(LogRow(**dict(zip(LogRow.model_fields, row, strict=True))))
                count += 1
    write_line(_Footer(rows=count))
    return count


@contextmanager
def open_log(path: Path) -> Iterator[Log]:
    try:
        file = path.open(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    with file:
        lines = _parse_lines(file, path)
        if not isinstance(start := next(lines, None), _Header):
            raise _damaged_file_error(path, "its first line is missing")
        yield Log(start.exported_at, _read_rows(lines, path))


def replay(connection: Connection, rows: Iterable[LogRow]) -> list[tuple[str, str, int]]:
    """Append the rows that are newer than the backup, and redo their actions. Return counts by tenant and outcome."""
    heads = {tenant: (number, hash_) for tenant, number, hash_ in run(connection, "chain_heads")}
    last_restored: dict[str, int] = {}
    with (
        without_policies_and_triggers(connection, ["compliance_log"]),
        connection.cursor() as cursor,
        cursor.copy(queries.load_query("extend_chains")) as copy,
    ):
        for row in _rows_after(heads, rows):
            last_restored.setdefault(row.tenant, row.number - 1)
            copy.write_row(list((dict(row) | {"hash": bytes.fromhex(row.hash)}).values()))
    outcomes = []
    for tenant, after in sorted(last_restored.items()):
        run(connection, "move_heads", tenant=tenant)
        counts = run(connection, "replay_log", by=Credential(tenant).to_sql(), after=after)
        outcomes += [(tenant, outcome, count) for outcome, count in counts]
    return outcomes


def _rows_after(heads: Mapping[str, tuple[int, bytes]], rows: Iterable[LogRow]) -> Iterator[LogRow]:
    """Yield the rows after each tenant's head. The log must contain every head, and be an unbroken chain from there."""
    ends, unseen = dict(heads), set(heads)
    for row in rows:
        last, previous = ends.get(row.tenant, (0, b""))
        if row.tenant in unseen:
            if (row.number, row.hash) == (last, previous.hex()):
                unseen.remove(row.tenant)
            elif row.number >= last:
                raise _broken_chain_error(
                    row.tenant, f"Its row {last} is not the backup's, so it has another history."
                )
        elif row.number != last + 1:
            raise _broken_chain_error(row.tenant, f"Row {row.number} stands where row {last + 1} should.")
        elif row_hash(previous, row.hashed_fields()).hex() != row.hash:
            raise _broken_chain_error(
                row.tenant, f"Row {row.number} was changed, or does not follow from the one before."
            )
        else:
            ends[row.tenant] = row.number, bytes.fromhex(row.hash)
            yield row
    if unseen:
        raise _broken_chain_error(min(unseen), "It is older than the backup, or from another database.")


def _broken_chain_error(tenant: str, cause: str) -> Conflict:
    return Conflict(
        f"The compliance log does not continue the backup's for the tenant {tenant!r}. {cause} Give a log that "
        "`reticent audit export` wrote from the same database, after the backup."
    )


def _parse_lines(file: IO[str], path: Path) -> Iterator[BaseModel]:
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                yield _LINE.validate_json(line)
            except ValidationError:
                raise _damaged_file_error(path, f"line {number:,} cannot be read") from None


def _read_rows(lines: Iterator[BaseModel], path: Path) -> Iterator[LogRow]:
    count = 0
    while isinstance(line := next(lines, None), LogRow):
        count += 1
        yield line
    if line != _Footer(rows=count) or next(lines, None) is not None:
        raise _damaged_file_error(path, "it is cut off, or lines were added or removed")


def _damaged_file_error(path: Path, cause: str) -> InvalidInput:
    return InvalidInput(
        f"{path} is not a complete compliance log: {cause}. Use the file exactly as `reticent audit export` wrote it."
    )
