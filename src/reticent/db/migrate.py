"""Brings a database's schema to a version, one numbered file after another."""

from dataclasses import dataclass
from functools import cache
from importlib import metadata, resources

from reticent.db.database import Connection, Database, run
from reticent.model.errors import Conflict, InvalidInput


@dataclass(frozen=True)
class Migration:
    version: int
    name: str

    def up(self) -> str:
        """Return the file, followed by the statement that records it."""
        values = f"{self.version}, '{self.name}', '{metadata.version('reticent')}'"
        return (
            f"{self._read('up')}INSERT INTO reticent.migrations (version, name, release) VALUES ({values});\n"
        )

    def down(self) -> str:
        return f"DELETE FROM reticent.migrations WHERE version = {self.version};\n{self._read('down')}"

    def _read(self, direction: str) -> str:
        name = f"{self.version:04}_{self.name}.{direction}.sql"
        return (resources.files("reticent.db") / "migrations" / name).read_text("utf-8")


@cache
def migrations() -> list[Migration]:
    names = sorted(file.name for file in (resources.files("reticent.db") / "migrations").iterdir())
    return [Migration(int(name[:4]), name[5:-7]) for name in names if name.endswith(".up.sql")]


def script(after: int) -> str:
    """Return the migrations that follow this version, as one transaction for `psql`."""
    known = migrations()
    if not 0 <= after <= len(known):
        raise InvalidInput(f"There is no schema version {after}. Choose one from 0 to {len(known)}.")
    return "\n".join(["BEGIN;\n", *(migration.up() for migration in known[after:]), "COMMIT;"])


def migrate(database: Database, target: int | None = None) -> tuple[int, int]:
    """Move to `target`, by default the latest, in one transaction. Return the versions before and after."""
    known = migrations()
    target = len(known) if target is None else target
    if not 0 <= target <= len(known):
        raise InvalidInput(f"There is no schema version {target}. Choose one from 0 to {len(known)}.")
    with database.direct() as connection:
        if _version(connection) == target:
            return target, target
        with connection.transaction():
            run(connection, "lock_schema")
            found = _version(connection)
            if database.is_private and found == 0:
                # In `public`, so that people who use psql can name its types.
                run(connection, "enable_pgvector")
            for migration in known[found:target]:
                connection.execute(migration.up().encode())
            for migration in reversed(known[target:found]):
                connection.execute(migration.down().encode())
    return found, target


def _version(connection: Connection) -> int:
    if not run(connection, "has_schema")[0][0] or not (last := run(connection, "last_migration")):
        return 0
    version, name, release = last[0]
    if version > len(migrations()):
        raise Conflict(
            f"This database was migrated by a newer release, Reticent {release}, to schema version {version} "
            f"({name}). This is {metadata.version('reticent')}, which knows up to {len(migrations())}. "
            "Upgrade Reticent."
        )
    return int(version)
