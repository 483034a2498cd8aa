"""Copies a database's rows into an archive, and back into an empty database.

A backup holds no schema, since the schema names roles of the original server. A restore runs the migrations instead.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter
from io import BufferedWriter
from typing import IO, Any, NamedTuple, cast
from zipfile import ZIP_DEFLATED, ZipFile

from psycopg import sql

from reticent.backups.archive import CHUNK_BYTES, MANIFEST, Archive, Manifest, TableContents, member_name
from reticent.db.database import Connection, run
from reticent.db.pool import Pool
from reticent.db.schema import runner, script
from reticent.errors import Conflict, InvalidInput, NotFound, Unavailable

# An idle server writes to these tables, so rows in them do not count as data.
_INCIDENTAL = ("job_runs", "models")


class _Table(NamedTuple):
    name: str
    columns: list[str]

    def statement(self, text: str) -> sql.Composed:
        columns = sql.SQL(", ").join(map(sql.Identifier, self.columns))
        return sql.SQL(text).format(table=sql.Identifier("reticent", self.name), columns=columns)


def write(database: Pool, file: IO[bytes]) -> int:
    """Write one snapshot, at the schema version that the database has. Return the number of rows."""
    with database.direct() as connection:
        if not (tables := _list_tables(connection)):
            raise NotFound(
                "This database has nothing of Reticent's to back up. Check RETICENT_HOME or RETICENT_DATABASE_URL."
            )
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # Lock before the snapshot is taken: a table that a migration rewrites afterwards would look empty in it.
            for table in tables:
                connection.execute(table.statement("LOCK TABLE {table} IN ACCESS SHARE MODE"))
            run(connection, "backup_settings")
            version, _, release = run(connection, "last_migration")[0]
            # Most of the data is vectors, which hardly shrink further at a higher level.
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zip_file:
                manifest = Manifest(
                    format="reticent-backup",
                    version=1,
                    release=release,
                    schema_version=version,
                    taken_at=run(connection, "backup_time")[0][0],
                    tables={
                        table.name: _copy_out(connection, table, zip_file)
                        for table in _list_tables(connection)
                    },
                    sequences=dict(run(connection, "backup_sequences")),
                    log_months=[month for (month,) in run(connection, "backup_months")],
                )
                zip_file.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return sum(contents.rows for contents in manifest.tables.values())


@contextmanager
def restore_in_transaction(database: Pool, archive: Archive) -> Iterator[Connection]:
    """Load the archive, and migrate it to the latest version. It is committed only if the block succeeds."""
    manifest = archive.manifest
    with database.direct() as connection, connection.transaction():
        run(connection, "backup_settings")
        state = runner.lock(connection)
        _require_empty(connection)
        if database.is_private:
            run(connection, "enable_pgvector")
        connection.execute(
            script.tables_only(state.version, manifest.schema_version, keep_base=True).encode()
        )
        tables = _list_tables(connection)
        _require_same_columns(tables, manifest)
        for month in manifest.log_months:
            run(connection, "restore_month", month=month)
        with without_policies_and_triggers(connection, [table.name for table in tables]):
            for table in reversed(tables):
                connection.execute(table.statement("DELETE FROM {table}"))
            for table in tables:
                _copy_in(connection, table._replace(columns=manifest.tables[table.name].columns), archive)
        for name, value in manifest.sequences.items():
            run(connection, "restore_sequence", name=name, value=value)
        runner.upgrade(connection, runner.SchemaState(manifest.schema_version))
        yield connection


@contextmanager
def without_policies_and_triggers(connection: Connection, names: Iterable[str]) -> Iterator[None]:
    """COPY refuses a table that forces row-level security, and triggers would duplicate rows of the backup."""
    tables = [_Table(name, []) for name in names]
    for table in tables:
        connection.execute(
            table.statement("ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY, DISABLE TRIGGER USER")
        )
    # After an error, the rollback enables both again.
    yield
    for table in tables:
        connection.execute(
            table.statement("ALTER TABLE {table} FORCE ROW LEVEL SECURITY, ENABLE TRIGGER USER")
        )


def _list_tables(connection: Connection) -> list[_Table]:
    """Return the tables in foreign-key order, with referenced tables first."""
    rows = run(connection, "backup_tables")
    if not all(is_owner for *_, is_owner in rows):
        raise Unavailable("This role would not see every row. Connect as the role that set Reticent up.")
    columns = {name: columns for name, columns, *_ in rows}
    order = TopologicalSorter({name: parents for name, _, parents, _ in rows}).static_order()
    return [_Table(name, columns[name]) for name in order if name in columns]


def _copy_out(connection: Connection, table: _Table, zip_file: ZipFile) -> TableContents:
    member = cast(Any, zip_file.open(member_name(table.name), "w", force_zip64=True))
    with BufferedWriter(member, CHUNK_BYTES) as buffered, connection.cursor() as cursor:
        with cursor.copy(table.statement("COPY (SELECT {columns} FROM {table}) TO STDOUT")) as copy:
            buffered.writelines(copy)
        return TableContents(columns=table.columns, rows=cursor.rowcount)


def _copy_in(connection: Connection, table: _Table, archive: Archive) -> None:
    with connection.cursor() as cursor:
        with cursor.copy(table.statement("COPY {table} ({columns}) FROM STDIN")) as copy:
            for chunk in archive.read_table(table.name):
                copy.write(chunk)
        if cursor.rowcount != (expected := archive.manifest.tables[table.name].rows):
            raise InvalidInput(
                f"The backup is damaged: {table.name} has {cursor.rowcount:,} rows, not {expected:,}. Use another copy."
            )
    connection.execute(table.statement("ANALYZE {table}"))


def _require_empty(connection: Connection) -> None:
    tables = [
        table
        for table in _list_tables(connection)
        if "tenant" in table.columns and table.name not in _INCIDENTAL
    ]
    # Check without a lock first, so that a restore into the wrong database does not block its users.
    for locking in ("", "LOCK TABLE {table}; "):
        for table in tables:
            # On Supabase, the migrations themselves make a key for PostgREST.
            condition = "WHERE NOT is_gateway" if table.name == "keys" else ""
            cursor = connection.execute(
                table.statement(f"{locking}SELECT FROM {{table}} {condition} LIMIT 1")
            )
            if cursor.set_result(-1).rowcount:
                raise Conflict(
                    f"This database holds data, in the table {table.name}, and a restore never overwrites data. Point "
                    "RETICENT_HOME at a new folder, or RETICENT_DATABASE_URL at an empty database."
                )


def _require_same_columns(tables: list[_Table], manifest: Manifest) -> None:
    actual = {table.name: set(table.columns) for table in tables}
    expected = {name: set(contents.columns) for name, contents in manifest.tables.items()}
    if differing := sorted(name for name in actual | expected if actual.get(name) != expected.get(name)):
        raise Conflict(
            f"The backup and schema version {manifest.schema_version} differ in: {', '.join(differing)}. The database "
            "was changed by hand, or made by a build that was not released. Restore into a matching database."
        )
