"""Commands that keep a store in order."""

from typing import Annotated

import typer

from reticent.cli import output
from reticent.cli.flags import Common, command, group, text

app = typer.Typer()
jobs = group("jobs", "Upkeep, which `reticent serve` does by itself.")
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


@command(jobs)
def run(common: Common) -> None:
    """Do what is due, such as embedding what was written while the embedder was down."""
    with common.open() as store:
        done = store.jobs.run()
    if common.as_json:
        print(output.as_json(done))
    else:
        output.table([[name, str(count)] for name, count in done.items()])
