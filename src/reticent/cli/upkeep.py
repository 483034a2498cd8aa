"""Commands for scheduled jobs and re-embedding."""

import signal
import sys
import threading
from typing import Annotated

import typer

from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import AsJson, StoreFlags, Tenant, option
from reticent.errors import InvalidInput
from reticent.jobs import api as job_ops

commands = Group()
jobs = Group("jobs", "Scheduled upkeep. With no command, it shows the last runs.")


@commands.standalone("reembed", StoreFlags)
def reembed(
    flags: StoreFlags,
    embedder: Annotated[
        str | None, option("The new model, in place of RETICENT_EMBEDDER.", metavar="MODEL")
    ] = None,
) -> None:
    """Move the store to another embedding model.

    Recall uses the old one until all is done. If this is interrupted, run it again to continue.
    """
    with (
        flags.open_store(embedder=embedder, any_model=True) as store,
        output.progress("Embedding") as progress,
    ):
        count = store.reembed(progress=progress)
    print(output.as_json({"embedded": count}) if flags.as_json else f"Embedded {count:,} texts.")
    output.note("Restart each process that has the store open, with RETICENT_EMBEDDER set to the new model.")


@commands.standalone("worker")
def worker() -> None:
    """Run every tenant's scheduled jobs, without the HTTP server. Any number may run at once."""
    from reticent.store import application_of
    from reticent.telemetry import logs

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with StoreFlags().open_store() as store:
        logs.to_stderr(application_of(store).settings.log_level)
        application_of(store).warm_up()
        application_of(store).worker.start(with_scheduled_jobs=True)
        logs.announce("The worker is running.")
        threading.Event().wait()


@jobs.app.callback(invoke_without_command=True, no_args_is_help=False)
def _list_by_default(context: typer.Context, tenant: Tenant = None, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        invocation = Invocation(job_ops.list_jobs, {}, StoreFlags(tenant, as_json))
        invocation.show(invocation.run())
    elif tenant or as_json:
        raise InvalidInput(f"Put --tenant and --json after `{context.invoked_subcommand}`.")


jobs.add("list", job_ops.list_jobs, summary="Show each job's schedule, last run and failures.")


@jobs.custom("run", job_ops.run_jobs, "name")
def run(invocation: Invocation[dict[str, dict[str, int]]]) -> None:
    """Run a job now. Without NAME, run all except the monthly ones that are not due."""
    invocation.show(invocation.run(), _show_counts)
    if invocation.arguments.get("dry_run"):
        output.note("This was a dry run. Nothing was changed.")


def _show_counts(counts_by_job: dict[str, dict[str, int]]) -> None:
    output.table(
        [
            [job, ", ".join(f"{name} {count:,}" for name, count in counts.items())]
            for job, counts in counts_by_job.items()
        ]
    )
