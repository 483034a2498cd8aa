"""The command line. Commands import the store only when they run, so that --help loads no driver and no model."""

import logging
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from reticent.cli import (
    allocator,
    answers,
    audit,
    bots,
    branches,
    changes,
    database,
    debug,
    directory,
    documents,
    evaluate,
    hermes,
    hooks,
    imports,
    keys,
    links,
    mcp,
    memories,
    privacy,
    prompts,
    redaction,
    reviews,
    serve,
    terminal,
    upkeep,
)
from reticent.cli.commands import default_commands
from reticent.cli.help import CommandsByTask
from reticent.cli.output import note
from reticent.core.operations import OPERATIONS
from reticent.errors import ReticentError, public_name

_GROUPS = (
    memories.commands,
    documents.commands,
    imports.commands,
    answers.commands,
    changes.commands,
    links.commands,
    serve.commands,
    mcp.commands,
    bots.commands,
    evaluate.commands,
    upkeep.commands,
    directory.commands,
    prompts.commands,
    audit.commands,
    debug.commands,
    documents.documents,
    imports.imports,
    branches.commands,
    reviews.commands,
    upkeep.jobs,
    directory.users,
    directory.agents,
    directory.projects,
    directory.groups,
    directory.chats,
    directory.tags,
    prompts.templates,
    prompts.prices,
    keys.commands,
    hooks.commands,
    hermes.commands,
    privacy.commands,
    redaction.commands,
    audit.audit,
    debug.debug,
    database.commands,
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="reticent",
        cls=CommandsByTask,
        help="Long-term memory for AI agents that says only what everyone in the room may hear.",
        callback=_global_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # Its tracebacks can show local variables, which hold memories.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    covered = {operation for group in _GROUPS for operation in group.operations}
    remaining = [
        operation for operation in OPERATIONS.values() if operation.route and operation not in covered
    ]
    for group in (*_GROUPS, default_commands(remaining)):
        app.add_typer(group.app)
    return app


def build_command() -> Callable[..., object]:
    return typer.main.get_command(build_app())


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib import metadata

        print(metadata.version("reticent"))
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _redact(record: logging.LogRecord) -> bool:
    """Redact another library's warning. The filter is imported only once there is one."""
    from reticent.telemetry.redacting import RedactingFilter

    return bool(RedactingFilter().filter(record))


def main(command: Callable[..., object] | None = None) -> None:
    """Building the command takes longer than a recall, so the resident process passes one in."""
    allocator.limit_arenas()
    terminal.protect_stdout()
    if logging.lastResort is not None:
        logging.lastResort.addFilter(_redact)
        logging.lastResort.setFormatter(terminal.EscapingFormatter())
    try:
        (command or build_command())(prog_name="reticent")
    except ReticentError as error:
        note(f"{public_name(error)}: {error}")
        sys.exit(1)
