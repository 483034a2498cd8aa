"""Commands for the database."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.access import key_operations as key_ops
from reticent.cli.commands import Group
from reticent.cli.keys import show_secret
from reticent.cli.output import escape, note
from reticent.cli.shared_flags import option
from reticent.errors import InvalidInput

commands = Group("db", "The database: its URL, logins, migrations and backups.")


@commands.standalone("url")
def url() -> None:
    """Print a URL that psql accepts. The private server is started if necessary."""
    from reticent import database_admin

    print(database_admin.database_url())


@commands.standalone("stop")
def stop() -> None:
    """Stop the private server and the resident process. The next command starts them again."""
    from reticent import database_admin

    note("Stopped." if database_admin.stop_private_server() else "The private server was not running.")


@commands.standalone("migrate")
def migrate(
    to: Annotated[
        int | None, option("Go to this version, forwards or back. 0 removes Reticent's schema.", metavar="N")
    ] = None,
    yes: Annotated[bool, option("Agree that going back drops what later versions store.", "--yes")] = False,
) -> None:
    """Bring the schema up to date. Opening a store does this too."""
    from reticent import database_admin

    if to is not None and not yes:
        raise InvalidInput("Going back drops what later versions store, so --to needs --yes. Back up first.")
    before, after = database_admin.migrate_to(to)
    print(f"The schema is at version {after}" + ("." if before == after else f"; it was at {before}."))
    if 0 < after < before:
        note("Its functions are removed. Opening it with this release upgrades it again.")


@commands.standalone("backup")
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, or - for standard output.")],
) -> None:
    """Write all tenants to one file, as of one moment. The store stays in use meanwhile."""
    from reticent.backups import commands as backups

    note(f"Backed up {backups.back_up(file):,} rows.")


@commands.standalone("restore")
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `db backup` wrote.")],
    log: Annotated[
        Path | None,
        option("A newer log from `audit export`. The erasures in it are repeated.", metavar="FILE"),
    ] = None,
) -> None:
    """Load a backup into an empty database, all or nothing."""
    from reticent.backups import commands as backups

    restored = backups.restore(file, log)
    print(f"Restored {restored.rows:,} rows, as of {restored.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
    if restored.log_until is None:
        note("Whatever was erased after that is back. To repeat the erasures, restore with --log.")
    else:
        print(f"The compliance log continues to {restored.log_until:%Y-%m-%d %H:%M:%S} UTC.")
    for tenant, outcome, count in restored.outcomes:
        print(f"  {escape(tenant)}: {escape(outcome)}: {count:,}")
    for tenant, name in restored.logins:
        note(f"The login {name!r} of the tenant {tenant!r} is revoked, since a backup holds no roles.")
    if restored.logins:
        note("Make logins again with `reticent db login` or `reticent db trust-postgrest`.")


@commands.standalone("sql")
def sql(
    after: Annotated[int, option("The schema version that the database is at.", metavar="N")] = 0,
) -> None:
    """Print the SQL that installs or upgrades the schema, for psql or Supabase's migrations folder."""
    from reticent.db.schema import script

    print(script.for_psql(after))


commands.add(
    "login",
    key_ops.create_login,
    "name",
    summary="Make a login that can only call the SQL functions, and print its URL. It cannot be shown again.",
    layout=show_secret,
    without=["rate_limit"],
)
commands.add(
    "trust-postgrest",
    key_ops.trust_postgrest,
    summary="Let PostgREST's tokens name this tenant's users in the SQL functions.",
)
