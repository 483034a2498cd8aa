"""Compares a database with this release's schema, and upgrades it in one transaction."""

from dataclasses import dataclass

from reticent.db.database import Connection, run
from reticent.db.pool import Pool
from reticent.db.schema import code, script
from reticent.db.schema.migrations import latest_version, migrations
from reticent.errors import Conflict, InvalidInput, Unavailable


@dataclass(frozen=True)
class SchemaState:
    version: int
    checksum: str | None = None
    declarations: str | None = None
    files: dict[str, str] | None = None
    # This release's code was applied once, and then replaced by another build's.
    was_replaced: bool = False

    @property
    def is_current(self) -> bool:
        return (self.version, self.checksum) == (latest_version(), code.load_packaged().checksum)

    def __str__(self) -> str:
        if self.version < latest_version():
            return f"The schema is at version {self.version} of {latest_version()}."
        if not self.is_current:
            return f"The schema is at version {self.version}, but its functions are not this release's."
        return f"The schema is at version {self.version}, the latest."


def read_state(connection: Connection) -> SchemaState:
    """Raise `Conflict` if the database is newer than this release, or skipped or edited a migration."""
    connection.execute(script.check_history(None).encode())
    has_migrations, has_code = run(connection, "schema_tables")[0]
    version = run(connection, "last_migration")[0][0] if has_migrations else 0
    applied = run(connection, "applied_code", own=code.load_packaged().checksum) if has_code else []
    return SchemaState(version, *(applied[0] if applied else ()))


def ensure_current(database: Pool, *, auto_migrate: bool) -> None:
    """What opening a store does."""
    with database.direct() as connection:
        if read_state(connection).is_current:
            return
        with connection.transaction():
            state = lock(connection)
            if state.is_current:
                return
            if state.was_replaced:
                raise Conflict(
                    "A later build of Reticent has replaced this one's functions in the database. Upgrade "
                    "Reticent, or go back to this build's functions with: reticent db migrate"
                )
            if not auto_migrate:
                raise Unavailable(
                    f"{state} Automatic migration is off (RETICENT_AUTO_MIGRATE). Run `reticent db migrate`, "
                    f"or apply the output of `reticent db sql --after {state.version}`."
                )
            _enable_pgvector(database, connection, state)
            upgrade(connection, state)


def migrate(database: Pool, target: int | None = None) -> tuple[int, int]:
    """Move to `target`, by default the latest. Return the versions before and after."""
    target = latest_version() if target is None else script.checked_version(target)
    with database.direct() as connection, connection.transaction():
        state = lock(connection)
        if target == latest_version():
            _enable_pgvector(database, connection, state)
            upgrade(connection, state)
        elif target != state.version:
            _refuse_skipping_data(state.version, target)
            _enable_pgvector(database, connection, state)
            connection.execute(script.tables_only(state.version, target).encode())
    return state.version, target


def lock(connection: Connection) -> SchemaState:
    run(connection, "lock_schema")
    return read_state(connection)


def upgrade(connection: Connection, state: SchemaState) -> None:
    """The caller holds the lock, in a transaction."""
    if state.is_current:
        return
    own = code.load_packaged()
    if (state.version, state.declarations) == (latest_version(), own.declarations):
        changed = dict(own.checksums.items() - (state.files or {}).items())
        connection.execute(script.replace_routines(changed).encode())
    else:
        connection.execute(script.upgrade(state.version).encode())


def _refuse_skipping_data(version: int, target: int) -> None:
    for migration in migrations()[version:target] if version else ():
        if migration.data:
            raise InvalidInput(
                f"Migration {migration.version} changes data with this release's functions, which only the latest "
                f"version has. Go to the latest version first, then back to {target}."
            )


def _enable_pgvector(database: Pool, connection: Connection, state: SchemaState) -> None:
    if database.is_private and state.version == 0:
        # In `public`, so that people who use psql can name its types.
        run(connection, "enable_pgvector")
