"""Writes the SQL of an upgrade. Reticent and `reticent db sql` run the same text, with the same checks."""

import json
import re
from collections.abc import Iterable
from importlib import metadata
from importlib.resources import files

from psycopg import sql

from reticent.db.schema import code
from reticent.db.schema.code import SEARCH_PATH
from reticent.db.schema.migrations import Migration, latest_version, migrations
from reticent.errors import InvalidInput

_CODE_RECORDED_FROM = 45
_LOCK = "DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('reticent.migrations'), 0); END $$;"
# While an upgrade waits for a table, all who want that table wait behind it.
_LIMITS = "SET LOCAL lock_timeout = '10s';\nSET LOCAL statement_timeout = 0;"
_SEAL = "CALL _seal();"


def for_psql(after: int) -> str:
    """Return one transaction that takes a database at this version to the latest."""
    return _join(["BEGIN;", _LOCK, check_history(after), upgrade(after), "COMMIT;"])


def check_history(version: int | None) -> str:
    checksums = [migration.checksum for migration in migrations()]
    return _step(
        "check_history", version=_literal(version), checksums=_literal(checksums), release=_literal(release())
    )


def upgrade(version: int) -> str:
    """Return the steps from this version to the latest, which rebuild all the code."""
    pending = migrations()[checked_version(version) :]
    return _with_security_check(
        _first_migration(version),
        [
            *_tables(max(version, 1), latest_version()),
            code.load_packaged().rest(),
            *(f"{migration.data}\n{SEARCH_PATH}" for migration in pending if migration.data),
            _SEAL,
            _record_checksums(),
        ],
    )


def replace_routines(changed_files: Iterable[str]) -> str:
    return _with_security_check([SEARCH_PATH], [code.load_packaged().routines(changed_files)])


def tables_only(version: int, target: int, *, keep_base: bool = False) -> str:
    """Return the steps to an earlier version's tables. That version's release installs its own code."""
    if checked_version(target) == 0:
        steps = [*_tables(version, 1), _step("remove_code"), migrations()[0].down]
    else:
        steps = _tables(max(version, 1), target) + ([] if keep_base else [_step("remove_code")])
    forget_code = ["DELETE FROM code_versions;"] if target >= _CODE_RECORDED_FROM else []
    return _join([_LIMITS, *_first_migration(version), *steps, *forget_code])


def checked_version(version: int) -> int:
    if not 0 <= version <= latest_version():
        raise InvalidInput(f"There is no schema version {version}. Choose one from 0 to {latest_version()}.")
    return version


def release() -> str:
    return metadata.version("reticent")


def _with_security_check(opening: list[str], steps: list[str]) -> str:
    queries = {name: _step(name) for name in ("weaknesses", "protections")}
    before, after = _step("record_security", **queries), _step("check_security", **queries)
    return _join([_LIMITS, *opening, before, *steps, after, _record_code()])


def _first_migration(version: int) -> list[str]:
    """It makes the schema and the roles, which every other step needs."""
    return [SEARCH_PATH] if version else [_up(migrations()[0])]


def _tables(version: int, target: int) -> list[str]:
    known = migrations()
    return [
        _step("remove_code"),
        code.load_packaged().base(),
        *(_up(migration) for migration in known[version:target]),
        *(_down(migration) for migration in reversed(known[target:version])),
        _SEAL,
    ]


def _up(migration: Migration) -> str:
    row = ", ".join(map(_literal, (migration.version, migration.name, release())))
    return f"{migration.up}{SEARCH_PATH}\nINSERT INTO migrations (version, name, release) VALUES ({row});"


def _down(migration: Migration) -> str:
    return f"DELETE FROM migrations WHERE version = {migration.version};\n{migration.down}"


def _record_checksums() -> str:
    checksums = _literal([migration.checksum for migration in migrations()])
    return f"UPDATE migrations SET checksum = ({checksums}::text[])[version] WHERE checksum IS NULL;"


def _record_code() -> str:
    own = code.load_packaged()
    row = ", ".join(map(_literal, (release(), own.checksum, own.declarations, json.dumps(own.checksums))))
    return (
        "INSERT INTO code_versions (number, release, checksum, declarations, files)\n"
        f"SELECT coalesce(max(number), 0) + 1, {row} FROM code_versions;"
    )


def _step(name: str, **values: str) -> str:
    """Return a file of `steps`, with each `:name` filled in."""
    text = (files("reticent.db.schema") / "steps" / f"{name}.sql").read_text("utf-8")
    return re.sub(r"(?<!:):(\w+)", lambda found: values[found[1]], text)


def _literal(value: object) -> str:
    return sql.Literal(value).as_string()


def _join(steps: Iterable[str]) -> str:
    return "\n\n".join(step.strip() for step in steps)
