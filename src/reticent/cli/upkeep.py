"""Commands that keep a store in order."""

import signal
import sys
import threading
from typing import Annotated

import typer

from reticent.cli import output
from reticent.cli.flags import Common, DryRun, command, text
from reticent.errors import InvalidInput

app = typer.Typer()
jobs = typer.Typer(name="jobs", help="Scheduled upkeep. With no command, it shows the last runs.")
app.add_typer(jobs)


@command(app)
def reembed(
    common: Common,
    embedder: Annotated[
        str | None, text("The new model, in place of RETICENT_EMBEDDER.", metavar="MODEL")
    ] = None,
) -> None:
    """Move the store to another embedding model.

    Recall goes on with the old one until all is done. If this is interrupted, run it again to go on.
    """
    with common.open(embedder=embedder, any_model=True) as store, output.progress("Embedding") as report:
        count = store.reembed(progress=report)
    print(output.as_json({"embedded": count}) if common.as_json else f"Embedded {count:,} texts.")
    output.note("Restart each process that has the store open, with RETICENT_EMBEDDER set to the new model.")


@command(app)
def worker() -> None:
    """Run every tenant's scheduled jobs, without the HTTP server. Any number may run at once."""
    from reticent import hosting
    from reticent.telemetry import logs

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with Common().open() as store:
        logs.to_stderr(hosting.settings_of(store).log_level)
        hosting.warm_up(store)
        hosting.keep_up(store, with_jobs=True)
        logs.announce("The worker is running.")
        threading.Event().wait()


@jobs.callback(invoke_without_command=True)
def _by_default(
    context: typer.Context,
    tenant: Annotated[str | None, text("The tenant, in place of RETICENT_TENANT.", metavar="ID")] = None,
    as_json: Annotated[bool, text("Print JSON, as the HTTP API would.", "--json")] = False,
) -> None:
    if context.invoked_subcommand is None:
        list_jobs(Common(tenant, as_json))
    elif tenant or as_json:
        raise InvalidInput(f"Put --tenant and --json after `{context.invoked_subcommand}`.")


@command(jobs, "list")
def list_jobs(common: Common) -> None:
    """Show each job's schedule, last run and failures."""
    with common.open() as store:
        output.show(store.jobs.list(), common.as_json)


@command(jobs)
def run(
    common: Common,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="As `jobs list` shows it.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Run a job now; or all, but for the monthly ones that are not due."""
    with common.open() as store:
        done = store.jobs.run(name, dry_run=dry_run)
    if common.as_json:
        print(output.as_json(done))
    else:
        output.table(
            [[job, ", ".join(f"{what} {n:,}" for what, n in counts.items())] for job, counts in done.items()]
        )
    if dry_run:
        output.note("This was a dry run. Nothing was changed.")
