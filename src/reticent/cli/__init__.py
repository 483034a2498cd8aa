"""The command line. Its modules import the library inside each command, so that --help stays quick."""

import logging
import sys
from typing import Annotated

import typer

from reticent.cli import (
    allocator,
    answers,
    audit,
    bots,
    database,
    debug,
    directory,
    evaluate,
    files,
    imports,
    keys,
    mcp,
    memories,
    planning,
    privacy,
    prompts,
    redaction,
    serve,
    terminal,
    timeline,
    upkeep,
)
from reticent.cli.output import note
from reticent.errors import ReticentError, public_name

app = typer.Typer(
    name="reticent",
    help="Long-term memory for AI agents that says only what everyone in the room may hear.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Its tracebacks can show local variables, which hold memories.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _group in (
    memories.app,
    files.app,
    imports.app,
    answers.app,
    timeline.app,
    *planning.apps,
    serve.app,
    mcp.app,
    bots.app,
    evaluate.app,
    upkeep.app,
    *directory.apps,
    *prompts.apps,
    keys.app,
    privacy.app,
    redaction.app,
    audit.app,
    *debug.apps,
    database.app,
):
    app.add_typer(_group)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(metadata.version("reticent"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _redacted(record: logging.LogRecord) -> bool:
    """For other libraries' warnings. The import waits for the first of them."""
    from reticent.telemetry.redacting import RedactingFilter

    return bool(RedactingFilter().filter(record))


def main() -> None:
    allocator.limit_arenas()
    terminal.protect_stdout()
    if logging.lastResort is not None:
        logging.lastResort.addFilter(_redacted)
        logging.lastResort.setFormatter(terminal.EscapingFormatter())
    try:
        app(prog_name="reticent")
    except ReticentError as error:
        note(f"{public_name(error)}: {error}")
        sys.exit(1)
