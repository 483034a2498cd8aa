"""Commands for the database."""

from typing import Annotated

from reticent.cli.flags import command, group, text
from reticent.cli.output import note
from reticent.model.errors import InvalidInput

app = group("db", "The database.")


@command(app)
def url() -> None:
    """Print a URL that psql accepts. The private server is started if need be."""
    from reticent.client import operating

    print(operating.database_url())


@command(app)
def stop() -> None:
    """Stop the private server. The next command starts it again."""
    from reticent.client import operating

    note("Stopped." if operating.stop_private_server() else "The private server was not running.")


@command(app)
def migrate(
    to: Annotated[
        int | None, text("Go to this version, forwards or back. 0 removes Reticent's schema.", metavar="N")
    ] = None,
    yes: Annotated[bool, text("Agree that going back drops what later versions store.", "--yes")] = False,
) -> None:
    """Bring the schema up to date. Opening a store does this too."""
    from reticent.client import operating

    if to is not None and not yes:
        raise InvalidInput("Going back drops what later versions store, so --to needs --yes. Back up first.")
    before, after = operating.migrate_to(to)
    print(f"The schema is at version {after}" + ("." if before == after else f"; it was at {before}."))


@command(app)
def sql(after: Annotated[int, text("Only what follows this schema version.", metavar="N")] = 0) -> None:
    """Print the migrations, for psql or Supabase's migrations folder."""
    from reticent.client import operating

    print(operating.schema_as_sql(after))
