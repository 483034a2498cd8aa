"""Copies the rows out of a database, and into another.

A backup holds no schema, since that names its own server's roles. A restore builds the schema by the migrations.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter
from io import BufferedWriter
from typing import IO, Any, NamedTuple, cast
from zipfile import ZIP_DEFLATED, ZipFile

from psycopg import sql

from reticent.backups.archive import MANIFEST, PIECE_BYTES, Archive, Contents, Manifest, member_of
from reticent.db.database import Connection, run
from reticent.db.pool import Pool
from reticent.db.schema import runner, script
from reticent.errors import Conflict, InvalidInput, NotFound, Unavailable

# What an idle server writes by itself.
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
        if not (tables := _tables(connection)):
            raise NotFound(
                "This database has nothing of Reticent's to back up. Check RETICENT_HOME or RETICENT_DATABASE_URL."
            )
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # Before the snapshot, to which a table that a migration rewrote later would look empty.
            for table in tables:
                connection.execute(table.statement("LOCK TABLE {table} IN ACCESS SHARE MODE"))
            run(connection, "backup_settings")
            version, _, release = run(connection, "last_migration")[0]
            # Vectors, which are most of it, hardly shrink further at a slower level.
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
                manifest = Manifest(
                    format="reticent-backup",
                    version=1,
                    release=release,
                    schema_version=version,
                    taken_at=run(connection, "backup_moment")[0][0],
                    tables={
                        table.name: _copy_out(connection, table, zipped) for table in _tables(connection)
                    },
                    sequences=dict(run(connection, "backup_sequences")),
                    log_months=[month for (month,) in run(connection, "backup_months")],
                )
                zipped.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return sum(contents.rows for contents in manifest.tables.values())


@contextmanager
def restoring(database: Pool, archive: Archive) -> Iterator[Connection]:
    """Load the archive, and migrate it to the latest version. No one else sees it until the block has ended well."""
    manifest = archive.manifest
    with database.direct() as connection, connection.transaction():
        run(connection, "backup_settings")
        found = runner.lock(connection)
        _require_empty(connection)
        if database.is_private:
            run(connection, "enable_pgvector")
        connection.execute(
            script.tables_only(found.version, manifest.schema_version, keep_base=True).encode()
        )
        tables = _tables(connection)
        _require_same(tables, manifest)
        for month in manifest.log_months:
            run(connection, "restore_month", month=month)
        with unguarded(connection, [table.name for table in tables]):
            for table in reversed(tables):
                connection.execute(table.statement("DELETE FROM {table}"))
            for table in tables:
                _copy_in(connection, table._replace(columns=manifest.tables[table.name].columns), archive)
        for name, value in manifest.sequences.items():
            run(connection, "restore_sequence", name=name, value=value)
        runner.upgrade(connection, runner.SchemaState(manifest.schema_version))
        yield connection


@contextmanager
def unguarded(connection: Connection, names: Iterable[str]) -> Iterator[None]:
    """COPY refuses a table whose policies bind its owner, and triggers would add rows that the backup has."""
    tables = [_Table(name, []) for name in names]
    for table in tables:
        connection.execute(
            table.statement("ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY, DISABLE TRIGGER USER")
        )
    # After an error, the rollback puts the guards back.
    yield
    for table in tables:
        connection.execute(
            table.statement("ALTER TABLE {table} FORCE ROW LEVEL SECURITY, ENABLE TRIGGER USER")
        )


def _tables(connection: Connection) -> list[_Table]:
    """Each comes after those that it refers to."""
    rows = run(connection, "backup_tables")
    if not all(is_owner for *_, is_owner in rows):
        raise Unavailable("This role would not see every row. Connect as the role that set Reticent up.")
    columns = {name: columns for name, columns, *_ in rows}
    order = TopologicalSorter({name: parents for name, _, parents, _ in rows}).static_order()
    return [_Table(name, columns[name]) for name in order if name in columns]


def _copy_out(connection: Connection, table: _Table, zipped: ZipFile) -> Contents:
    member = cast(Any, zipped.open(member_of(table.name), "w", force_zip64=True))
    with BufferedWriter(member, PIECE_BYTES) as buffered, connection.cursor() as cursor:
        with cursor.copy(table.statement("COPY (SELECT {columns} FROM {table}) TO STDOUT")) as copy:
            buffered.writelines(copy)
        return Contents(columns=table.columns, rows=cursor.rowcount)


def _copy_in(connection: Connection, table: _Table, archive: Archive) -> None:
    with connection.cursor() as cursor:
        with cursor.copy(table.statement("COPY {table} ({columns}) FROM STDIN")) as copy:
            for piece in archive.pieces(table.name):
                copy.write(piece)
        if cursor.rowcount != (expected := archive.manifest.tables[table.name].rows):
            raise InvalidInput(
                f"The backup is damaged: {table.name} has {cursor.rowcount:,} rows, not {expected:,}. Use another copy."
            )
    connection.execute(table.statement("ANALYZE {table}"))


def _require_empty(connection: Connection) -> None:
    tables = [one for one in _tables(connection) if "tenant" in one.columns and one.name not in _INCIDENTAL]
    # First without a lock, so that a restore into the wrong database holds up none of its users.
    for locking in ("", "LOCK TABLE {table}; "):
        for table in tables:
            # On Supabase, the migrations themselves make a key for PostgREST.
            which = "WHERE NOT is_gateway" if table.name == "keys" else ""
            cursor = connection.execute(table.statement(f"{locking}SELECT FROM {{table}} {which} LIMIT 1"))
            if cursor.set_result(-1).rowcount:
                raise Conflict(
                    f"This database holds data, in the table {table.name}, and a restore replaces none. Point "
                    "RETICENT_HOME at a new folder, or RETICENT_DATABASE_URL at an empty database."
                )


def _require_same(tables: list[_Table], manifest: Manifest) -> None:
    here = {table.name: set(table.columns) for table in tables}
    there = {name: set(contents.columns) for name, contents in manifest.tables.items()}
    if odd := sorted(name for name in here | there if here.get(name) != there.get(name)):
        raise Conflict(
            f"The backup and schema version {manifest.schema_version} differ in: {', '.join(odd)}. The database "
            "was changed by hand, or made by a build that was not released. Restore into one that is like it."
        )
